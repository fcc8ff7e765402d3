//! The path from a root to an object: one walk copies the heap's references, and the search runs on the copy.

mod classes;
mod graph;
pub(crate) mod path;
mod search;
mod snapshot;
