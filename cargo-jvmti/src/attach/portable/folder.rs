//! A folder that the command shares with a JVM, and that is removed on drop.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::thread;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};

use super::process::Jvm;
use super::temporary::Temporary;

const POLL: Duration = Duration::from_millis(50);
/// Unlike a real pipe, the file keeps what has been read, and must not fill the disk.
const MAX_PIPE_GIB: u64 = 1;

#[derive(Debug)]
pub struct Folder {
    place: Arc<Temporary>,
    path: PathBuf,
    name: String,
    /// Its pipes end with it.
    life: Arc<()>,
}

impl From<Temporary> for Folder {
    fn from(place: Temporary) -> Self {
        let path = place.path().to_owned();
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Self { place: place.into(), path, name, life: Arc::default() }
    }
}

impl Folder {
    pub fn for_results(_: &Jvm) -> Result<Self> {
        Ok(Temporary::new().inspect(Temporary::sweep).context("cannot make a temporary folder")?.into())
    }

    pub(crate) fn for_code(jvm: &Jvm) -> Result<Self> {
        Self::for_results(jvm)
    }

    /// Makes a folder again that an earlier command has had. It fails if another user has taken the path.
    pub(crate) fn reclaim(_: &Jvm, path: &Path) -> Result<Self> {
        Ok(Temporary::claim(path).with_context(|| format!("cannot use {}", path.display()))?.into())
    }

    /// It is random, and has only letters, digits and `-`.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn write(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        File::create_new(self.path.join(name))?.write_all(bytes)
    }

    /// The ordinary files, each with the time of its last change, from the oldest to the newest.
    pub fn files(&self) -> io::Result<Vec<(SystemTime, String)>> {
        let describe = |entry: fs::DirEntry| {
            // On Windows, the entry's own time lags behind while a file is open.
            let changed = entry.path().metadata().ok().filter(fs::Metadata::is_file)?.modified().ok()?;
            Some((changed, entry.file_name().into_string().ok()?))
        };
        let entries = match fs::read_dir(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries?,
        };
        let mut files: Vec<_> = entries.flatten().filter_map(describe).collect();
        files.sort();
        Ok(files)
    }

    pub fn open(&self, name: &str) -> io::Result<File> {
        File::open(self.path.join(name))
    }

    pub fn remove(&self, name: &str) -> io::Result<()> {
        fs::remove_file(self.path.join(name))
    }

    /// Follows a file that the JVM will write.
    pub fn pipe(&self, name: &str) -> io::Result<Pipe> {
        Ok(Pipe {
            file: None,
            length: 0,
            name: name.to_owned(),
            place: Arc::clone(&self.place),
            life: Arc::downgrade(&self.life),
        })
    }

    /// Leaves the folder where it is, for the JVM to write to later, and gives its path.
    pub fn leave(&mut self) -> &Path {
        self.place.release();
        &self.path
    }

    /// Saves the folder from being removed, now or by a later command, and gives its path.
    pub fn keep(&mut self) -> &Path {
        let kept = self.leave().with_extension("kept");
        if fs::rename(&self.path, &kept).is_ok() {
            self.path = kept;
        }
        &self.path
    }
}

/// Reads a file as it grows. It ends when all has been read and its folder has been dropped.
#[derive(Debug)]
pub struct Pipe {
    file: Option<File>,
    length: u64,
    name: String,
    place: Arc<Temporary>,
    life: Weak<()>,
}

impl Read for Pipe {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let is_last = self.life.strong_count() == 0;
            if self.length > MAX_PIPE_GIB << 30 {
                return Err(io::Error::other(format!(
                    "they pass through a temporary file, which has reached {MAX_PIPE_GIB} GiB"
                )));
            }
            if self.file.is_none() {
                self.file = match File::open(self.place.path().join(&self.name)) {
                    Err(error) if error.kind() == ErrorKind::NotFound => None,
                    opened => Some(opened?),
                };
            }
            match self.file.as_mut().map_or(Ok(0), |file| file.read(buffer))? {
                0 if !is_last => thread::sleep(POLL),
                length => {
                    self.length += length as u64;
                    return Ok(length);
                }
            }
        }
    }
}
