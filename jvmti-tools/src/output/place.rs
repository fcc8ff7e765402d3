//! What is behind a path: a file that may be replaced, a pipe, or something that others write too.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::path::{Component, Path, PathBuf, Prefix};

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Place {
    /// An ordinary file, or nothing yet.
    File,
    /// A named pipe, whose opening waits for a reader.
    Pipe,
    /// A device, or what a process has open, such as its log. It is only ever appended to.
    Shared,
}

impl Place {
    pub(super) fn of(path: &Path) -> Self {
        if standard_stream(path).is_some() {
            Self::Shared
        } else if is_pipe(path) {
            Self::Pipe
        } else if device(path).is_some()
            || is_descriptor(&resolve(path))
            || path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir())
        {
            Self::Shared
        } else {
            Self::File
        }
    }
}

/// Opens what is no [`Place::File`].
pub(super) fn append_to(path: &Path) -> io::Result<File> {
    // On a pipe of Windows, the right to append is the right to make another of that name, and not to write.
    standard_stream(path)
        .map_or_else(|| File::options().write(true).append(device(path).is_none()).open(path), Ok)
}

/// Follows links, also to a file that does not exist yet, but not through a descriptor.
pub(super) fn resolve(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    if device(&path).is_some() {
        return path;
    }
    for _ in 0..MAX_LINKS {
        if let (Some(Ok(folder)), Some(name)) = (path.parent().map(fs::canonicalize), path.file_name()) {
            path = folder.join(name);
        }
        match fs::read_link(&path) {
            Ok(target) if !is_descriptor(&path) => path.set_file_name(target),
            _ => break,
        }
    }
    path
}

/// On Windows, the device that an absolute path names, such as `NUL` or `pipe`. Only the path can tell: to ask for a
/// pipe's metadata is to open it, which its reader takes for the one writer that it was waiting for.
fn device(path: &Path) -> Option<&OsStr> {
    let Component::Prefix(prefix) = path.components().next()? else { return None };
    match prefix.kind() {
        Prefix::DeviceNS(name) if !name.as_encoded_bytes().ends_with(b":") => Some(name),
        Prefix::Verbatim(name) | Prefix::UNC(_, name) if name.eq_ignore_ascii_case("pipe") => Some(name),
        _ => None,
    }
}

pub(super) fn is_null_device(path: &Path) -> bool {
    path == "/dev/null" || device(path).is_some_and(|name| name.eq_ignore_ascii_case("NUL"))
}

fn is_descriptor(resolved: &Path) -> bool {
    resolved
        .parent()
        .is_some_and(|folder| folder == "/dev/fd" || folder.starts_with("/proc") && folder.ends_with("fd"))
}

/// Standard output or error, if `path` is that by any name. A copy shares its position, and works for a socket too.
#[cfg(unix)]
fn standard_stream(path: &Path) -> Option<File> {
    use std::os::fd::AsFd;
    use std::os::unix::fs::MetadataExt;

    let identity = |found: fs::Metadata| (found.dev(), found.ino());
    let wanted = identity(path.metadata().ok()?);
    let copies = [io::stdout().as_fd().try_clone_to_owned(), io::stderr().as_fd().try_clone_to_owned()];
    copies
        .into_iter()
        .flatten()
        .map(File::from)
        .find(|file| file.metadata().map(identity).ok() == Some(wanted))
}

#[cfg(not(unix))]
fn standard_stream(_: &Path) -> Option<File> {
    None
}

#[cfg(unix)]
pub(super) fn is_pipe(path: &Path) -> bool {
    use std::os::unix::fs::FileTypeExt;
    path.metadata().is_ok_and(|found| found.file_type().is_fifo())
}

#[cfg(not(unix))]
pub(super) fn is_pipe(path: &Path) -> bool {
    device(path).is_some_and(|name| name.eq_ignore_ascii_case("pipe"))
}

/// Checks that `path` can be written. A file that is there stays as it is.
pub(super) fn probe(path: &Path) -> io::Result<()> {
    match Place::of(path) {
        Place::Pipe => Ok(()),
        Place::Shared => append_to(path).map(drop),
        Place::File if path.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
        Place::File => match File::options().write(true).open(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                let target = if path.is_symlink() { resolve(path) } else { path.to_owned() };
                File::create_new(&target).and_then(|_| fs::remove_file(target))
            }
            opened => opened.map(drop),
        },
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
