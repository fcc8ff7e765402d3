//! Where sources are read and products are written.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::{env, fs, process, thread};

/// The folder of this crate, which holds `topics/`, `java/` and `c/`.
pub fn tests_dir() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// The root of the workspace.
pub fn workspace_dir() -> &'static Path {
    tests_dir().parent().expect("this crate is a folder of the workspace")
}

/// The target directory that this executable was built in, however cargo was told about it.
pub fn target_dir() -> PathBuf {
    let executable = env::current_exe().expect("the path of this executable");
    let found = executable.ancestors().find(|dir| dir.join(".rustc_info.json").exists());
    found.map_or_else(|| workspace_dir().join("target"), Path::to_owned)
}

/// The part of the target directory that belongs to the harness.
pub(crate) fn products_dir() -> PathBuf {
    target_dir().join("jvmti-tests")
}

/// An empty directory under `target`. It is deleted on drop, unless the test is failing.
#[derive(Debug)]
pub struct Scratch(PathBuf);

impl Scratch {
    /// Creates the directory.
    pub fn new() -> Self {
        static NEXT: AtomicU32 = AtomicU32::new(0);
        let parent = products_dir().join("scratch");
        fs::create_dir_all(&parent).expect("a writable target directory");
        loop {
            // A failed run that had the same process id may have left this name behind.
            let path = parent.join(format!("{}-{}", process::id(), NEXT.fetch_add(1, Relaxed)));
            match fs::create_dir(&path) {
                Ok(()) => return Self(path),
                Err(_) if path.exists() => {}
                Err(error) => panic!("cannot create {}: {error}", path.display()),
            }
        }
    }

    /// The directory's absolute path.
    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Default for Scratch {
    fn default() -> Self {
        Self::new()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if !thread::panicking() {
            let _ = fs::remove_dir_all(&self.0);
        }
    }
}

/// The files directly inside `dir` that have this extension, sorted.
pub(crate) fn files_in(dir: &Path, extension: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(dir).unwrap_or_else(|error| panic!("cannot list {}: {error}", dir.display()));
    let mut files: Vec<_> = entries
        .map(|entry| entry.expect("a directory entry").path())
        .filter(|path| path.extension().is_some_and(|found| found == extension))
        .collect();
    files.sort();
    files
}
