//! Objects as JNI shows them: their members, their fields, and whether Java may get them.

pub(crate) mod access;
mod api;
mod constructed;
mod kept;
pub(crate) mod members;
