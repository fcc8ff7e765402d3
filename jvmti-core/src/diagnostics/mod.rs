//! One-line messages, and catching a panic.

pub mod panics;
pub mod report;
