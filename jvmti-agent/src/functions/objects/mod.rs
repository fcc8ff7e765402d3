//! Objects as JNI shows them: their members, their fields, and whether Java may get them.

pub(crate) mod access;
mod addresses;
mod api;
mod clones;
pub(crate) mod collections;
mod constructed;
mod kept;
pub(crate) mod members;
mod reentry;
mod unseen;
