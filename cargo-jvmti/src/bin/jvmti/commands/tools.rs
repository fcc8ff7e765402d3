//! Finds the tools' library, and sends `dump` and `stop` to it.

use std::env;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use cargo_jvmti::attach::{Jvm, Library, Placed, Turn, loaded, original_name};
use cargo_jvmti::console::print;
use jvmti_tools::{Entry, catalog};

/// The name of the library on this system, from `build.rs`.
const FILE: &str = env!("TOOLS_LIBRARY");
/// `build.rs` leaves it empty in a checkout's debug build.
static EMBEDDED: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/", env!("TOOLS_LIBRARY")));

#[derive(Debug, clap::Args)]
pub(super) struct Tools {
    /// Use this build of the tools' library, here or in the JVM's container
    #[arg(long, value_name = "FILE")]
    library: Option<PathBuf>,
}

impl Tools {
    /// The library for a session.
    pub(super) fn place(&self, jvm: &Jvm, turn: &Turn<'_>) -> Result<Placed> {
        if let Some(path) = &self.library {
            return Library::find(jvm, path)?.place(jvm);
        }
        // A second library would not know of the tools that the first one runs.
        if names(jvm).is_none_or(|names| !names.is_empty())
            && let [only] = &running(jvm, turn)?[..]
        {
            return Ok(only.clone().into());
        }
        let beside = env::current_exe()?.with_file_name(FILE);
        if beside.exists() {
            let mut library = Library::find(jvm, &beside)?;
            // After an upgrade, the JVM knows the old build by this path.
            if matches!(&library, Library::Visible(path) if loaded(jvm)?.get(path) == Some(&true)) {
                library = Library::to_copy(&beside)?;
            }
            return library.place(jvm);
        }
        ensure!(
            !EMBEDDED.is_empty(),
            "there is no {}, and this build has no library of its own; name one with --library",
            beside.display()
        );
        Library::Outside { name: FILE.to_owned(), bytes: EMBEDDED.to_vec() }.place(jvm)
    }

    /// Sends a command to all the tools in a JVM, and prints what they say.
    pub(super) fn command(&self, jvm: &Jvm, command: &str) -> Result<()> {
        let (pid, turn) = (jvm.pid(), Turn::take(jvm)?);
        let named = self.library.as_ref().map(|path| Library::find(jvm, path)?.place(jvm)).transpose()?;
        let names =
            named.as_ref().map_or_else(|| running(jvm, &turn), |placed| Ok(vec![placed.name.clone()]))?;
        ensure!(!names.is_empty(), "no tool is running in process {pid}");
        let outcomes =
            names.iter().map(|name| turn.load(name, command.as_bytes())).collect::<Result<Vec<_>>>()?;
        drop((named, turn));
        outcomes.iter().try_for_each(|outcome| print(&unsigned(&outcome.messages)))?;
        let mut failures: Vec<_> = outcomes.into_iter().filter_map(|outcome| outcome.failure).collect();
        // After an upgrade of this command, the old library stays in the JVM beside the new one.
        let is_idle = |failure: &String| failure.ends_with("no tool is running");
        ensure!(
            failures.len() < names.len() || !failures.iter().all(is_idle),
            "no tool is running in process {pid}"
        );
        failures.retain(|failure| !is_idle(failure));
        if !failures.is_empty() {
            bail!("process {pid}: {}", failures.join("; "));
        }
        Ok(())
    }
}

/// The tools that run in a JVM. Each has a thread with its name, of which the system may show only the start.
pub(super) fn names(jvm: &Jvm) -> Option<Vec<&'static str>> {
    let threads = jvm.thread_names()?;
    let has_thread = |name: &&str| threads.contains(&format!("{:.15}", format!("jvmti:{name}")));
    Some(catalog().iter().map(Entry::name).filter(has_thread).collect())
}

/// Messages without the library's name before each, which only a JVM's log needs.
pub(super) fn unsigned(messages: &str) -> String {
    messages.split_inclusive('\n').map(|line| line.strip_prefix("[jvmti_tools] ").unwrap_or(line)).collect()
}

/// The names of the tools' libraries whose agent is running.
fn running(jvm: &Jvm, turn: &Turn<'_>) -> Result<Vec<PathBuf>> {
    let libraries = loaded(jvm)?.into_keys().filter(|library| original_name(library) == FILE);
    libraries.filter_map(|library| turn.running(&library).transpose()).collect()
}
