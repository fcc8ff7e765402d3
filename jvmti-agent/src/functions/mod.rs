//! The JVMTI functions in safe Rust, by topic. Each is a method of `Jvmti`.

pub(crate) mod classes;
pub(crate) mod frames;
pub(crate) mod heap;
pub(crate) mod monitors;
pub(crate) mod objects;
pub(crate) mod system;
pub(crate) mod threads;
