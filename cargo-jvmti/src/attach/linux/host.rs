//! The files that the operator names. As root, a link that the JVM's user has put on the way is refused.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Error, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::fs::{Access, AtFlags, CWD, OFlags, accessat, unlinkat};
use rustix::process::geteuid;

use super::paths::{self, READ, by_descriptor, open_at, ordinary};
use super::process::Jvm;

/// Opens a file to read, and gives its path without links.
pub fn open(jvm: &Jvm, path: &Path) -> io::Result<(File, PathBuf)> {
    let (folder, name) = locate(jvm, path)?;
    let file = ordinary(open_at(folder, name, READ, 0)?)?;
    let real = fs::read_link(by_descriptor(&file))?;
    Ok((file, real))
}

/// Checks that [`create`] can work, and leaves a file that is there as it is.
pub fn probe(jvm: &Jvm, path: &Path) -> io::Result<()> {
    if is_device(path) {
        return Ok(rustix::fs::access(path, Access::WRITE_OK)?);
    }
    let (folder, name) = locate(jvm, path)?;
    match open_at(&folder, &name, OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL, 0o600) {
        Ok(_) => Ok(unlinkat(&folder, &name, AtFlags::empty())?),
        Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(error),
        Err(_) if path.is_dir() => Err(ErrorKind::IsADirectory.into()),
        Err(_) => Ok(accessat(&folder, &name, Access::WRITE_OK, AtFlags::empty())?),
    }
}

/// Opens an empty file to write. One that was there keeps its mode, unless it has to be private.
pub fn create(jvm: &Jvm, path: &Path, is_private: bool) -> io::Result<File> {
    if is_device(path) {
        return File::options().append(true).open(path);
    }
    let (folder, name) = locate(jvm, path)?;
    let file =
        open_at(folder, name, OFlags::WRONLY | OFlags::CREATE, if is_private { 0o600 } else { 0o666 })?;
    let metadata = file.metadata()?;
    if metadata.is_file() {
        if metadata.nlink() > 1 && distrusted(jvm).is_some() {
            return Err(Error::other("it is a hard link, which the JVM's user may have made"));
        }
        if is_private {
            rustix::fs::fchmod(&file, 0o600.into())?;
        }
        file.set_len(0)?;
    }
    Ok(file)
}

pub fn remove(jvm: &Jvm, path: &Path) -> io::Result<()> {
    let (folder, name) = locate(jvm, path)?;
    Ok(unlinkat(folder, name, AtFlags::empty())?)
}

/// Only the kernel can follow `/dev/stdout` and its like, and what they lead to must not be emptied.
fn is_device(path: &Path) -> bool {
    path.parent().is_some_and(|folder| folder == "/dev" || folder == "/dev/fd")
}

fn locate(jvm: &Jvm, path: &Path) -> io::Result<(File, OsString)> {
    let root = open_at(CWD, "/", OFlags::PATH, 0)?;
    let start = open_at(CWD, if path.is_absolute() { "/" } else { "." }, OFlags::PATH, 0)?;
    paths::locate(&root, &start, path, distrusted(jvm))
}

fn distrusted(jvm: &Jvm) -> Option<u32> {
    (jvm.user.uid != geteuid()).then(|| jvm.user.uid.as_raw())
}
