//! A listener's handlers: which there are, which are on, and an event's way through them.

pub(crate) mod delivery;
pub(crate) mod handlers;
pub(crate) mod instance;
pub(crate) mod plan;
pub(crate) mod replay;
