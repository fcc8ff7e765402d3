//! The exported agent: its entry points, its load and its callbacks.

mod components;
pub(crate) mod detach;
mod early_thread_ends;
pub(crate) mod entry;
pub(crate) mod export;
pub(crate) mod install;
pub(crate) mod lifecycle;
pub(crate) mod load;
#[cfg(feature = "log")]
mod logging;
pub(crate) mod pin;
#[cfg(unix)]
mod process_exit;
mod properties;
pub mod running;
pub(crate) mod subscribe;
mod successor;
pub(crate) mod trampolines;
