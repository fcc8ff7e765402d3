//! Names for the JVM's machine code, in the two formats that Linux `perf` reads.

mod jitdump;
mod known;
mod map;
mod names;
mod ranges;
mod recorder;

use std::fs::{self, File};
use std::io;
use std::path::Path;

use jvmti_agent::Result;

pub(crate) use self::jitdump::JITDUMP;
pub(crate) use self::map::PERFMAP;
use crate::output::cannot_write;

/// Creates a file whose name others can foresee. What has that name is removed, and a link is never followed.
fn create_afresh(path: &Path) -> Result<File> {
    let removed = fs::remove_file(path).or_else(|error| match error.kind() {
        io::ErrorKind::NotFound => Ok(()),
        _ => Err(error),
    });
    removed
        .and_then(|()| File::options().read(true).write(true).create_new(true).open(path))
        .map_err(|error| cannot_write(path, &error))
}
