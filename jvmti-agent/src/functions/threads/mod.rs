//! Threads: their state, groups, suspension and timers.

pub(crate) mod agent_threads;
pub(crate) mod async_exceptions;
pub(crate) mod attached;
pub(crate) mod carriers;
pub(crate) mod groups;
mod holding;
pub(crate) mod info;
mod self_suspension;
pub(crate) mod state;
pub(crate) mod stopping;
pub(crate) mod suspension;
pub(crate) mod throwing;
pub(crate) mod timers;
mod unstarted;
mod virtual_suspension;
