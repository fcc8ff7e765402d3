//! Sets of capabilities.

use std::fmt;
use std::ops::{BitOr, BitOrAssign};

use crate::{Version, sys};

/// A set of JVMTI capabilities. Each constant is JVMTI's name without `can_`; combine them with `|`.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Capabilities(u128);

impl Capabilities {
    /// The empty set.
    pub const NONE: Self = Self(0);

    jvmti_macros::capability_constants!();

    /// The capabilities that are in either set.
    #[must_use]
    pub const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// The capabilities that are not in `other`.
    #[must_use]
    pub const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    /// Whether all of `other` is in this set.
    pub const fn contains(self, other: Self) -> bool {
        other.without(self).is_empty()
    }

    /// Whether the set is empty.
    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Reads the C struct. Bits that have no constant here are kept.
    pub const fn from_raw(raw: sys::jvmtiCapabilities) -> Self {
        Self(raw.to_bits())
    }

    /// The C struct.
    pub const fn as_raw(self) -> sys::jvmtiCapabilities {
        sys::jvmtiCapabilities::from_bits(self.0)
    }

    #[doc(hidden)]
    pub const fn from_bit(bit: u32) -> Self {
        Self(1 << bit)
    }

    /// Says why a JVM does not offer these capabilities, and what would help.
    #[doc(hidden)]
    pub fn explain_absence(self, version: Version, is_live: bool, potential: Self) -> String {
        // HotSpot does not say which of the two it is, but a debugger holds this one too.
        let is_debugged = !potential.contains(Self::SUSPEND);
        let known = Self::TABLE.iter().filter(|entry| self.contains(entry.0));
        let reasons: Vec<_> = known
            .map(|&(_, name, jdk, on_attach, solo)| {
                if version.jdk() < jdk {
                    format!("{name} needs JDK {jdk} or later, and this is JDK {}", version.jdk())
                } else if is_live && !on_attach && solo && !is_debugged {
                    format!("{name} is held by another agent, or else is only granted at start-up: load the agent with -agentpath, and no other that needs it")
                } else if is_live && !on_attach && !solo {
                    format!("{name} is only granted at start-up: load the agent with -agentpath")
                } else if solo {
                    format!(
                        "{name} is held by another agent, such as a JDWP debugger, and only one can have it"
                    )
                } else {
                    format!("this JVM does not offer {name}")
                }
            })
            .collect();
        if reasons.is_empty() { format!("this JVM does not offer {self}") } else { reasons.join("; ") }
    }

    /// The end of a message that says that this one capability is missing.
    #[doc(hidden)]
    pub fn advice(self) -> String {
        let constant = self.to_string().trim_start_matches("can_").to_ascii_uppercase();
        format!("; add {self} with `add_capabilities(Capabilities::{constant})` in `Agent::load`")
    }
}

/// The capabilities that only one environment can hold at a time.
pub fn solo_capabilities() -> Capabilities {
    let solo = Capabilities::TABLE.iter().filter(|&&(.., is_solo)| is_solo);
    solo.fold(Capabilities::NONE, |all, entry| all | entry.0)
}

/// The capabilities that HotSpot grants at start-up, or once it is live.
pub fn grantable_capabilities(is_live: bool) -> Capabilities {
    let granted = Capabilities::TABLE.iter().filter(|&&(.., on_attach, _)| on_attach || !is_live);
    granted.fold(Capabilities::NONE, |all, entry| all | entry.0)
}

impl BitOr for Capabilities {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.union(other)
    }
}

impl BitOrAssign for Capabilities {
    fn bitor_assign(&mut self, other: Self) {
        *self = self.union(other);
    }
}

impl fmt::Display for Capabilities {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut separator = "";
        for bit in (0..u128::BITS).filter(|&bit| self.contains(Self::from_bit(bit))) {
            match Self::TABLE.iter().find(|entry| entry.0 == Self::from_bit(bit)) {
                Some(entry) => write!(f, "{separator}{}", entry.1)?,
                None => write!(f, "{separator}capability {bit}")?,
            }
            separator = ", ";
        }
        Ok(())
    }
}

impl fmt::Debug for Capabilities {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{{{self}}}")
    }
}
