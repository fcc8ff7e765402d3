//! `EventHandler` under a make-believe VM.

mod chains;
mod compiled;
mod dispatch;
mod extensions;
mod filters;
mod model;
mod races;
mod support;
