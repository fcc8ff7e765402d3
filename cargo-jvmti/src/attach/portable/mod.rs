//! All that an attach needs of Windows and macOS, where a JVM sees the same files as the command.
//!
//! Requests go through the JDK's Attach API. On Windows, that starts a thread in the other process, which safe Rust
//! cannot do. `jcmd` would not serve: it cannot load an agent into JDK 8, list agent properties, or pass every text.

mod folder;
pub mod host;
mod process;
mod protocol;
mod relay;
mod signals;
mod temporary;

pub use self::folder::{Folder, Pipe};
pub use self::process::Jvm;
pub use self::protocol::loaded;
pub(super) use self::protocol::request;
pub use self::signals::{Interrupt, is_stdout_closed};
