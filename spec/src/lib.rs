//! A declarative description of JVMTI, and its parser.
//!
//! `jvmti-macros` generates the tables of `jvmti-core` and `jvmti-agent` from this model. It is an
//! implementation detail of those crates, and changes with them.
#![forbid(unsafe_code)]

mod blocks;
mod common;

pub use blocks::SpecError;
pub use common::{Phase, Version, snake_case};
