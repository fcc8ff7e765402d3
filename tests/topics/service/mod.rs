//! The tools in a service: sudden ends, files that others want too, schedules, sessions, and options as people type them.

mod commands;
mod endings;
mod files;
mod options;
mod schedule;

use std::fs;
use std::path::{Path, PathBuf};

use jvmti_tests::{Java, Running, Scratch, jdk};

use crate::alloc::readers::Bytes;
use crate::dialogue::{perform, ready};
use crate::trace::file::Trace;

const METHODS: &str = "methods=Depot.handle";

fn depot(tasks: &str) -> Java {
    let quick = ["-Xmx64m", "-XX:TieredStopAtLevel=1", "-Xshare:auto", "-XX:TLABSize=64k", "-XX:-ResizeTLAB"];
    Java::program("service/Depot").options(quick).args(tasks.split_whitespace())
}

fn attach(java: &Running, options: &str) -> bool {
    java.attach("jvmti_tools", options)
}

fn calls(trace: &Path) -> usize {
    Trace::read(trace).calls().len()
}

fn has(profile: &Path, method: &str) -> bool {
    Bytes::read(profile).of(method) > 0.0
}

fn can_sample() -> bool {
    jdk().version() >= 11
}

struct Folder(Scratch);

impl Folder {
    fn new() -> Self {
        Self(Scratch::new())
    }

    fn file(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Puts this folder in place of each `@`, and leaves out `alloc`, which comes last, where the JDK lacks it.
    fn options(&self, text: &str) -> String {
        let text = if can_sample() { text } else { text.split(",alloc=").next().unwrap() };
        text.replace('@', &format!("{}/", self.0.path().display())).replace("METHODS", METHODS)
    }

    fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(self.0.path()).unwrap();
        let mut names =
            Vec::from_iter(entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()));
        names.sort();
        names
    }
}
