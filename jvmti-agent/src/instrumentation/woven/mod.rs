//! The stubs level, which woven code serves.

pub(crate) mod batches;
pub(crate) mod constructors;
mod guesses;
pub(crate) mod hand_over;
mod hook_natives;
mod lambdas;
pub(crate) mod ledger;
mod left_alone;
mod line_sites;
mod load_hook;
mod natives;
mod others_work;
pub(crate) mod probes;
mod spent;
mod survey;
mod throwing;
pub(crate) mod visibility;
pub(crate) mod wanted;
pub(crate) mod weaver;
