//! Stacks and frames: reading, changing and leaving them.

pub(crate) mod assignment;
pub(crate) mod breakpoints;
pub(crate) mod callers;
mod checks;
pub(crate) mod guards;
pub(crate) mod handlers;
mod method_counters;
pub(crate) mod result_keeper;
pub(crate) mod returns;
pub(crate) mod stacks;
mod stale_records;
pub(crate) mod thread_stacks;
pub(crate) mod variables;
