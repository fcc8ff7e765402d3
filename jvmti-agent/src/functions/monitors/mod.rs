//! Java's monitors, and the JVM's raw ones.

pub(crate) mod condition;
pub(crate) mod object;
pub(crate) mod raw;
