//! Objects, tags and heap walks.

pub(crate) mod items;
pub(crate) mod objects;
pub(crate) mod old_walks;
pub(crate) mod paths;
pub(crate) mod phantoms;
pub(crate) mod sampling;
pub(crate) mod tags;
pub(crate) mod walker;
pub(crate) mod walks;
