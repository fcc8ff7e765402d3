//! `cargo jvmti detach`: an attach with options that `jvmti-agent` keeps for itself.

use std::fs;
use std::path::{self, Path, PathBuf};

use anyhow::{Result, anyhow, bail};

use super::load;
use super::process::Jvm;
use crate::note;

const DETACH: &[u8] = b"jvmti-agent:detach";
const STATUS: &[u8] = b"jvmti-agent:status";
/// `export_agent!` exports it.
const SYMBOL: &[u8] = b"JVMTI_AGENT_TAKES_COMMANDS";

/// Any other library would take a command for its own options.
pub(super) fn takes_commands(library: &Path) -> bool {
    fs::read(library).is_ok_and(|bytes| memchr::memmem::find(&bytes, SYMBOL).is_some())
}

pub(crate) fn detach(pid: i32, library: Option<PathBuf>) -> Result<()> {
    let jvm = Jvm::inspect(pid)?;
    let wanted =
        library.map(|library| library.canonicalize().or_else(|_| path::absolute(library))).transpose()?;
    let mut running = Vec::new();
    for library in jvm.libraries() {
        let file = jvm.file(&library);
        let is_candidate = match &wanted {
            Some(wanted) => *wanted == library && (!file.exists() || takes_commands(&file)),
            None => takes_commands(&file),
        };
        // Once the file has been replaced, only the name by which it was loaded leads to the running build.
        for name in is_candidate.then(|| jvm.names_of(&library)).into_iter().flatten() {
            if load(&jvm, &name, STATUS)?.is_ok() {
                running.push((library.clone(), name));
                break;
            }
        }
    }
    match (&running[..], wanted) {
        ([(library, name)], _) => {
            let shown = library.display();
            load(&jvm, name, DETACH)?.map_err(|reason| anyhow!("{shown} in process {pid}: {reason}"))?;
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
