//! Follows values through a method's code.

pub(crate) mod constructor;
pub(crate) mod flow;
