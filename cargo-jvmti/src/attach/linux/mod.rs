//! All that an attach needs of Linux.
//!
//! A JVM's user controls much of what it sees, and root must not be tricked by that. So its paths are resolved inside
//! its own root, and all that touches its files or its socket runs as that user.

mod folder;
pub mod host;
mod identity;
mod libraries;
mod paths;
mod process;
mod protocol;
mod signals;
mod socket;
mod user;

pub use self::folder::{Folder, Pipe};
pub use self::libraries::loaded;
pub use self::process::Jvm;
pub(super) use self::protocol::request;
pub use self::signals::{Interrupt, is_stdout_closed};
