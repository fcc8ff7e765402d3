//! Compiles the tests' Java programs.

use std::fs;
use std::path::{Path, PathBuf};

use crate::cache::cached;
use crate::helper::{COMPILERS, text};
use crate::jdk::jdk;
use crate::paths::{files_in, tests_dir};
use crate::process::TIME_LIMIT;

/// The last lets a program name `sun.misc.Unsafe`.
const FLAGS: &[&str] = &["-g", "-encoding", "UTF-8", "-Xlint:all", "-Werror", "-XDignore.symbol.file"];

/// These write a line in several pieces, and an agent's line can come between them.
const PIECEMEAL: &[&str] = &[".println(", "::println", ".printf("];

/// The compiled classes of a topic's `java` folder; `""` is the shared `tests/java`.
///
/// A folder's files are compiled together, in one run of javac. Those in its subfolder `sinceN`
/// join them on JDK N and later.
pub fn classes(folder: &str) -> PathBuf {
    let dir =
        if folder.is_empty() { tests_dir().to_owned() } else { tests_dir().join("topics").join(folder) }
            .join("java");
    let mut sources = files_in(&dir, "java");
    for version in 9..=jdk().version() {
        let newer = dir.join(format!("since{version}"));
        if newer.is_dir() {
            sources.extend(files_in(&newer, "java"));
        }
    }
    cached(&format!("java-{folder}"), FLAGS, &sources, |out| {
        sources.iter().for_each(|source| assert_whole_lines(source));
        let (out, sources) = (text(out), Vec::from_iter(sources.iter().map(|source| text(source))));
        COMPILERS.ask(&[&["javac"], FLAGS, &["-cp", out, "-d", out], &sources].concat(), TIME_LIMIT);
    })
}

fn assert_whole_lines(source: &Path) {
    let text = fs::read_to_string(source).expect("a source file in UTF-8");
    if let Some(call) = PIECEMEAL.iter().find(|call| text.contains(*call)) {
        panic!("{}: `{call}` can tear a line; use one `print` that ends in \\n", source.display());
    }
}
