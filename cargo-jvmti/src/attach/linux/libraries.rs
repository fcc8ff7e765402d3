//! The libraries that a JVM has mapped.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::process::Jvm;
use super::protocol::request;

/// The files whose code the JVM has mapped, each with whether it has since been removed or replaced.
pub fn loaded(jvm: &Jvm) -> Result<BTreeMap<PathBuf, bool>> {
    let maps = match jvm.maps() {
        Some(maps) => maps,
        None => {
            let reply = request(jvm, "jcmd", [b"VM.dynlibs", b"", b""])?;
            ensure!(reply.is_ok, "the JVM does not list its libraries: {}", reply.text.trim());
            reply.text
        }
    };
    let code = maps.lines().filter(|line| line.split(' ').nth(1).is_some_and(|mode| mode.contains('x')));
    let paths = code.filter_map(|line| Some(&line[line.find('/')?..]));
    let entry = |path: &str| match path.strip_suffix(" (deleted)") {
        Some(path) => (jvm.own_path(path.as_ref()), true),
        None => (jvm.own_path(path.as_ref()), false),
    };
    let mut libraries = BTreeMap::new();
    for (path, is_gone) in paths.map(entry) {
        *libraries.entry(path).or_default() |= is_gone;
    }
    Ok(libraries)
}
