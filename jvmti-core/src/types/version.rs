//! JVMTI versions, and the JDKs that they belong to.

use std::fmt;

/// A JVMTI version: 1.2 on JDK 8, and the JDK's own number since 9.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    major: u16,
    minor: u8,
    micro: u8,
}

impl Version {
    #[doc(hidden)]
    pub const fn new(major: u16, minor: u8) -> Self {
        Self { major, minor, micro: 0 }
    }

    /// Unpacks what `GetVersionNumber` gives.
    #[doc(hidden)]
    pub const fn from_raw(raw: i32) -> Self {
        Self { major: (raw >> 16) as u16 & 0xfff, minor: (raw >> 8) as u8, micro: raw as u8 }
    }

    /// The JDK that brought this version, such as 8 or 21.
    pub const fn jdk(self) -> u16 {
        match (self.major, self.minor, self.micro) {
            (1, 2, 2..) => 8,
            (1, minor, _) => 5 + minor as u16,
            (major, ..) => major,
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.major, self.minor, self.micro)
    }
}
