//! Objects as JNI shows them: their members, their fields, and whether they are finished.

pub(crate) mod access;
mod constructed;
pub(crate) mod members;
