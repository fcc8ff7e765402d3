//! A folder among a JVM's files that only its user can enter, and that is removed on drop.

use std::fs::File;
use std::io::{self, Error, ErrorKind, Read, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::SystemTime;

use anyhow::{Context, Result};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{AtFlags, FileType, Mode, OFlags, mkdirat, mknodat, renameat, unlinkat};
use rustix::io::Errno;

use super::paths::{READ, list, open_at, ordinary};
use super::process::{Jvm, allows_code};
use super::user::User;
use crate::attach::folder_names::{self, ABANDONED_AFTER};

/// The first that will do is taken. An attach needs `/tmp`, but that may be mounted `noexec`.
const PARENTS: [&str; 3] = ["/tmp", "/var/tmp", "/dev/shm"];

#[derive(Debug)]
pub struct Folder {
    user: User,
    /// Both stay usable after the JVM and its container have gone.
    parent: File,
    folder: File,
    path: PathBuf,
    name: String,
    is_kept: bool,
    /// Its pipes end with it.
    life: Arc<()>,
}

impl Folder {
    pub fn for_results(jvm: &Jvm) -> Result<Self> {
        Self::create(jvm, Path::new(PARENTS[0]))
            .with_context(|| format!("cannot make a folder in the {} of process {}", PARENTS[0], jvm.pid()))
    }

    pub(crate) fn for_code(jvm: &Jvm) -> Result<Self> {
        let parents = PARENTS.into_iter().map(PathBuf::from).chain(jvm.working_folder());
        let mut usable =
            parents.filter(|parent| jvm.open_folder(parent).is_ok_and(|parent| allows_code(&parent)));
        usable.find_map(|parent| Self::create(jvm, &parent).ok()).with_context(|| {
            format!(
                "process {} has nowhere to copy a library to: {} and its working folder are each read-only or `noexec`; \
                 put the library where it can load it, and name that with --library",
                jvm.pid(),
                PARENTS.join(", ")
            )
        })
    }

    /// Makes a folder again that an earlier command has had. It fails if another user has taken the path.
    pub(crate) fn reclaim(jvm: &Jvm, path: &Path) -> Result<Self> {
        let (parent, name) = path.parent().zip(path.file_name()).context("a folder has a parent")?;
        jvm.open_folder(parent)
            .and_then(|opened| Self::claim(&jvm.user, opened, parent, &name.to_string_lossy()))
            .with_context(|| format!("cannot use {} of process {}", path.display(), jvm.pid()))
    }

    fn create(jvm: &Jvm, path: &Path) -> io::Result<Self> {
        let (user, parent) = (&jvm.user, jvm.open_folder(path)?);
        // What killed commands have left. The others are not ours to clean up, or in use.
        let _ = user.run(|| {
            for name in list(&parent)?.into_iter().filter(|name| folder_names::is_one(name)) {
                let Ok(folder) = open_private(user, &parent, &name) else { continue };
                let age = folder.metadata()?.modified()?.elapsed().unwrap_or_default();
                if age > ABANDONED_AFTER && folder.try_lock().is_ok() {
                    let _ = remove_all(&parent, &name, &folder);
                }
            }
            Ok(())
        });
        Self::claim(user, parent, path, &folder_names::new())
    }

    fn claim(user: &User, parent: File, path: &Path, name: &str) -> io::Result<Self> {
        let folder = user.run(|| match mkdirat(&parent, name, Mode::RWXU) {
            Ok(()) | Err(Errno::EXIST) => open_private(user, &parent, name),
            Err(error) => Err(error.into()),
        })?;
        let _ = folder.try_lock_shared();
        let (user, path, name) = (user.clone(), path.join(name), name.to_owned());
        Ok(Self { user, parent, folder, path, name, is_kept: false, life: Arc::default() })
    }

    /// It is random, and has only letters, digits and `-`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// As the JVM sees it.
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn write(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL;
        self.user.run(|| open_at(&self.folder, name, flags, 0o500)?.write_all(bytes))
    }

    /// The ordinary files, each with the time of its last change, from the oldest to the newest.
    pub fn files(&self) -> io::Result<Vec<(SystemTime, String)>> {
        self.user.run(|| {
            let changed =
                |name: &str| ordinary(open_at(&self.folder, name, OFlags::PATH, 0)?)?.metadata()?.modified();
            let names = list(&self.folder)?.into_iter();
            let mut files: Vec<_> = names.filter_map(|name| Some((changed(&name).ok()?, name))).collect();
            files.sort();
            Ok(files)
        })
    }

    pub fn open(&self, name: &str) -> io::Result<File> {
        ordinary(self.user.run(|| open_at(&self.folder, name, READ, 0))?)
    }

    pub fn remove(&self, name: &str) -> io::Result<()> {
        self.user.run(|| Ok(unlinkat(&self.folder, name, AtFlags::empty())?))
    }

    /// Makes a named pipe for the JVM to write to.
    pub fn pipe(&self, name: &str) -> io::Result<Pipe> {
        let file = self.user.run(|| {
            mknodat(&self.folder, name, FileType::Fifo, Mode::RUSR | Mode::WUSR, 0)?;
            // As a writer too, so that it has no end before the JVM has opened it.
            open_at(&self.folder, name, OFlags::RDWR | OFlags::NONBLOCK, 0)
        })?;
        Ok(Pipe { file, life: Arc::downgrade(&self.life) })
    }

    /// Leaves the folder where it is, for the JVM to write to later, and gives its path.
    pub fn leave(&mut self) -> &Path {
        self.is_kept = true;
        &self.path
    }

    /// Saves the folder from being removed, now or by a later command, and gives its path.
    pub fn keep(&mut self) -> &Path {
        let kept = format!("{}.kept", self.name);
        if self.user.run(|| Ok(renameat(&self.parent, &self.name, &self.parent, &kept)?)).is_ok() {
            self.path.set_file_name(kept);
        }
        self.is_kept = true;
        &self.path
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        if !self.is_kept {
            // What this leaves, a later command removes.
            let _ = self.user.run(|| remove_all(&self.parent, &self.name, &self.folder));
        }
    }
}

fn open_private(user: &User, parent: &File, name: &str) -> io::Result<File> {
    let folder = open_at(parent, name, READ | OFlags::DIRECTORY, 0)?;
    let metadata = folder.metadata()?;
    let is_private = metadata.uid() == user.uid.as_raw() && metadata.mode() & 0o077 == 0;
    if is_private { Ok(folder) } else { Err(Error::other("it is not private to the JVM's user")) }
}

fn remove_all(parent: &File, name: &str, folder: &File) -> io::Result<()> {
    list(folder)?.iter().try_for_each(|file| unlinkat(folder, file, AtFlags::empty()))?;
    Ok(unlinkat(parent, name, AtFlags::REMOVEDIR)?)
}

/// The reading end of a pipe. It ends when it is empty and its folder has been dropped.
#[derive(Debug)]
pub struct Pipe {
    file: File,
    life: Weak<()>,
}

impl Read for Pipe {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let is_last = self.life.strong_count() == 0;
            match self.file.read(buffer) {
                Err(error) if error.kind() == ErrorKind::WouldBlock && is_last => return Ok(0),
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                read => return read,
            }
            let wait = Timespec { tv_sec: 0, tv_nsec: 100_000_000 };
            poll(&mut [PollFd::new(&self.file, PollFlags::IN)], Some(&wait))?;
        }
    }
}
