//! Gets a library to where a JVM can open it.
//!
//! One that it cannot open is copied into a private folder, which is removed after the load, or on Windows by a
//! command that runs after the JVM has ended. The system's loader goes on knowing the copy by its path, and the copy's
//! name says what it holds, so a later command finds it again.

use std::fs;
use std::hash::{DefaultHasher, Hasher};
use std::io::{ErrorKind, Read};
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::folder_names;
use super::system::{Folder, Jvm, host, loaded};

/// `export_agent!` exports it. Any other library would take a command for its own options.
const SYMBOL: &[u8] = b"JVMTI_AGENT_TAKES_COMMANDS";
/// A copy is named `KIND-HASH-NAME`. The kinds are a library with that symbol, and one without.
const AGENT: &str = "agent";
const OTHER: &str = "library";

#[derive(Debug)]
pub enum Library {
    /// The JVM can open it by this path, which has no links.
    Visible(PathBuf),
    /// It has to be copied in.
    Outside { name: String, bytes: Vec<u8> },
}

/// A library that is ready for a load. Dropping this removes a copy.
#[derive(Debug)]
pub struct Placed {
    pub name: PathBuf,
    _copy: Option<Folder>,
}

impl From<PathBuf> for Placed {
    fn from(name: PathBuf) -> Self {
        Self { name, _copy: None }
    }
}

impl Library {
    /// The file at `path` here, or else in the JVM's container.
    pub fn find(jvm: &Jvm, path: &Path) -> Result<Self> {
        let cannot_read = || format!("cannot read {}", path.display());
        let inside = |path: &Path| jvm.real_path(path).map(Self::Visible);
        if let Some(path) = jvm.strip_root(path) {
            return inside(&path).with_context(cannot_read);
        }
        let (mut file, real) = match host::open(jvm, path) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::PermissionDenied) => {
                return inside(&path::absolute(path)?).map_err(|_| error).with_context(cannot_read);
            }
            opened => opened.with_context(cannot_read)?,
        };
        if jvm.can_load(&real, &file) {
            return Ok(Self::Visible(real));
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).with_context(cannot_read)?;
        Ok(Self::Outside { name: file_name(path), bytes })
    }

    /// The same library, as one that has to be copied.
    pub fn to_copy(path: &Path) -> Result<Self> {
        let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Self::Outside { name: file_name(path), bytes })
    }

    /// Call it during a [`Turn`](super::Turn).
    pub fn place(&self, jvm: &Jvm) -> Result<Placed> {
        let (name, bytes) = match self {
            // By another spelling, a new build would be loaded beside the one that is running.
            Self::Visible(path) => return Ok(jvm.names_of(path).swap_remove(0).into()),
            Self::Outside { name, bytes } => (name, bytes),
        };
        let mut hash = DefaultHasher::new();
        hash.write(bytes);
        let copy = format!("{}-{:016x}-{name}", if has_symbol(bytes) { AGENT } else { OTHER }, hash.finish());
        let loaded = loaded(jvm)?;
        if let Some(path) = loaded.keys().find(|path| path.ends_with(&copy)) {
            return Ok(path.clone().into());
        }
        if loaded.keys().any(|path| file_name(path).starts_with("ld-musl-")) {
            bail!(
                "the JVM uses musl: put a {name} that is built for it in its container, and name that with --library"
            );
        }
        let folder = Folder::for_code(jvm)?;
        folder
            .write(&copy, bytes)
            .with_context(|| format!("cannot copy {name} to {}", folder.path().display()))?;
        Ok(Placed { name: folder.path().join(copy), _copy: Some(folder) })
    }
}

/// The file's name, and for a copy that of its original.
pub fn original_name(path: &Path) -> String {
    as_copy(path).map_or_else(|| file_name(path), |(_, name)| name.to_owned())
}

pub(super) fn is_copy(path: &Path) -> bool {
    as_copy(path).is_some()
}

/// Whether a library that the JVM sees is built on `jvmti-agent`. There is no answer if its file is gone.
pub(super) fn takes_commands(jvm: &Jvm, path: &Path) -> Option<bool> {
    if let Some((kind, _)) = as_copy(path) {
        return Some(kind == AGENT);
    }
    let mut bytes = Vec::new();
    jvm.open(path).ok()?.read_to_end(&mut bytes).ok()?;
    Some(has_symbol(&bytes))
}

/// Takes back the folder of a copy for the time of a load. Another user could else put a "new build" at its path.
pub(super) fn guard(jvm: &Jvm, path: &Path) -> Result<Option<Folder>> {
    path.parent().filter(|_| is_copy(path)).map(|folder| Folder::reclaim(jvm, folder)).transpose()
}

fn as_copy(path: &Path) -> Option<(&str, &str)> {
    let (kind, rest) = path.file_name()?.to_str()?.split_once('-')?;
    let is_copy =
        [AGENT, OTHER].contains(&kind) && folder_names::is_one(path.parent()?.file_name()?.to_str()?);
    is_copy.then_some((kind, rest.split_once('-')?.1))
}

fn has_symbol(bytes: &[u8]) -> bool {
    memchr::memmem::find(bytes, SYMBOL).is_some()
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
