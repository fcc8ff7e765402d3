//! `cargo jvmti run`.

use std::ffi::OsString;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};
use cargo_jvmti::jdk::find_java;

use crate::build::Selection;
use crate::source;

pub(crate) fn run(selection: &Selection, options: Option<OsString>, args: Vec<OsString>) -> Result<ExitCode> {
    let java = find_java()?;
    let built = selection.build()?;
    ensure!(
        !built.library.as_os_str().as_encoded_bytes().contains(&b'='),
        "Java cannot load {}, because its path has a `=`; set CARGO_TARGET_DIR to another folder",
        built.library.display()
    );
    let mut agent = OsString::from("-agentpath:");
    agent.push(&built.library);
    if let Some(options) = options {
        agent.push("=");
        agent.push(options);
    }
    let args = source::compile_if_any(&java, args, &built.target_dir)?;
    hand_over(Command::new(&java).arg(agent).args(args))
        .with_context(|| format!("cannot start {}", java.display()))
}

/// Becomes Java, which so gets this process's signals and gives its exit code.
#[cfg(unix)]
fn hand_over(java: &mut Command) -> Result<ExitCode> {
    Err(std::os::unix::process::CommandExt::exec(java).into())
}

#[cfg(not(unix))]
fn hand_over(java: &mut Command) -> Result<ExitCode> {
    // `ExitCode` holds only a byte.
    std::process::exit(java.status()?.code().unwrap_or(1))
}
