//! The file behind a stream.

use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;

#[derive(Debug)]
pub(super) struct Sink {
    file: File,
    /// Where the trailer begins, unless the file is a device or a pipe.
    end: Option<u64>,
    trailer: &'static [u8],
}

#[cfg(unix)]
pub(super) fn is_pipe(path: &Path) -> bool {
    use std::os::unix::fs::FileTypeExt;
    path.metadata().is_ok_and(|found| found.file_type().is_fifo())
}

#[cfg(not(unix))]
pub(super) fn is_pipe(path: &Path) -> bool {
    path.to_string_lossy().to_lowercase().starts_with(r"\\.\pipe\")
}

/// Checks that `path`, which is no pipe, can be written. A file that is there stays as it is.
pub(super) fn probe(path: &Path) -> io::Result<()> {
    match File::create_new(path) {
        Ok(_) => fs::remove_file(path),
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
        Err(_) => match (File::options().write(true).open(path), fs::read_link(path)) {
            // A link to a file that does not exist yet. A loop of links gives another error.
            (Err(error), Ok(target)) if error.kind() == io::ErrorKind::NotFound => {
                probe(&path.with_file_name(target))
            }
            (opened, _) => opened.map(drop),
        },
    }
}

/// An empty file that only its owner can read. A device or a pipe keeps its permissions.
#[cfg(unix)]
pub(super) fn create_private(path: &Path) -> io::Result<File> {
    use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
    if path.symlink_metadata().is_ok_and(|old| old.is_file()) {
        // Others may have the old one open. If its folder does not let it go, it is reused.
        let _ = fs::remove_file(path);
    }
    let file = File::options().write(true).create(true).truncate(false).mode(0o600).open(path)?;
    if file.metadata()?.is_file() {
        file.set_permissions(fs::Permissions::from_mode(0o600))?;
        file.set_len(0)?;
    }
    Ok(file)
}

/// Here a file has the permissions of its folder.
#[cfg(not(unix))]
pub(super) fn create_private(path: &Path) -> io::Result<File> {
    File::create(path)
}

impl Sink {
    /// The file is empty.
    pub(super) fn new(file: File, trailer: &'static [u8]) -> io::Result<Self> {
        Ok(Self { end: file.metadata()?.is_file().then_some(0), file, trailer })
    }

    /// Gives a device or a pipe its trailer. Any other file has it at all times.
    pub(super) fn finish(&mut self) -> io::Result<()> {
        if self.end.is_none() { self.file.write_all(self.trailer) } else { Ok(()) }
    }

    /// After a failure, the file is as it was.
    pub(super) fn append(&mut self, records: &mut Vec<u8>) -> io::Result<()> {
        let Some(end) = self.end else { return self.file.write_all(records) };
        let length = records.len() as u64;
        records.extend_from_slice(self.trailer);
        let mut write_at_end =
            |bytes: &[u8]| self.file.seek(SeekFrom::Start(end)).and_then(|_| self.file.write_all(bytes));
        if let Err(error) = write_at_end(records) {
            // The trailer goes where it was, which takes no more room. The first error is the one to report.
            let restored = write_at_end(self.trailer).map_or(0, |()| self.trailer.len() as u64);
            let _ = self.file.set_len(if end == 0 { 0 } else { end + restored });
            return Err(error);
        }
        self.end = Some(end + length);
        Ok(())
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::symlink;
    use std::{env, process};

    use super::*;

    #[test]
    fn a_probe_follows_links_and_leaves_no_trace() {
        let dir = env::temp_dir().join(format!("jvmti-probe-{}", process::id()));
        fs::create_dir(&dir).unwrap();
        fs::write(dir.join("old"), "old").unwrap();
        for (link, target) in
            [("to-old", "old"), ("to-new", "new"), ("astray", "missing/new"), ("loop", "loop")]
        {
            symlink(target, dir.join(link)).unwrap();
        }
        let names = ["old", "new", "to-old", "to-new", "astray", "loop", "missing/new", "."];
        assert_eq!(
            names.map(|name| probe(&dir.join(name)).is_ok()),
            [true, true, true, true, false, false, false, false]
        );
        assert_eq!((fs::read(dir.join("old")).unwrap(), dir.join("new").exists()), (b"old".into(), false));
        fs::remove_dir_all(dir).unwrap();
    }
}
