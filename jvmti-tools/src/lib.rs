//! Ready-made JVM agents. `java -agentpath:libjvmti_tools.so=help` lists them.
//!
//! Each tool is a listener. Embed one in your own agent, or export [`Standalone`] to get that library.
#![deny(unsafe_code)]

mod catalog;
mod entry;
mod lock;
mod mistakes;
mod output;
mod profile;
mod profile_file;
mod recording;
mod running;
mod schedule;
mod selection;
mod shared_interval;
mod slot;
mod standalone;
mod tool;
mod tools;

pub use self::catalog::*;
pub use self::entry::{Entry, Output, Parameter};
pub use self::recording::Profile;
pub use self::standalone::Standalone;
