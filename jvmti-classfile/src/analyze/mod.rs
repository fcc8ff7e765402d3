//! Follows values through a method's code.

pub(crate) mod annotations;
pub(crate) mod bootstraps;
pub(crate) mod code_hashes;
pub(crate) mod constructor;
pub(crate) mod depth;
pub(crate) mod flow;
pub(crate) mod hazards;
pub(crate) mod line_starts;
pub(crate) mod locals;
pub(crate) mod same_code;
mod stack;
pub(crate) mod timing;
