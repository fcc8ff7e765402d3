//! Objects, tags and heap walks.

mod bare_threads;
mod dead_objects;
mod humongous;
pub(crate) mod items;
pub(crate) mod objects;
pub(crate) mod old_walks;
mod oops;
pub(crate) mod paths;
pub(crate) mod phantoms;
pub(crate) mod sampling;
pub(crate) mod tags;
pub(crate) mod walker;
pub(crate) mod walks;
