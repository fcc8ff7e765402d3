//! Makes one tool of one process the owner of a path.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use jvmti_agent::{Error, Result};

use super::place::is_null_device;
use crate::lock::lock;

static HELD: Mutex<BTreeMap<PathBuf, Held>> = Mutex::new(BTreeMap::new());

struct Held {
    /// The system ends them with the process, however that ends.
    _locks: Vec<File>,
    is_in_use: bool,
    is_for_good: bool,
}

#[derive(Debug)]
pub(super) struct Claim(Mutex<Option<PathBuf>>);

impl Claim {
    /// Gives none if another process has `path`, which has no links. What `is_shared` is kept only from other tools.
    pub(super) fn take(path: &Path, is_shared: bool) -> Result<Option<Self>> {
        let mut all = lock(&HELD);
        match all.get_mut(path) {
            Some(held) if held.is_in_use && !is_null_device(path) => {
                return Err(Error::msg(format!("two tools cannot both write {}", path.display())));
            }
            Some(held) => held.is_in_use = true,
            None => {
                let _locks = match (!is_shared).then(|| lock_name(path)) {
                    Some(Ok(None)) => return Ok(None),
                    Some(Ok(Some(files))) => files,
                    // A folder that is missing is reported later, and one without locks can be written all the same.
                    Some(Err(_)) | None => Vec::new(),
                };
                all.insert(path.to_owned(), Held { _locks, is_in_use: true, is_for_good: false });
            }
        }
        Ok(Some(Self(Mutex::new(Some(path.to_owned())))))
    }

    /// Frees the path at once, where an event that is still running would delay the drop.
    pub(super) fn release(&self) {
        let Some(path) = lock(&self.0).take() else { return };
        let mut all = lock(&HELD);
        match all.get_mut(&path) {
            Some(held) if held.is_for_good => held.is_in_use = false,
            _ => drop(all.remove(&path)),
        }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.release();
    }
}

/// Keeps other processes from the present paths even after a stop: a later JVM may inherit the start-up options.
pub(crate) fn hold_claims_for_good() {
    lock(&HELD).values_mut().for_each(|held| held.is_for_good = true);
}

/// The same in every build, since two of them may meet.
fn number(name: &std::ffi::OsStr) -> u32 {
    let mut sum = flate2::Crc::new();
    sum.update(name.as_encoded_bytes());
    sum.sum()
}

/// Locks a byte of the folder that stands for the name. That needs no file, and holds while the file is replaced. A file
/// that is there is locked too, since another container may have it mounted in another folder.
#[cfg(target_os = "linux")]
fn lock_name(path: &Path) -> io::Result<Option<Vec<File>>> {
    let (folder, byte) =
        (File::open(path.parent().unwrap_or(path))?, number(path.file_name().unwrap_or_default()) >> 2);
    let file = path.is_file().then(|| File::open(path).ok()).flatten();
    let is_free =
        lock_byte(&folder, byte)? && file.iter().all(|file| lock_byte(file, u32::MAX >> 2).unwrap_or(true));
    Ok(is_free.then(|| file.into_iter().chain([folder]).collect()))
}

/// Says whether nobody else has it. What is open only for reading takes only shared locks, so this takes one and then
/// looks for another's.
#[cfg(target_os = "linux")]
fn lock_byte(file: &File, place: u32) -> io::Result<bool> {
    use nix::fcntl::{FcntlArg, fcntl};
    use nix::libc::{F_RDLCK, F_UNLCK, F_WRLCK, SEEK_SET, flock};

    let byte =
        |kind| flock { l_type: kind as _, l_whence: SEEK_SET as _, l_start: place as _, l_len: 1, l_pid: 0 };
    fcntl(file, FcntlArg::F_OFD_SETLK(&byte(F_RDLCK)))?;
    let mut other = byte(F_WRLCK);
    fcntl(file, FcntlArg::F_OFD_GETLK(&mut other))?;
    Ok(i32::from(other.l_type) == F_UNLCK)
}

#[cfg(not(target_os = "linux"))]
fn lock_name(path: &Path) -> io::Result<Option<Vec<File>>> {
    let name = format!("jvmti-tools-{:08x}.lock", number(path.as_os_str()));
    let file =
        File::options().write(true).create(true).truncate(false).open(std::env::temp_dir().join(name))?;
    match file.try_lock() {
        Err(std::fs::TryLockError::WouldBlock) => Ok(None),
        locked => Ok(locked.map(|()| Some(vec![file]))?),
    }
}
