//! `cargo dist`: an archive with `jvmti`, the tools' library and the licences of all that is in them.

mod glibc;
mod licences;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use cargo_metadata::{Artifact, Message};
use jvmti_tests::{target_dir, workspace_dir};

const USAGE: &str = "usage: cargo dist [--target TARGET] [--config CARGO_CONFIG]";
/// The first is the default.
const TARGETS: [&str; 3] =
    ["x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu", "x86_64-pc-windows-msvc"];

fn main() -> Result<()> {
    let (mut target, mut cargo, mut args) = (TARGETS[0].to_owned(), cargo(), env::args().skip(1));
    cargo.args(["build", "--release", "--locked", "--message-format=json-render-diagnostics"]);
    while let Some(option) = args.next() {
        match (option.as_str(), args.next()) {
            ("--target", Some(value)) => target = value,
            ("--config", Some(value)) => _ = cargo.args([option, value]),
            _ => bail!("{USAGE}\nThe targets are {}.", TARGETS.join(", ")),
        }
    }
    ensure!(
        TARGETS.contains(&&*target),
        "there is no archive for `{target}`; the targets are {}",
        TARGETS.join(", ")
    );
    let (work, is_linux) = (target_dir().join("dist-build"), target.contains("linux"));
    let name = format!("jvmti-{}-{target}", env!("CARGO_PKG_VERSION"));
    let (folder, archive) = (work.join(&name), target_dir().join(format!("dist/{name}.tar.gz")));
    // A failure must not leave an older archive to be taken for its result.
    let _ = (fs::remove_file(&archive), fs::remove_dir_all(&folder));
    fs::create_dir_all(&folder)?;
    fs::create_dir_all(target_dir().join("dist"))?;

    if is_linux {
        let compiler = glibc::compiler(&target, &work)?;
        cargo
            .arg("--config")
            .arg(format!("target.{target}.linker={compiler:?}"))
            .env(format!("CC_{target}"), compiler);
    }
    let artifacts = build(&mut cargo, &target, &work)?;
    for file in if is_linux { ["jvmti", "libjvmti_tools.so"] } else { ["jvmti.exe", "jvmti_tools.dll"] } {
        let built = work.join(&target).join("release").join(file);
        if is_linux {
            glibc::check(&built)?;
        }
        copy(&built, &folder.join(file))?;
    }
    licences::collect(&artifacts, &target, &folder)?;
    copy(&workspace_dir().join("tests/xtask/src/dist/README.txt"), &folder.join("README.txt"))?;

    let mut tar = Command::new("tar");
    // Unpacked by root, the files would else belong to whoever has the builder's id.
    tar.args(
        cfg!(target_os = "linux")
            .then_some(["--owner=0", "--group=0", "--mode=u+w,go=rX"])
            .into_iter()
            .flatten(),
    );
    run(tar.arg("-czf").arg(&archive).arg("-C").arg(&work).arg(name))?;
    println!("{}", archive.display());
    Ok(())
}

fn cargo() -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    // Cargo has set these for this program. A build script that watches one would run again under another caller.
    for (name, _) in env::vars_os() {
        if name
            .to_str()
            .is_some_and(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_"))
        {
            cargo.env_remove(name);
        }
    }
    cargo
}

/// Gives what was compiled for the target, and so not the macros and build scripts.
fn build(cargo: &mut Command, target: &str, work: &Path) -> Result<Vec<Artifact>> {
    cargo.args([
        "-p",
        "cargo-jvmti",
        "--bin",
        "jvmti",
        "-p",
        "jvmti-tools-agent",
        "--lib",
        "--target",
        target,
    ]);
    cargo.arg("--manifest-path").arg(workspace_dir().join("Cargo.toml"));
    cargo.env("CARGO_TARGET_DIR", work).env("CARGO_BUILD_BUILD_DIR", work);
    // The library lies beside the command.
    let messages = run(cargo.env("JVMTI_EMBED_TOOLS", "false"))?;
    let artifacts = Message::parse_stream(messages.as_bytes()).filter_map(|message| match message {
        Ok(Message::CompilerArtifact(artifact)) => Some(artifact),
        _ => None,
    });
    let products: PathBuf = work.join(target);
    Ok(artifacts
        .filter(|artifact| artifact.filenames.iter().any(|file| file.starts_with(&products)))
        .collect())
}

/// Gives the standard output.
fn run(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output =
        command.stderr(Stdio::inherit()).output().with_context(|| format!("cannot start {program}"))?;
    ensure!(output.status.success(), "{program} has failed");
    Ok(String::from_utf8(output.stdout)?)
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    to.parent().map(fs::create_dir_all).transpose()?;
    fs::copy(from, to).map(drop).with_context(|| format!("cannot copy {}", from.display()))
}
