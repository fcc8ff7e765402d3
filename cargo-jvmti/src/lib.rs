//! What the commands `jvmti` and `cargo jvmti` share. It is no API, and may change in any release.
#![forbid(unsafe_code)]

#[doc(hidden)]
pub mod attach;
#[doc(hidden)]
pub mod console;
#[doc(hidden)]
pub mod jdk;
