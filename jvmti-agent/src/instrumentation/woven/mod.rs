//! The stubs level, which woven code serves.

pub(crate) mod batches;
pub(crate) mod constructors;
mod guesses;
pub(crate) mod hand_over;
pub(crate) mod ledger;
mod left_alone;
mod load_hook;
mod others_work;
pub(crate) mod probes;
mod survey;
pub(crate) mod visibility;
pub(crate) mod wanted;
pub(crate) mod weaver;
