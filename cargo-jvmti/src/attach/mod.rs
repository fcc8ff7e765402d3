//! Loads libraries into a running HotSpot JVM. All that depends on the operating system is in `system`.

mod agents;
mod counters;
mod folder_names;
mod launch;
mod library;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(target_os = "linux"))]
mod portable;
mod properties;
mod reply;
mod turn;

pub use self::agents::{attach, attach_build, detach};
pub use self::library::{Library, Placed, original_name};
#[cfg(target_os = "linux")]
use self::linux as system;
#[cfg(not(target_os = "linux"))]
use self::portable as system;
pub use self::system::{Folder, Interrupt, Jvm, Pipe, host, is_stdout_closed, loaded};
pub use self::turn::{Outcome, Turn};
