//! Files and messages. No application thread waits for the disk here, except at exit and when the heap is exhausted.

mod claim;
mod messages;
mod names;
mod place;
mod queue;
mod report;
mod sink;
mod stream;

use std::io;
use std::path::Path;
use std::time::Duration;

use jvmti_agent::Error;

pub(crate) use self::claim::hold_claims_for_good;
pub(crate) use self::messages::{copy_to, say};
pub(crate) use self::names::{Destination, path};
pub(crate) use self::report::Report;
pub(crate) use self::sink::Layout;
pub(crate) use self::stream::Stream;

pub(crate) const JCMD_ADVICE: &str = "jcmd cuts options at `=` unless they are quoted twice: '\"a=1,b=2\"'";

/// How long a pipe may keep a write waiting. Its reader may well have stopped for good.
const PIPE_PATIENCE: Duration = Duration::from_secs(2);

pub(crate) fn cannot_write(path: &Path, error: &io::Error) -> Error {
    Error::msg(format!("cannot write {}: {error}", path.display()))
}
