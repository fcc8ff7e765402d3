//! The levels that JVMTI's own events serve.

pub(crate) mod classes;
pub(crate) mod sources;
