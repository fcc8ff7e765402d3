//! Java's values by name: checked calls, fields, and descriptions that run no Java.

mod access;
mod calls;
mod collections;
mod constructed;
pub(crate) mod conversions;
pub(crate) mod describe;
mod members;
mod overloads;
pub(crate) mod value;
