//! `EventHandler` under a make-believe VM.
#![allow(
    clippy::undocumented_unsafe_blocks,
    reason = "handles are numbers here, and nothing reads through one"
)]

mod chains;
mod compiled;
mod dispatch;
mod filters;
mod model;
mod races;
mod support;
