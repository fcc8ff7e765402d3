//! Requests to a JVM, and the one that lists its libraries.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::process::Jvm;
use crate::attach::reply::Reply;

pub(crate) fn request(jvm: &Jvm, command: &str, args: [&[u8]; 3]) -> Result<Reply> {
    let (pid, mut relay) = (jvm.pid(), jvm.relay()?);
    // Its id may have passed to a process that the signal of an attach would end.
    ensure!(!jvm.has_exited(), "process {pid} has exited");
    relay
        .request(command, args, || jvm.has_exited())
        .with_context(|| format!("cannot attach to process {pid}"))
}

/// The libraries that the JVM has loaded, each with whether its file has since been removed.
pub fn loaded(jvm: &Jvm) -> Result<BTreeMap<PathBuf, bool>> {
    let reply = request(jvm, "jcmd", [b"VM.dynlibs", b"", b""])?;
    ensure!(reply.is_ok, "the JVM does not list its libraries: {}", reply.text.trim());
    // A line has addresses, a tab and a path.
    let paths = reply.text.lines().filter_map(|line| Some(line.split_once('\t')?.1));
    Ok(paths
        .map(|path| dunce::canonicalize(path).map_or((path.into(), true), |real| (real, false)))
        .collect())
}
