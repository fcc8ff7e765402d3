//! When each JVMTI function exists and may be called, generated from `functions.spec`.

use super::jvmtiPhase;

/// The conditions for calling one function of [`jvmtiInterface_1`](super::jvmtiInterface_1).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FunctionInfo {
    /// The C name.
    pub name: &'static str,
    /// The position in the table, counted from 1.
    pub slot: u32,
    /// The major number of the first JVMTI version that has it: 1 up to JDK 8, then the JDK's own.
    pub since_major: u16,
    /// The minor number of that version.
    pub since_minor: u8,
    /// The phases in which it may be called.
    pub phases: &'static [jvmtiPhase],
    /// The bit of the capability that it needs.
    pub capability: Option<u32>,
    /// The bit of a second capability that it needs.
    pub also_needs: Option<u32>,
    /// Whether heap callbacks and restricted events may call it.
    pub callback_safe: bool,
    /// Whether HotSpot may call a Java method on the caller's thread.
    pub runs_java: bool,
    /// Whether HotSpot may allocate the objects that its compiler has removed, while other threads wait.
    pub reallocates: bool,
}

jvmti_macros::function_infos!();
