//! Opens files without letting a link lead anywhere else than it may.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Error, ErrorKind};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags, ResolveFlags, openat, openat2, readlinkat};
use rustix::io::Errno;

/// The kernel's own limit.
const MAX_LINKS: u32 = 40;

/// Opens one name in a folder, and never a link's target.
pub(super) fn open_at(
    folder: impl AsFd,
    name: impl AsRef<OsStr>,
    flags: OFlags,
    mode: u32,
) -> io::Result<File> {
    let flags = flags | OFlags::NOFOLLOW | OFlags::NOCTTY | OFlags::CLOEXEC;
    Ok(openat(folder, name.as_ref(), flags, Mode::from_raw_mode(mode))?.into())
}

/// Opens `path` as a process whose `/` is `root` would: no link and no `..` leads out of that.
pub(super) fn open_in_root(root: &File, path: &Path, flags: OFlags) -> io::Result<File> {
    let resolve = ResolveFlags::IN_ROOT | ResolveFlags::NO_MAGICLINKS;
    match openat2(root, path, flags | OFlags::CLOEXEC, Mode::empty(), resolve) {
        // Linux before 5.6 lacks the call, older sandboxes forbid it, and any rename can disturb it.
        Err(Errno::NOSYS | Errno::PERM | Errno::AGAIN) => {
            let (folder, name) = locate(root, root, path, None)?;
            open_at(folder, name, flags, 0)
        }
        opened => Ok(opened.map(OwnedFd::into)?),
    }
}

/// Follows `path` from `start` to its last folder and the name in it, which is no link and need not exist.
/// A link that belongs to the user `distrusted` is an error.
pub(super) fn locate(
    root: &File,
    start: &File,
    path: &Path,
    distrusted: Option<u32>,
) -> io::Result<(File, OsString)> {
    let names = |path: &Path| path.iter().rev().map(OsStr::to_owned).collect::<Vec<_>>();
    let (mut folder, mut rest, mut links) = (start.try_clone()?, names(path), 0);
    while let Some(name) = rest.pop() {
        if name == "/" || (name == ".." && is_same(&folder, root)) {
            folder = root.try_clone()?;
            continue;
        }
        let next = match open_at(&folder, &name, OFlags::PATH, 0) {
            Err(error) if error.kind() == ErrorKind::NotFound && rest.is_empty() => {
                return Ok((folder, name));
            }
            opened => opened?,
        };
        let metadata = next.metadata()?;
        if !metadata.is_symlink() {
            if rest.is_empty() {
                return Ok((folder, name));
            }
            folder = next;
        } else if distrusted == Some(metadata.uid()) {
            return Err(Error::other(format!("{} is a link that belongs to the JVM's user", name.display())));
        } else if links == MAX_LINKS {
            return Err(Errno::LOOP.into());
        } else {
            links += 1;
            rest.extend(names(OsStr::from_bytes(readlinkat(&next, "", [])?.as_bytes()).as_ref()));
        }
    }
    Ok((folder, ".".into()))
}

/// Opening with these flags does not wait, even if the file turns out to be a pipe.
pub(super) const READ: OFlags = OFlags::RDONLY.union(OFlags::NONBLOCK).union(OFlags::NOCTTY);

/// Refuses a folder, a pipe or a device.
pub(super) fn ordinary(file: File) -> io::Result<File> {
    if file.metadata()?.is_file() { Ok(file) } else { Err(Error::other("it is not a file")) }
}

pub(super) fn is_same(one: &File, other: &File) -> bool {
    let id = |file: &File| file.metadata().ok().map(|metadata| (metadata.dev(), metadata.ino()));
    id(one).is_some_and(|one| Some(one) == id(other))
}

/// A path that leads to an open file, wherever that is.
pub(super) fn by_descriptor(file: &File) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}

/// The names in a folder, as far as they are UTF-8.
pub(super) fn list(folder: &File) -> io::Result<Vec<String>> {
    let entries = fs::read_dir(by_descriptor(folder))?.flatten();
    Ok(entries.filter_map(|entry| entry.file_name().into_string().ok()).collect())
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn no_way_leads_out_of_the_root_with_or_without_openat2() {
        let dir = tempfile::tempdir().unwrap();
        let inside = dir.path().join("root");
        fs::create_dir_all(inside.join("a")).unwrap();
        fs::write(dir.path().join("file"), "outside").unwrap();
        fs::write(inside.join("file"), "inside").unwrap();
        let host = dir.path().join("file").display().to_string();
        for (link, target) in [("absolute", "/file"), ("up", "../../.."), ("loop", "loop"), ("host", &host)] {
            symlink(target, inside.join("a").join(link)).unwrap();
        }
        let root = File::open(&inside).unwrap();
        for (path, is_found) in [
            ("/a/absolute", true),
            ("a/up/file", true),
            ("/../file", true),
            ("/a/loop", false),
            ("/a/host", false),
            ("/file/a", false),
        ] {
            let walked =
                locate(&root, &root, path.as_ref(), None).and_then(|(at, name)| open_at(at, name, READ, 0));
            for opened in [walked, open_in_root(&root, path.as_ref(), READ)] {
                assert_eq!(
                    opened.and_then(io::read_to_string).ok().as_deref(),
                    is_found.then_some("inside"),
                    "{path}"
                );
            }
        }
    }
}
