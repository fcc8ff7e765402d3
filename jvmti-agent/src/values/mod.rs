//! Java's values by name: checked calls, fields, and descriptions that run no Java.

mod calls;
pub(crate) mod conversions;
pub(crate) mod describe;
mod overloads;
pub(crate) mod value;
