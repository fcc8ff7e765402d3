//! The subcommands `attach` and `detach`.

use std::ffi::OsStr;
use std::path::{self, Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::library::{Library, is_copy, original_name, takes_commands};
use super::system::{Jvm, loaded};
use super::turn::Turn;
use crate::console::{note, print};

/// Options that `jvmti-agent` keeps for itself.
const DETACH: &[u8] = b"jvmti-agent:detach";

pub fn attach(jvm: &Jvm, path: &Path, options: &OsStr) -> Result<()> {
    load(jvm, Turn::take(jvm)?, &Library::find(jvm, path)?, path, options)
}

/// As [`attach`], for a file that cargo will write again.
pub fn attach_build(jvm: &Jvm, path: &Path, options: &OsStr) -> Result<()> {
    let (turn, mut library) = (Turn::take(jvm)?, Library::find(jvm, path)?);
    // Windows would refuse that for as long as the JVM runs.
    if cfg!(windows) && matches!(&library, Library::Visible(real) if !loaded(jvm)?.contains_key(real)) {
        library = Library::to_copy(path)?;
    }
    load(jvm, turn, &library, path, options)
}

fn load(jvm: &Jvm, turn: Turn<'_>, library: &Library, path: &Path, options: &OsStr) -> Result<()> {
    let pid = jvm.pid();
    let shown = if let Library::Visible(real) = library { real.display() } else { path.display() };
    let placed = library.place(jvm)?;
    for (other, is_gone) in loaded(jvm)? {
        match library {
            // An agent of ours loads its own successor, or says why not.
            Library::Visible(real) => ensure!(
                other != *real || !is_gone || takes_commands(jvm, real) == Some(true),
                "process {pid} has loaded an older build of {shown}, and would keep using that; give the new one another name"
            ),
            Library::Outside { name, .. } => ensure!(
                other == placed.name
                    || !is_copy_of(&other, name)
                    || takes_commands(jvm, &other) != Some(true)
                    || turn.running(&other)?.is_none(),
                "{shown} has been rebuilt, and its earlier build is running in process {pid}; detach that first"
            ),
        }
    }
    let outcome = turn.load(&placed.name, options.as_encoded_bytes())?;
    drop((placed, turn));
    print(&outcome.messages)?;
    if let Some(reason) = outcome.failure {
        bail!("cannot attach {shown} to process {pid}: {reason}");
    }
    note(&format!("Attached {shown} to process {pid}"));
    Ok(())
}

pub fn detach(jvm: &Jvm, wanted: Option<&Path>) -> Result<()> {
    let (pid, turn) = (jvm.pid(), Turn::take(jvm)?);
    let wanted = wanted.map(|path| identify(jvm, path)).transpose()?;
    let mut running = Vec::new();
    for library in loaded(jvm)?.into_keys() {
        let is_candidate = match &wanted {
            Some(wanted) => {
                (*wanted == library || !is_copy(wanted) && is_copy_of(&library, &original_name(wanted)))
                    && takes_commands(jvm, &library) != Some(false)
            }
            None => takes_commands(jvm, &library) == Some(true),
        };
        if is_candidate && let Some(name) = turn.running(&library)? {
            running.push((library, name));
        }
    }
    match (&running[..], wanted) {
        ([(library, name)], _) => {
            let shown = if is_copy(library) { original_name(library) } else { library.display().to_string() };
            let outcome = turn.load(name, DETACH)?;
            drop(turn);
            print(&outcome.messages)?;
            if let Some(reason) = outcome.failure {
                bail!("{shown} in process {pid}: {reason}");
            }
            note(&format!("Detached {shown} from process {pid}"));
            Ok(())
        }
        ([], Some(wanted)) => {
            bail!("{} is not an agent that runs in process {pid} and can be detached", wanted.display())
        }
        ([], None) => bail!(
            "process {pid} runs no agent that can be detached; if its file is gone, name it with --library"
        ),
        (several, _) => {
            let choices: String =
                several.iter().map(|(library, _)| format!("\n  --library {}", library.display())).collect();
            bail!("process {pid} runs several agents; pick one:{choices}")
        }
    }
}

/// The path that the JVM would have for a library, whose file may be gone.
fn identify(jvm: &Jvm, path: &Path) -> Result<PathBuf> {
    match Library::find(jvm, path) {
        Ok(Library::Visible(real)) => Ok(real),
        _ => Ok(jvm.strip_root(path).map_or_else(|| path::absolute(path), Ok)?),
    }
}

fn is_copy_of(library: &Path, name: &str) -> bool {
    is_copy(library) && original_name(library) == name
}
