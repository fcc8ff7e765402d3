//! The stages of a JVM's life.

use std::fmt;

use crate::sys;

/// A `jvmtiPhase`. A JVM may return one that has no constant here; its number is kept.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Phase(u32);

impl Phase {
    /// Agents are being loaded at start-up.
    pub const ONLOAD: Self = Self(sys::JVMTI_PHASE_ONLOAD);
    /// The JVM is starting, and JNI does not work yet.
    pub const PRIMORDIAL: Self = Self(sys::JVMTI_PHASE_PRIMORDIAL);
    /// JNI works, but the JVM is not fully initialized.
    pub const START: Self = Self(sys::JVMTI_PHASE_START);
    /// The application runs.
    pub const LIVE: Self = Self(sys::JVMTI_PHASE_LIVE);
    /// The JVM has shut down.
    pub const DEAD: Self = Self(sys::JVMTI_PHASE_DEAD);

    /// The phase with this number.
    pub const fn from_raw(number: u32) -> Self {
        Self(number)
    }

    /// The phase's number.
    pub const fn as_raw(self) -> u32 {
        self.0
    }
}

impl fmt::Display for Phase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match *self {
            Self::ONLOAD => "onload",
            Self::PRIMORDIAL => "primordial",
            Self::START => "start",
            Self::LIVE => "live",
            Self::DEAD => "dead",
            Self(number) => return write!(f, "unknown ({number})"),
        })
    }
}

impl fmt::Debug for Phase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_phase_is_kept_and_shown() {
        for number in [0, 99, u32::MAX] {
            let phase = Phase::from_raw(number);
            assert_eq!(phase.as_raw(), number);
            assert_eq!(phase.to_string(), format!("unknown ({number})"));
        }
        assert_eq!(Phase::from_raw(4).to_string(), "live");
    }
}
