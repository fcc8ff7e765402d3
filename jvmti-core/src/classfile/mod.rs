//! The class file format.
#![forbid(unsafe_code)]

mod instructions;

pub(crate) use instructions::{instruction_starts, stored_slots};
