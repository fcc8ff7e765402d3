//! The file behind a stream.

use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use super::place::{Place, append_to};

/// What a stream's files have besides its records.
#[derive(Debug)]
pub(crate) struct Layout {
    pub(crate) header: Vec<u8>,
    /// It stands at the end of an ordinary file at all times.
    pub(crate) trailer: &'static [u8],
    /// Makes an empty ordinary file, open for reading too.
    pub(crate) create: fn(&Path) -> io::Result<File>,
}

impl Layout {
    /// A file that is there keeps its owner and permissions.
    pub(crate) fn framed(header: Vec<u8>, trailer: &'static [u8]) -> Self {
        let create =
            |path: &Path| File::options().read(true).write(true).create(true).truncate(true).open(path);
        Self { header, trailer, create }
    }

    pub(crate) fn plain() -> Self {
        Self::framed(Vec::new(), b"")
    }

    /// For the application's data: only its owner can read the file. On Windows it has its folder's permissions.
    pub(crate) fn private() -> Self {
        #[cfg(unix)]
        return Self { create: create_private, ..Self::plain() };
        #[cfg(not(unix))]
        Self::plain()
    }
}

#[cfg(unix)]
fn create_private(path: &Path) -> io::Result<File> {
    use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
    if path.symlink_metadata().is_ok_and(|old| old.is_file()) {
        // Others may have the old one open. If its folder does not let it go, it is reused.
        let _ = fs::remove_file(path);
    }
    let file = File::options().read(true).write(true).create(true).truncate(false).mode(0o600).open(path)?;
    file.set_permissions(fs::Permissions::from_mode(0o600))?;
    file.set_len(0)?;
    Ok(file)
}

#[derive(Debug)]
pub(super) struct Sink {
    path: PathBuf,
    file: File,
    /// Where the trailer begins, in an ordinary file.
    end: Option<u64>,
    trailer: &'static [u8],
}

impl Sink {
    /// For a pipe, this waits for the reader.
    pub(super) fn open(path: &Path, place: Place, layout: &Layout) -> io::Result<Self> {
        let (file, end) = match place {
            Place::File => ((layout.create)(path)?, Some(0)),
            Place::Pipe | Place::Shared => (append_to(path)?, None),
        };
        let mut sink = Self { path: path.to_owned(), file, end, trailer: layout.trailer };
        sink.append(&mut layout.header.clone()).map(|()| sink)
    }

    /// Gives a device or a pipe its trailer. An ordinary file that has been deleted meanwhile is written again.
    pub(super) fn finish(&mut self, layout: &Layout) -> io::Result<()> {
        if self.end.is_none() {
            return self.file.write_all(self.trailer);
        }
        if is_deleted(&self.file.metadata()?) && !self.path.exists() {
            let mut copy = (layout.create)(&self.path)?;
            self.file.rewind()?;
            io::copy(&mut self.file, &mut copy).inspect_err(|_| _ = fs::remove_file(&self.path))?;
        }
        Ok(())
    }

    /// After a failure, `records` and an ordinary file are as they were.
    pub(super) fn append(&mut self, records: &mut Vec<u8>) -> io::Result<()> {
        let Some(end) = self.end else { return self.file.write_all(records) };
        let length = records.len();
        records.extend_from_slice(self.trailer);
        let mut write_at_end =
            |bytes: &[u8]| self.file.seek(SeekFrom::Start(end)).and_then(|_| self.file.write_all(bytes));
        let written = write_at_end(records);
        records.truncate(length);
        if written.is_ok() {
            self.end = Some(end + length as u64);
        } else {
            // The trailer goes where it was, which takes no more room. The first error is the one to report.
            let restored = write_at_end(self.trailer).map_or(0, |()| self.trailer.len() as u64);
            let _ = self.file.set_len(if end == 0 { 0 } else { end + restored });
        }
        written
    }
}

#[cfg(unix)]
fn is_deleted(file: &fs::Metadata) -> bool {
    std::os::unix::fs::MetadataExt::nlink(file) == 0
}

/// Here a file that was deleted cannot be told from one that was moved, and a second copy is the lesser harm.
#[cfg(not(unix))]
fn is_deleted(_: &fs::Metadata) -> bool {
    true
}
