//! `cargo jvmti attach` and `detach`.

mod cause;
mod detach;
mod process;
mod protocol;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, anyhow, ensure};

pub(crate) use self::detach::detach;
use self::process::Jvm;
use self::protocol::request;
use crate::build::Selection;
use crate::note;

pub(crate) fn attach(
    pid: i32,
    selection: &Selection,
    library: Option<PathBuf>,
    options: &OsStr,
) -> Result<()> {
    // Before the build, so that a wrong id costs no wait.
    Jvm::inspect(pid)?;
    let library = library.map_or_else(|| selection.build().map(|built| built.library), Ok)?;
    // The JVM has a working directory of its own.
    let library = library.canonicalize().with_context(|| format!("cannot read {}", library.display()))?;
    let shown = library.display();
    ensure!(library.is_file(), "{shown} is not a file");

    let jvm = Jvm::inspect(pid)?;
    // An agent of ours loads its own successor, or says why not.
    ensure!(
        !jvm.has_older_copy_of(&library) || detach::takes_commands(&library),
        "process {pid} has loaded an older build of {shown}, and would keep using that; give the new one another name"
    );
    // By another spelling, a new build would be loaded beside the one that is running.
    load(&jvm, &jvm.names_of(&library)[0], options.as_bytes())?
        .map_err(|reason| anyhow!("process {pid} did not load {shown}: {reason}"))?;
    note(&format!("Attached {shown} to process {pid}"));
    Ok(())
}

/// Has the JVM call a library's `Agent_OnAttach`. The inner error says why that failed.
fn load(jvm: &Jvm, library: &Path, options: &[u8]) -> Result<Result<(), String>> {
    let began = SystemTime::now();
    let reply = request(jvm, "load", [library.as_os_str().as_bytes(), b"true", options])?;
    let text = reply.text.trim();
    // JDK 8 gives the bare number.
    let returned = text.strip_prefix("return code: ").unwrap_or(text).parse::<i32>();
    let reason = match returned {
        Ok(0) if reply.is_ok => return Ok(Ok(())),
        Ok(code) => cause::fetch(jvm, began).unwrap_or_else(|| {
            format!("Agent_OnAttach returned {code}; the JVM's standard error may say why")
        }),
        Err(_) if text.is_empty() => "the JVM cannot open it, or it has no Agent_OnAttach".to_owned(),
        Err(_) => text.to_owned(),
    };
    Ok(Err(reason))
}
