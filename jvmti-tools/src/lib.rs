//! Ready-made JVM agents. `java -agentpath:libjvmti_tools.so=help` lists them.
//!
//! Each tool is a listener. Embed one in your own agent, or export [`Standalone`] to get that library.
//!
//! The manual's page "Tools" shows how to use them. These pages have the fine print.
//!
//! # Running
//!
//! A detach stops the tools, as `stop` does. They write at exit, on Unix also where a launcher exits without
//! `DestroyJavaVM`. Each running tool has a native thread named like `jvmti:alloc`. A duration may have a space
//! before its unit, and `0` needs no unit. `%t` has milliseconds if periods are below a second.
//!
//! # Files
//!
//! - A path that looks like a mistyped option, such as `perfmap=inline` or `a.map;inline`, is refused. A start that
//!   fails leaves every file as it was.
//! - A file has one owner, so two tools with one path are refused. Another JVM, such as a child that inherits
//!   `JAVA_TOOL_OPTIONS`, writes `NAME.PID.svg` instead and says so. A path from start-up stays its JVM's for that
//!   JVM's life.
//! - A profile replaces its file whole or not at all, and keeps its owner and mode. A file that is mounted by itself,
//!   or in a folder that cannot be written, is overwritten in place. A JVM that is killed leaves the profile of the
//!   last `dump`.
//! - Standard output and error, by whatever name, and paths such as `/dev/fd/3` are only appended to.
//! - A named pipe that takes nothing for 2 seconds fails the write.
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
