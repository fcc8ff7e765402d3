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
fn create_afresh(path: &Path) -> io::Result<File> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
        _ => File::options().read(true).write(true).create_new(true).open(path),
    }
}

/// Checks that a file can be created afresh, and gives one like it that has no name. What is at `path` stays.
fn rehearse(path: &Path) -> Result<File> {
    let trial = path.with_extension("trial");
    let is_folder = path.symlink_metadata().is_ok_and(|found| found.is_dir());
    let created = if is_folder { Err(io::ErrorKind::IsADirectory.into()) } else { create_afresh(&trial) };
    created
        .and_then(|file| fs::remove_file(&trial).map(|()| file))
        .map_err(|error| cannot_write(path, &error))
}
