//! A declarative description of JVMTI, and its parser.
//!
//! `jvmti-macros` generates the tables of `jvmti-core` and `jvmti-agent` from this model. It is an
//! implementation detail of those crates, and changes with them.
#![forbid(unsafe_code)]

mod blocks;
mod common;
mod constants;
mod events;
mod functions;
mod synthetic;

pub use blocks::SpecError;
pub use common::{Phase, Version, snake_case};
pub use constants::{Capability, Constants, ErrorCode, constants};
pub use events::{
    Accessor, Calls, Event, EventParam, Events, Extension, FIRST_EVENT, ParamType, PerThread, TRAITS, events,
    parse_events,
};
pub use functions::{Function, FunctionParam, Functions, ParamFlags, functions};
pub use synthetic::{Parameters, Synthetic, synthetic};
