//! Compiler output, kept between test runs.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use crate::jdk::jdk;
use crate::paths::{Scratch, products_dir};

/// The folder that `build` fills for this JDK, these flags and the contents of these sources.
pub(crate) fn cached(label: &str, flags: &[&str], sources: &[PathBuf], build: impl FnOnce(&Path)) -> PathBuf {
    let mut hasher = DefaultHasher::new();
    (jdk(), flags).hash(&mut hasher);
    for source in sources {
        let text =
            fs::read(source).unwrap_or_else(|error| panic!("cannot read {}: {error}", source.display()));
        (source, text).hash(&mut hasher);
    }
    let parent = products_dir().join(format!("jdk{}", jdk().version()));
    let name = format!("{}-{:016x}", label.replace('/', "-"), hasher.finish());
    let finished = parent.join(&name);

    // The lock makes other threads and processes wait for the result instead of compiling it too.
    fs::create_dir_all(&parent).expect("a writable target directory");
    let lock = File::create(parent.join(name + ".lock")).expect("a lock file");
    lock.lock().expect("a file system with locks");
    if !finished.exists() {
        // The rename keeps an interrupted build from passing for a finished one.
        let partial = Scratch::new();
        build(partial.path());
        fs::rename(partial.path(), &finished).expect("a rename within the target directory");
    }
    finished
}
