//! The tools. No folder here imports another.

pub(crate) mod alloc;
pub(crate) mod contention;
pub(crate) mod perf;
pub(crate) mod reserve;
pub(crate) mod time;
pub(crate) mod trace;
pub(crate) mod watch;
