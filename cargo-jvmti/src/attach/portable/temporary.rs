//! A folder in the user's temporary folder that is locked while it is in use, and removed on drop.

use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use crate::attach::folder_names::{self, ABANDONED_AFTER};

/// Windows cannot lock a folder itself.
const LOCK: &str = ".lock";

#[derive(Debug)]
pub(super) struct Temporary {
    path: PathBuf,
    /// There is none if the folder is to stay.
    lock: Mutex<Option<File>>,
}

impl Temporary {
    pub(super) fn new() -> io::Result<Self> {
        Self::claim(&dunce::canonicalize(std::env::temp_dir())?.join(folder_names::new()))
    }

    /// Makes the folder, or shares it with whoever has it.
    pub(super) fn claim(path: &Path) -> io::Result<Self> {
        make_private(path)?;
        let lock =
            File::options().read(true).write(true).create(true).truncate(false).open(path.join(LOCK))?;
        let _ = lock.try_lock_shared();
        Ok(Self { path: path.to_owned(), lock: Mutex::new(Some(lock)) })
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    /// Unlocks the folder, which then stays. Says whether it was locked.
    pub(super) fn release(&self) -> bool {
        self.lock.lock().is_ok_and(|mut lock| lock.take().is_some())
    }

    /// Removes the folders beside this one that killed commands have left, and those whose library was still loaded.
    pub(super) fn sweep(&self) {
        let entries = self.path.parent().map(fs::read_dir).into_iter().flatten().flatten().flatten();
        for entry in entries.filter(|entry| entry.file_name().to_str().is_some_and(folder_names::is_one)) {
            let age = entry
                .path()
                .symlink_metadata()
                .and_then(|folder| folder.modified())
                .ok()
                .and_then(|time| time.elapsed().ok());
            let is_in_use = || File::open(entry.path().join(LOCK)).is_ok_and(|lock| lock.try_lock().is_err());
            if age.is_some_and(|age| age > ABANDONED_AFTER) && !is_in_use() {
                let _ = fs::remove_dir_all(entry.path());
            }
        }
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        if self.release() {
            // What this leaves, a later command removes.
            let _ = fs::remove_dir_all(&self.path);
        }
    }
}

#[cfg(unix)]
fn make_private(path: &Path) -> io::Result<()> {
    use std::os::unix::fs::{DirBuilderExt, MetadataExt};

    make(DirBuilder::new().mode(0o700), path)?;
    let folder = path.symlink_metadata()?;
    let is_private =
        folder.is_dir() && folder.uid() == rustix::process::geteuid().as_raw() && folder.mode() & 0o077 == 0;
    if is_private { Ok(()) } else { Err(io::Error::other("it is not private to this user")) }
}

/// It has the permissions of the user's temporary folder.
#[cfg(windows)]
fn make_private(path: &Path) -> io::Result<()> {
    make(&DirBuilder::new(), path)
}

fn make(builder: &DirBuilder, path: &Path) -> io::Result<()> {
    builder
        .create(path)
        .or_else(|error| if error.kind() == ErrorKind::AlreadyExists { Ok(()) } else { Err(error) })
}
