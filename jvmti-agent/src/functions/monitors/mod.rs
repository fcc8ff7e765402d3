//! Java's monitors, and the JVM's raw ones.

pub(crate) mod condition;
mod launcher;
mod lock;
pub(crate) mod object;
pub(crate) mod raw;
