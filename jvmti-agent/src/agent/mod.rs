//! The exported agent: its entry points, its load and its callbacks.

pub(crate) mod export;
pub(crate) mod failure;
pub(crate) mod install;
pub(crate) mod lifecycle;
pub(crate) mod load;
pub(crate) mod pin;
pub mod running;
pub(crate) mod subscribe;
pub(crate) mod trampolines;
