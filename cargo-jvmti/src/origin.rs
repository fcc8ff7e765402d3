//! Where a new project gets `jvmti-agent`.
//!
//! A bare version would run the code of whoever owns that name in the registry. So it is written only if this command
//! came from there too.

use std::path::{Component, Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

const CHOOSE: &str = "pass `--path DIR` or `--git URL`";
const DEFAULT_REGISTRY: [&str; 2] =
    ["registry+https://github.com/rust-lang/crates.io-index", "sparse+https://index.crates.io/"];

/// The keys of the dependency, for a manifest in a new folder of the current one.
pub(crate) fn dependency(path: Option<&Path>, git: Option<&str>) -> Result<String> {
    match (path, git) {
        (Some(path), _) => given(path),
        (_, Some(url)) => Ok(format!("git = {}", quote(url))),
        _ => match recorded_source().filter(|source| !source.starts_with("path+")) {
            Some(source) => downloaded(&source),
            None => built_in(Path::new(env!("CARGO_MANIFEST_DIR"))),
        },
    }
}

fn given(path: &Path) -> Result<String> {
    let dir = find_framework(path);
    let dir = dir.with_context(|| format!("there is no jvmti-agent crate in {}", path.display()))?;
    if path.is_absolute() {
        return path_key(&dir);
    }
    let current = dunce::canonicalize(".").context("cannot find the current folder")?;
    path_key(&from_a_subfolder(&current, &dir))
}

/// The source that `cargo install` noted for this command, in the folder above `bin`.
fn recorded_source() -> Option<String> {
    let command = dunce::canonicalize(env::current_exe().ok()?).ok()?;
    let bin = command.parent().filter(|dir| dir.ends_with("bin"))?;
    let record: Value = serde_json::from_slice(&fs::read(bin.with_file_name(".crates2.json")).ok()?).ok()?;
    let start = concat!(env!("CARGO_PKG_NAME"), " ", env!("CARGO_PKG_VERSION"), " (");
    let mut packages = record["installs"].as_object()?.keys();
    packages.find_map(|package| Some(package.strip_prefix(start)?.strip_suffix(')')?.to_owned()))
}

/// `source` is a registry's, or has the form `git+URL?branch=NAME#REVISION`.
fn downloaded(source: &str) -> Result<String> {
    if DEFAULT_REGISTRY.contains(&source) {
        return Ok(format!("version = {}", quote(env!("CARGO_PKG_VERSION"))));
    }
    let Some((url, revision)) = source.strip_prefix("git+").and_then(|rest| rest.rsplit_once('#')) else {
        bail!("this command was installed from {source}, which a manifest cannot name: {CHOOSE}");
    };
    let url = url.split_once('?').map_or(url, |(url, _branch)| url);
    Ok(format!("git = {}, rev = {}", quote(url), quote(revision)))
}

/// `package` is the folder that this command was compiled from.
fn built_in(package: &Path) -> Result<String> {
    let checkout = package.parent().unwrap_or(package);
    // Cargo marks its downloads, and deletes them when they are old.
    ensure!(
        [package, checkout].iter().all(|dir| !dir.join(".cargo-ok").exists()),
        "cargo has no record of where this command was installed from: {CHOOSE}"
    );
    let dir = find_framework(checkout).with_context(|| {
        format!(
            "the checkout that this command was installed from, {}, is gone: {CHOOSE}",
            checkout.display()
        )
    })?;
    path_key(&dir)
}

/// The canonical folder of `jvmti-agent`, given that folder or the checkout.
fn find_framework(path: &Path) -> Option<PathBuf> {
    let is_framework = |dir: &Path| {
        let manifest = fs::read_to_string(dir.join("Cargo.toml")).unwrap_or_default();
        manifest.lines().any(|line| line == r#"name = "jvmti-agent""#)
    };
    let dir = [path.join("jvmti-agent"), path.to_owned()].into_iter().find(|dir| is_framework(dir))?;
    dunce::canonicalize(dir).ok()
}

/// The way to `target` from a folder in `parent`. Both are canonical. There is none to another drive.
fn from_a_subfolder(parent: &Path, target: &Path) -> PathBuf {
    let shared = parent.components().zip(target.components()).take_while(|(a, b)| a == b).count();
    if shared == 0 {
        return target.to_owned();
    }
    let up = (shared..=parent.components().count()).map(|_| Component::ParentDir);
    up.chain(target.components().skip(shared)).collect()
}

fn path_key(dir: &Path) -> Result<String> {
    let text =
        dir.to_str().with_context(|| format!("cargo needs a path in UTF-8, unlike {}", dir.display()))?;
    // With forward slashes, a relative path also works on the other platforms.
    let text = if dir.is_relative() { text.replace(std::path::MAIN_SEPARATOR, "/") } else { text.to_owned() };
    Ok(format!("path = {}", quote(&text)))
}

/// A TOML string, whose escapes include JSON's.
fn quote(text: &str) -> String {
    Value::from(text).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_checkout_that_is_gone_or_cargos_own_is_refused() {
        let checkout = tempfile::tempdir().unwrap();
        let refusal = || built_in(&checkout.path().join("cargo-jvmti")).unwrap_err().to_string();
        assert!(refusal().ends_with(&format!("{}, is gone: {CHOOSE}", checkout.path().display())));

        fs::create_dir(checkout.path().join("jvmti-agent")).unwrap();
        fs::write(checkout.path().join("jvmti-agent/Cargo.toml"), r#"name = "jvmti-agent""#).unwrap();
        fs::write(checkout.path().join(".cargo-ok"), "").unwrap();
        assert!(refusal().starts_with("cargo has no record"));
    }
}
