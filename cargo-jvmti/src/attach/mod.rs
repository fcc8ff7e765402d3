//! Loads libraries into a running HotSpot JVM. Only `linux` calls the operating system for that.

mod agents;
mod library;
mod linux;
mod properties;
mod protocol;
mod turn;

pub use self::agents::{attach, detach};
pub use self::library::{Library, Placed, loaded, original_name};
pub use self::linux::{Folder, Interrupt, Jvm, Pipe, host, is_stdout_closed};
pub use self::turn::{Outcome, Turn};
