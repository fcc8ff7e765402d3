//! A file that is written whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use jvmti_agent::Result;

use super::cannot_write;

#[derive(Debug)]
pub(crate) struct Report {
    path: PathBuf,
    /// Where it is written before it gets its name. There is none for a device or a pipe, which must not be replaced.
    draft: Option<PathBuf>,
}

impl Report {
    /// Checks that `path` can be written, and leaves a file that is there as it is.
    pub(crate) fn new(path: PathBuf) -> Result<Self> {
        // A link is followed, so that the report replaces its target and not the link.
        let path = fs::canonicalize(&path).unwrap_or(path);
        let mut draft = path.clone().into_os_string();
        draft.push(format!(".{}.part", std::process::id()));
        let check = || match fs::metadata(&path) {
            Ok(found) if found.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
            Ok(found) if !found.is_file() => Ok(None),
            Ok(found) if found.permissions().readonly() => Err(io::ErrorKind::PermissionDenied.into()),
            _ => create_draft(draft.as_ref())
                .and_then(|_| fs::remove_file(&draft))
                .map(|()| Some(draft.into())),
        };
        let draft = check().map_err(|error| cannot_write(&path, &error))?;
        Ok(Self { path, draft })
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Replaces the file with what `content` writes. After a failure the old file stands. Calls must not overlap.
    pub(crate) fn write(&self, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let fill = |file| {
            let mut out = BufWriter::new(file);
            content(&mut out).and_then(|()| out.flush())
        };
        let written = match &self.draft {
            None => File::create(&self.path).and_then(fill),
            Some(draft) => create_draft(draft).and_then(|file| {
                fill(file)
                    .and_then(|()| fs::rename(draft, &self.path))
                    .inspect_err(|_| _ = fs::remove_file(draft))
            }),
        };
        written.map_err(|error| cannot_write(&self.path, &error))
    }
}

/// A killed process with the same id, as is usual in containers, may have left its draft behind.
fn create_draft(draft: &Path) -> io::Result<File> {
    // If that matters, creating the file fails too.
    let _ = fs::remove_file(draft);
    File::create_new(draft)
}
