//! The JDK that the user has chosen.

use std::env::{self, consts};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

/// The one in `JAVA_HOME`, or else the one on `PATH`.
pub fn find_java() -> Result<PathBuf> {
    let file = format!("java{}", consts::EXE_SUFFIX);
    if let Some(home) = env::var_os("JAVA_HOME").filter(|home| !home.is_empty()).map(PathBuf::from) {
        let java = home.join("bin").join(&file);
        ensure!(java.is_file(), "JAVA_HOME is {}, which has no bin/{file}", home.display());
        return Ok(java);
    }
    env::split_paths(&env::var_os("PATH").unwrap_or_default())
        .map(|dir| dir.join(&file))
        .find(|java| java.is_file())
        .context("cannot find Java: set JAVA_HOME, or put `java` on PATH")
}

/// The compiler of the JDK that `java` belongs to. JDK 8 has a second `java` in `jre/bin`.
pub fn find_javac(java: &Path) -> Option<PathBuf> {
    let (real, file) = (dunce::canonicalize(java).ok()?, format!("javac{}", consts::EXE_SUFFIX));
    let bin = real.parent()?;
    let outer = bin.ends_with("jre/bin").then(|| bin.join("../../bin"));
    [bin].into_iter().chain(outer.as_deref()).map(|dir| dir.join(&file)).find(|javac| javac.is_file())
}
