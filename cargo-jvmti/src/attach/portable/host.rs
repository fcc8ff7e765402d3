//! The files that the operator names.

use std::fs::{self, File};
use std::io::{self, Error, ErrorKind};
use std::path::{Path, PathBuf};

use super::process::Jvm;

/// Opens a file to read, and gives its path without links.
pub fn open(_: &Jvm, path: &Path) -> io::Result<(File, PathBuf)> {
    if !path.metadata()?.is_file() {
        return Err(Error::other("it is not a file"));
    }
    Ok((File::open(path)?, dunce::canonicalize(path)?))
}

/// Checks that [`create`] can work, and leaves a file that is there as it is.
pub fn probe(_: &Jvm, path: &Path) -> io::Result<()> {
    match path.metadata() {
        Ok(found) if found.is_dir() => Err(ErrorKind::IsADirectory.into()),
        Ok(found) if found.is_file() => File::options().write(true).open(path).map(drop),
        // To open a pipe would wait for its reader, and then end it.
        Ok(_) => Ok(()),
        Err(_) => File::create_new(path).map(drop).and_then(|()| fs::remove_file(path)),
    }
}

/// Opens an empty file to write. On Windows, a private one has its folder's permissions like any other.
pub fn create(_: &Jvm, path: &Path, is_private: bool) -> io::Result<File> {
    let file = File::create(path)?;
    if is_private && file.metadata().is_ok_and(|file| file.is_file()) {
        #[cfg(unix)]
        file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
    }
    Ok(file)
}

pub fn remove(_: &Jvm, path: &Path) -> io::Result<()> {
    fs::remove_file(path)
}
