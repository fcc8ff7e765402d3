//! What both levels share: handlers on Java code, and what they are told.

pub(crate) mod call;
pub(crate) mod carried;
pub(crate) mod carriers;
pub(crate) mod changes;
mod changing;
mod depth;
mod enclosing;
pub(crate) mod events;
pub(crate) mod findings;
pub(crate) mod loaded;
pub(crate) mod matching;
pub(crate) mod need;
pub(crate) mod nesting;
pub(crate) mod parameters;
mod reading;
pub(crate) mod reports;
pub(crate) mod selection;
pub(crate) mod sites;
mod slot;
pub(crate) mod stub;
pub(crate) mod thread_state;
pub(crate) mod values;
pub(crate) mod watchable;
