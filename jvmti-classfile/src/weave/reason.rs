//! Why a selected method is not woven.

use std::fmt;

/// A selected method that keeps its own code. The texts are modified UTF-8.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LeftAlone<'a> {
    /// Its name.
    pub name: &'a [u8],
    /// Its descriptor.
    pub descriptor: &'a [u8],
    /// Why.
    pub reason: Reason,
}

/// Why a method is left alone. It prints as a clause about the method, to follow its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Reason {
    /// It would outgrow a limit of the format or a jump's reach, its tables point into instructions, or it needs work
    /// out of all proportion to its size.
    TooLarge,
    /// It would grow past the 8,000 bytes above which HotSpot compiles no method.
    CompileLimit,
    /// Its class has no room for the new constants.
    FullPool,
    /// It is a constructor whose code does not divide into before and after `super(..)`.
    Constructor,
    /// It is an empty `finalize()`, which HotSpot ignores only while it is empty.
    EmptyFinalizer,
    /// It is `AccessController.executePrivileged`, whose variables HotSpot reads from the stack, or
    /// `Reference.reachabilityFence`, which keeps them there.
    Inspected,
    /// Its class is older than version 45.3, or is newer than this crate and has something unknown in the method.
    Unknown,
    /// It belongs to the probe class.
    Probe,
    /// Its class loader does not find one of [`classes_needed`](crate::classes_needed). Only the caller can know that.
    Loader,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::TooLarge => "it would outgrow a limit of the class file",
            Self::CompileLimit => "it would grow past 8,000 bytes, and the JVM would no longer compile it",
            Self::FullPool => "its class has no room for more constants",
            Self::Constructor => "its code does not divide into before and after `super(..)`",
            Self::EmptyFinalizer => "an empty `finalize` with code in it would make each object finalizable",
            Self::Inspected => "the JVM reads variables from the stack that would be gone while a hook runs",
            Self::Unknown => "its class file has contents that this version does not know",
            Self::Loader => "its class loader hides classes of `java.lang` that woven code needs",
            Self::Probe => "woven code calls it",
        })
    }
}
