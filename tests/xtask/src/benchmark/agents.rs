//! Builds the agents in `tests/bench`, each as its author would: in a crate of its own, for release.

use std::env::{self, consts};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use jvmti_tests::{jdk, run_tool, target_dir, tests_dir};

pub(crate) const BYTE_BUDDY: &str = "/usr/share/java/byte-buddy.jar";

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

/// The jar of a class in `tests/bench/byte-buddy`.
pub(crate) fn byte_buddy_agent(class: &str, dir: &Path) -> PathBuf {
    assert!(Path::new(BYTE_BUDDY).exists(), "{BYTE_BUDDY} is missing: install Debian's libbyte-buddy-java");
    let [classes, manifest, jar] = ["classes", "manifest", "agent.jar"].map(|name| dir.join(name));
    fs::create_dir(&classes).expect("a folder");
    fs::write(&manifest, format!("Premain-Class: {class}\n")).expect("a manifest");
    let source = tests_dir().join(format!("bench/byte-buddy/{class}.java"));
    run_tool(jdk().tool("javac").args(["-cp", BYTE_BUDDY, "-d"]).args([&classes, &source]));
    run_tool(jdk().tool("jar").arg("cfm").args([&jar, &manifest]).arg("-C").arg(&classes).arg("."));
    jar
}
