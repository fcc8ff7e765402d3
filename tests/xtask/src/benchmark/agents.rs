//! Builds the agents in `tests/bench`, each as its author would: in a crate of its own, for release.

use std::env::{self, consts};
use std::path::{Path, PathBuf};
use std::process::Command;

use jvmti_tests::{target_dir, tests_dir};

/// The library of a package there.
pub(crate) fn built(package: &str) -> PathBuf {
    build_in(&target_dir().join("bench"), package)
}

pub(crate) fn build_in(target: &Path, package: &str) -> PathBuf {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| env!("CARGO").into()));
    cargo.current_dir(tests_dir().join("bench")).args([
        "build",
        "--quiet",
        "--release",
        "--package",
        package,
    ]);
    let status = cargo.arg("--target-dir").arg(target).status().expect("a cargo that runs");
    assert!(status.success(), "cargo could not build `{package}`");
    let name = package.replace('-', "_");
    target.join("release").join(format!("{}{name}{}", consts::DLL_PREFIX, consts::DLL_SUFFIX))
}
