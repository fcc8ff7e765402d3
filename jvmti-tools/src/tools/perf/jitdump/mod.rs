//! The jitdump: each piece of code with its time, its bytes and its source lines.

#[cfg(target_os = "linux")]
mod lines;
#[cfg(target_os = "linux")]
mod records;

use std::process;

use jvmti_agent::Options;
use jvmti_agent::prelude::*;

#[cfg(target_os = "linux")]
use self::records::create;
use crate::entry::{Entry, Output};
use crate::output;
use crate::tool::Start;

pub(crate) const JITDUMP: Entry = Entry {
    head: "jitdump[=DIR]",
    summary: "Writes compiled code with times and source lines to jit-%p.dump, for `perf inject --jit`.",
    output: Output::Symbols,
    own: &[],
    read,
};

fn read(folder: &str, _: &Options) -> Result<Start> {
    let path = output::path("jitdump", if folder.is_empty() { "." } else { folder })?
        .join(format!("jit-{}.dump", process::id()));
    Ok(Box::new(|jvmti| create(jvmti, path)))
}

#[cfg(not(target_os = "linux"))]
fn create(_: &Jvmti, _: std::path::PathBuf) -> Result<crate::tool::Started> {
    Err(Error::msg(format!("`jitdump` needs Linux, and this is {}", std::env::consts::OS)))
}
