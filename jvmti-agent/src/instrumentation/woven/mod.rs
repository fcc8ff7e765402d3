//! The stubs level, which woven code serves.

pub(crate) mod constructors;
pub(crate) mod hand_over;
pub(crate) mod probes;
pub(crate) mod visibility;
pub(crate) mod weaver;
