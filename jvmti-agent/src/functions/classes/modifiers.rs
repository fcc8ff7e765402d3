//! Access flags.

use std::fmt;

use crate::sys;

/// The access flags of a class, a method or a field, as a class file has them.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Modifiers(u16);

impl Modifiers {
    pub(crate) fn new(raw: sys::jint) -> Self {
        Self(raw as u16)
    }

    /// All flags, for those that have no method here.
    pub fn as_raw(self) -> u16 {
        self.0
    }

    /// Whether it is `public`.
    pub fn is_public(self) -> bool {
        self.0 & 0x0001 != 0
    }

    /// Whether it is `private`.
    pub fn is_private(self) -> bool {
        self.0 & 0x0002 != 0
    }

    /// Whether it is `protected`.
    pub fn is_protected(self) -> bool {
        self.0 & 0x0004 != 0
    }

    /// Whether it is `static`.
    pub fn is_static(self) -> bool {
        self.0 & 0x0008 != 0
    }

    /// Whether it is `final`.
    pub fn is_final(self) -> bool {
        self.0 & 0x0010 != 0
    }

    /// Whether a method is `synchronized`. Elsewhere the flag means something else.
    pub fn is_synchronized(self) -> bool {
        self.0 & 0x0020 != 0
    }

    /// Whether a field is `volatile`. Elsewhere the flag means something else.
    pub fn is_volatile(self) -> bool {
        self.0 & 0x0040 != 0
    }

    /// Whether a field is `transient`. Elsewhere the flag means something else.
    pub fn is_transient(self) -> bool {
        self.0 & 0x0080 != 0
    }

    /// Whether a class or a method is `abstract`.
    pub fn is_abstract(self) -> bool {
        self.0 & 0x0400 != 0
    }
}

impl fmt::Debug for Modifiers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Modifiers({:#06x})", self.0)
    }
}
