//! Builds for an old glibc, and checks that a binary needs no newer one.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::run;

/// That of RHEL 7, and the oldest that Rust's library supports.
const VERSION: &str = "2.17";

/// Installs conda-forge's headers and libraries of that glibc in `work`, and gives a C compiler and linker that use them.
pub(super) fn compiler(target: &str, work: &Path) -> Result<PathBuf> {
    ensure!(cfg!(target_os = "linux"), "an archive for Linux is built on Linux");
    let cpu = target.split('-').next().unwrap_or(target);
    let folder = work.join(format!("glibc-{VERSION}-{cpu}"));
    let script = folder.join("cc");
    if !script.exists() {
        let package = format!("sysroot_linux-{}={VERSION}", if cpu == "x86_64" { "64" } else { cpu });
        let _ = fs::remove_dir_all(&folder);
        let mut install = Command::new("micromamba");
        install.args(["create", "-q", "-y", "--no-deps", "-c", "conda-forge", &package, "-p"]).arg(&folder);
        run(&mut install).with_context(|| format!("cannot install {package} with micromamba"))?;
    }
    // A cross compiler looks in its own folders before the sysroot's. Without `-z defs`, a library that calls a newer
    // function would link, and fail in the JVM. The compiler's libgcc_s needs a newer glibc, but a server has its own.
    let text = format!(
        r#"#!/bin/sh
root=$(dirname "$0")/{cpu}-conda-linux-gnu/sysroot
exec {cpu}-linux-gnu-gcc --sysroot="$root" -isystem "$root/usr/include" \
    -B"$root/usr/lib64" -L"$root/usr/lib64" -L"$root/lib64" -Wl,-z,defs,--allow-shlib-undefined "$@"
"#
    );
    fs::write(&script, text)?;
    #[cfg(unix)]
    fs::set_permissions(&script, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    Ok(script)
}

pub(super) fn check(binary: &Path) -> Result<()> {
    let listing = run(Command::new("readelf").args(["--wide", "--version-info", "--dyn-syms"]).arg(binary))?;
    let words = listing.split_whitespace().filter(|word| word.contains("GLIBC_"));
    let (mut old, mut new) = (Vec::new(), Vec::new());
    for word in words {
        if is_old(word) { &mut old } else { &mut new }.push(word);
    }
    new.sort_unstable();
    new.dedup();
    ensure!(new.is_empty(), "{} needs more than glibc {VERSION}: {}", binary.display(), new.join(", "));
    ensure!(!old.is_empty(), "readelf shows no glibc version in {}", binary.display());
    Ok(())
}

/// A version that is no number, such as `GLIBC_ABI_DT_RELR`, is not.
fn is_old(word: &str) -> bool {
    let numbers =
        |version: &str| version.split('.').map(|part| part.parse().ok()).collect::<Option<Vec<u32>>>();
    let version = word.rsplit("GLIBC_").next().and_then(|rest| rest.split(')').next());
    version.and_then(numbers).is_some_and(|version| Some(version) <= numbers(VERSION))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_compare_as_numbers() {
        let words =
            ["read@GLIBC_2.2.5", "(GLIBC_2.9)", "GLIBC_2.17", "gettid@GLIBC_2.30", "GLIBC_ABI_DT_RELR"];
        assert_eq!(words.map(is_old), [true, true, true, false, false]);
    }

    #[test]
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    fn a_program_that_was_linked_as_usual_is_refused() {
        let refusal = check(&std::env::current_exe().unwrap()).unwrap_err().to_string();
        assert!(
            refusal.contains("needs more than glibc 2.17: ") && refusal.contains("@GLIBC_2."),
            "{refusal}"
        );
    }
}
