//! The path from a root to an object: one walk copies the heap's references, and the search runs on the copy.
//!
//! Every function is `#[inline]`, so that only an agent that asks for paths compiles them to code.

mod classes;
mod graph;
pub(crate) mod path;
mod search;
mod snapshot;
