//! A file that is written whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};
use std::{process, thread};

use jvmti_agent::Result;

use super::claim::Claim;
use super::names::{Destination, Names, beside};
use super::place::{Place, append_to, is_pipe, probe, resolve};
use super::{PIPE_PATIENCE, cannot_write};
use crate::lock::lock;

type Content<'a> = &'a dyn Fn(&mut dyn Write) -> io::Result<()>;

#[derive(Debug)]
pub(crate) struct Report {
    /// Held while it is written.
    names: Mutex<Names>,
    claim: Claim,
}

impl Report {
    /// Checks that it can be written, and leaves a file that is there as it is.
    pub(crate) fn new(destination: Destination) -> Result<Self> {
        let (names, claim) = destination.claim()?;
        let path = names.current();
        // Even root is kept from a file that someone has protected.
        let is_protected = !is_pipe(&path)
            && path.metadata().is_ok_and(|found| found.is_file() && found.permissions().readonly());
        let checked = if is_protected { Err(ErrorKind::PermissionDenied.into()) } else { probe(&path) };
        checked.map_err(|error| cannot_write(&path, &error))?;
        Ok(Self { names: Mutex::new(names), claim })
    }

    /// Whether each period has its own file.
    pub(crate) fn is_series(&self) -> bool {
        lock(&self.names).is_series()
    }

    /// Replaces the file, and gives its path. With a `word`, an ordinary file is left for one that has that in its name.
    pub(crate) fn write(&self, word: Option<&str>, content: Content<'_>) -> Result<PathBuf> {
        let mut names = lock(&self.names);
        let (mut path, place) = (names.current(), Place::of(&names.current()));
        if let (Some(word), Place::File) = (word, place) {
            path = beside(&path, word);
        }
        let written = match place {
            Place::File => replace(&resolve(&path), &names.current(), content),
            Place::Pipe => patiently(|| open_pipe(&path)).and_then(|pipe| fill(Pipe(pipe), content)),
            Place::Shared => append_to(&path).and_then(|file| fill(Pipe(file), content)),
        };
        written.map_err(|error| cannot_write(&path, &error))?;
        names.note_written();
        Ok(path)
    }

    /// Copies an ordinary file to one that has `word` in its name, and gives that.
    pub(crate) fn set_aside(&self, word: &str) -> Result<Option<PathBuf>> {
        let path = lock(&self.names).current();
        if Place::of(&path) != Place::File || !path.exists() {
            return Ok(None);
        }
        self.write(Some(word), &|out| io::copy(&mut File::open(&path)?, out).map(drop)).map(Some)
    }

    pub(crate) fn begin_period(&self) {
        lock(&self.names).begin_period();
    }

    /// Lets another tool have the path.
    pub(crate) fn close(&self) {
        self.claim.release();
    }
}

fn fill(file: impl Write, content: Content<'_>) -> io::Result<()> {
    let mut out = BufWriter::new(file);
    let written = content(&mut out).and_then(|()| out.flush());
    // A drop would try once more.
    drop(out.into_parts());
    written
}

/// Writes a draft with the owner and permissions of `model`, and renames it, so that after a failure the old file stands.
/// A file that is mounted, or in a folder that is not ours, can only be overwritten.
fn replace(path: &Path, model: &Path, content: Content<'_>) -> io::Result<()> {
    let draft = path.with_added_extension(format!("{}.part", process::id()));
    // A killed process with the same id, as is usual in containers, may have left its draft behind.
    let _ = fs::remove_file(&draft);
    let written = create_like(&draft, model)
        .and_then(|file| fill(file, content))
        .and_then(|()| fs::rename(&draft, path))
        .inspect_err(|_| _ = fs::remove_file(&draft));
    use ErrorKind::{CrossesDevices, PermissionDenied, ReadOnlyFilesystem, ResourceBusy};
    match written.as_ref().map_err(io::Error::kind) {
        Err(ResourceBusy | CrossesDevices | PermissionDenied | ReadOnlyFilesystem) if path.is_file() => {
            fill(File::options().write(true).truncate(true).open(path)?, content)
        }
        _ => written,
    }
}

#[cfg(unix)]
fn create_like(path: &Path, model: &Path) -> io::Result<File> {
    use std::os::unix::fs::{MetadataExt, OpenOptionsExt, fchown};

    let Ok(model) = model.metadata() else { return File::create_new(path) };
    let file = File::options().write(true).create_new(true).mode(0o600).open(path)?;
    let new = file.metadata()?;
    if (new.uid(), new.gid()) != (model.uid(), model.gid()) {
        fchown(&file, Some(model.uid()), Some(model.gid()))?;
    }
    // Some file systems have one mode for all files, and refuse.
    let _ = file.set_permissions(model.permissions());
    Ok(file)
}

/// Here a file has the permissions of its folder.
#[cfg(not(unix))]
fn create_like(path: &Path, _: &Path) -> io::Result<File> {
    File::create_new(path)
}

#[cfg(unix)]
fn open_pipe(path: &Path) -> io::Result<File> {
    use std::os::unix::fs::OpenOptionsExt;

    use nix::libc::{ENXIO, O_NONBLOCK};
    let opened = File::options().write(true).custom_flags(O_NONBLOCK).open(path);
    opened.map_err(
        |error| if error.raw_os_error() == Some(ENXIO) { ErrorKind::WouldBlock.into() } else { error },
    )
}

/// Here a pipe exists only while it has a reader.
#[cfg(not(unix))]
fn open_pipe(path: &Path) -> io::Result<File> {
    append_to(path)
}

/// What may have a reader that has stopped. Standard output is shared, so it cannot be made non-blocking.
struct Pipe(File);

impl Write for Pipe {
    #[cfg(unix)]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        use std::os::fd::AsFd;

        use nix::poll::{PollFd, PollFlags, poll};

        /// What a pipe that has any room takes at once.
        const CHUNK: usize = 512;

        patiently(|| match poll(&mut [PollFd::new(self.0.as_fd(), PollFlags::POLLOUT)], 10_u8) {
            Ok(1..) => self.0.write(&bytes[..bytes.len().min(CHUNK)]),
            _ => Err(ErrorKind::WouldBlock.into()),
        })
    }

    /// Here nothing tells whether a pipe has room, so another thread takes the risk.
    #[cfg(not(unix))]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        const CHUNK: usize = 8192;

        let (mut file, chunk) = (self.0.try_clone()?, bytes[..bytes.len().min(CHUNK)].to_vec());
        let (sender, outcome) = std::sync::mpsc::channel();
        thread::Builder::new().spawn(move || sender.send(file.write(&chunk)))?;
        patiently(|| {
            outcome.recv_timeout(PIPE_PATIENCE).unwrap_or_else(|_| Err(ErrorKind::WouldBlock.into()))
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn patiently<T>(mut attempt: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    let began = Instant::now();
    while began.elapsed() < PIPE_PATIENCE {
        match attempt() {
            Err(error) if error.kind() == ErrorKind::WouldBlock => thread::sleep(Duration::from_millis(1)),
            done => return done,
        }
    }
    Err(io::Error::other("nobody reads that pipe"))
}
