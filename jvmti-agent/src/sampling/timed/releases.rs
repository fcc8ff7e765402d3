//! The releases of HotSpot with a crash that a sampler can cause, and no guard can catch.

use crate::env::vm_release::Release;
use crate::{Error, Result};

impl Release {
    /// A walk that meets discarded code ends in a failed guarantee, which aborts the process (JDK-8283849). Listing the
    /// code that was compiled before an attach crashes JDK 8 for a few updates longer (JDK-8305165).
    pub(super) fn check(self, version: &str) -> Result<()> {
        let bug = if self.0 <= 8 && self.1 >= 352 { "JDK-8305165" } else { "JDK-8283849" };
        let cure = match self {
            Self(8, 382..) | Self(11, 17..) | Self(17, 5..) | Self(19.., _) => return Ok(()),
            Self(..=8, _) => "8u382",
            Self(..=11, _) => "11.0.17",
            Self(..=17, _) => "17.0.5",
            Self(..) => "21",
        };
        Err(Error::msg(format_args!(
            "sampling can crash HotSpot {version} ({bug}); use JDK {cure} or a later update"
        )))
    }

    /// Whether that guarantee asks a flag which the JVM does not set (JDK-8352649).
    pub(super) fn forgets_walk_flag(self) -> bool {
        matches!(self, Self(17, 11..=15))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_update_without_the_fix_is_refused_by_name() {
        let verdict =
            |(jdk, version)| Release::new(jdk, version).check(version).map_err(|error| error.to_string());
        for good in [
            (8, "25.382-b05"),
            (11, "11.0.17+8-LTS"),
            (17, "17.0.18-internal+0"),
            (21, "21+35"),
            (26, "26-ea+3"),
        ] {
            assert_eq!(verdict(good), Ok(()));
        }
        for (bad, cure) in [
            ((8, "25.345-b01"), "8u382"),
            ((8, "25.372-b07"), "8u382"),
            ((11, "11.0.16.1+1"), "11.0.17"),
            ((17, "17+35"), "17.0.5"),
            ((18, "18.0.2"), "21"),
        ] {
            let message = verdict(bad).unwrap_err();
            assert!(message.contains(bad.1) && message.contains(&format!("use JDK {cure} ")), "{message}");
        }
    }
}
