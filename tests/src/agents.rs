//! Builds the workspace's example agents, so that no test loads a stale library.

use std::env;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use crate::paths::{target_dir, workspace_dir};
use crate::platform::platform;

/// A cargo profile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Profile {
    /// What `cargo build` uses.
    Dev,
    /// What `cargo build --release` uses.
    Release,
}

static BUILT: LazyLock<Result<String, String>> = LazyLock::new(|| {
    let profile = if cfg!(debug_assertions) { Profile::Dev } else { Profile::Release };
    let mut cargo = cargo_build(profile);
    match env::var("JVMTI_AGENTS") {
        Ok(names) => cargo.args(names.split(',').flat_map(target)),
        Err(_) => cargo.args(["--examples", "--lib", "--bin", "cargo-jvmti", "--bin", "jvmti"]),
    };
    messages(&mut cargo)
});

/// The freshly built library of an example of any crate in the workspace.
///
/// The first call builds them all, which costs nothing after `cargo test --workspace`. While
/// working on a few, set `JVMTI_AGENTS=name,name` to build only those.
#[track_caller]
pub fn agent(name: &str) -> PathBuf {
    library(&BUILT, name)
}

/// As [`agent`], for an example that is a program.
#[track_caller]
pub fn example(name: &str) -> PathBuf {
    artifact(&BUILT, name, &format!("examples/{}", platform().program_file(name)))
}

/// The freshly built `cargo-jvmti`. That is also its name in `JVMTI_AGENTS`.
#[track_caller]
pub fn cargo_jvmti() -> PathBuf {
    program("cargo-jvmti")
}

/// The freshly built `jvmti`, which finds `jvmti_tools` beside it. Those are their names in `JVMTI_AGENTS`.
#[track_caller]
pub fn jvmti_command() -> PathBuf {
    program("jvmti")
}

#[track_caller]
fn program(name: &str) -> PathBuf {
    let folder = if cfg!(debug_assertions) { "debug" } else { "release" };
    artifact(&BUILT, name, &format!("{folder}/{}", platform().program_file(name)))
}

/// Builds one example alone, for the commands that need no other. Tests use [`agent`].
#[track_caller]
pub fn build_agent(name: &str, profile: Profile) -> PathBuf {
    library(&messages(cargo_build(profile).args(target(name))), name)
}

/// As [`build_agent`], in one run of cargo, so that they share their dependencies.
#[track_caller]
pub fn build_agents<const N: usize>(names: [&str; N], profile: Profile) -> [PathBuf; N] {
    let built = messages(cargo_build(profile).args(names.into_iter().flat_map(target)));
    names.map(|name| library(&built, name))
}

/// Cargo's arguments for an agent. All are examples but `jvmti_tools` and the commands.
fn target(name: &str) -> Vec<&str> {
    match name {
        "jvmti_tools" => vec!["--lib"],
        "cargo-jvmti" | "jvmti" => vec!["--bin", name],
        _ => vec!["--example", name],
    }
}

fn cargo_build(profile: Profile) -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| env!("CARGO").into()));
    // With any other choice of packages the features may differ from those of `cargo test --workspace`.
    cargo.current_dir(workspace_dir()).args([
        "build",
        "--workspace",
        "--message-format=json-render-diagnostics",
    ]);
    // As a target of its own it would be built with other settings, and so would everything that uses it.
    cargo.args(["--exclude", "jvmti-macros"]);
    cargo.arg("--target-dir").arg(target_dir()).args(platform().cargo_args());
    // Cargo has set these for the test. A build script that watches one, as ring's does, would run again each time.
    let is_for_package =
        |name: &str| ["CARGO_PKG_", "CARGO_MANIFEST_", "OUT_DIR"].iter().any(|start| name.starts_with(start));
    for (name, _) in env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_for_package)) {
        cargo.env_remove(name);
    }
    if profile == Profile::Release {
        // A release build of `jvmti` would build the tools a second time, to embed them.
        cargo.arg("--release").env("JVMTI_EMBED_TOOLS", "false");
    }
    cargo
}

fn messages(cargo: &mut Command) -> Result<String, String> {
    let done = cargo.output().map_err(|error| error.to_string())?;
    if done.status.success() {
        Ok(String::from_utf8_lossy(&done.stdout).into_owned())
    } else {
        Err(String::from_utf8_lossy(&done.stderr).into_owned())
    }
}

#[track_caller]
fn library(messages: &Result<String, String>, name: &str) -> PathBuf {
    artifact(messages, name, &platform().library_file(&name.replace('-', "_")))
}

/// Takes the path from cargo's messages: a file on disk could be left from a deleted example.
#[track_caller]
fn artifact(messages: &Result<String, String>, name: &str, file: &str) -> PathBuf {
    let messages = match messages {
        Ok(messages) => messages,
        Err(errors) => panic!("cargo could not build the agents:\n{errors}"),
    };
    let mut strings = messages.split('"').map(|string| PathBuf::from(string.replace(r"\\", r"\")));
    match strings.find(|path| path.is_absolute() && path.ends_with(file)) {
        Some(path) => path,
        None => panic!(
            "cargo built no {file}: list `{name}` as an example (for an agent, a cdylib) in Cargo.toml, and in JVMTI_AGENTS if that is set"
        ),
    }
}
