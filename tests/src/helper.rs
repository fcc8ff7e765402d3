//! JVMs that stay to do the harness's work in Java. A cold one spends ten times as long on starting as on the work.

use std::path::Path;
use std::process::Command;
use std::sync::Mutex;
use std::time::Duration;

use crate::cache::cached;
use crate::jdk::jdk;
use crate::paths::tests_dir;
use crate::platform::platform;
use crate::process::{Running, run_tool, spawn_tool};

const OPTIONS: [&str; 3] = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmn16m"];

/// The idle ones. Each ends when this process does, which closes its input.
pub(crate) struct Helpers(Mutex<Vec<Running>>, fn() -> Command);

pub(crate) static COMPILERS: Helpers = Helpers(Mutex::new(Vec::new()), || jdk().native_tool("java"));

/// Only a JVM of Windows can attach to another.
pub(crate) static ATTACHERS: Helpers = Helpers(Mutex::new(Vec::new()), || {
    if platform().is_windows() { jdk().tool("java") } else { jdk().native_tool("java") }
});

impl Helpers {
    /// Gives the answer of `Helper.java`, or fails with its output. A request never waits for another.
    #[track_caller]
    pub(crate) fn ask(&self, words: &[&str], time_limit: Duration) -> String {
        assert!(!words.iter().any(|word| word.contains(['\n', '\r'])), "a line break in {words:?}");
        let idle = self.0.lock().expect("no panic under the lock").pop();
        let mut helper = idle.unwrap_or_else(|| start(self.1()));
        helper.renew_time_limit(time_limit);
        helper.send(&format!("{}\n{}", words.len(), words.join("\n")));
        let answer = helper.wait_for("answer: ").replace("answer: ", "");
        self.0.lock().expect("no panic under the lock").push(helper);
        answer
    }
}

pub(crate) fn text(path: &Path) -> &str {
    path.to_str().expect("a path in UTF-8")
}

fn start(mut java: Command) -> Running {
    let source = [tests_dir().join("src/Helper.java")];
    let classes = cached("helper", &[], &source, |out| {
        let mut javac = jdk().tool("javac");
        run_tool(javac.args(OPTIONS.map(|option| format!("-J{option}"))).arg("-d").arg(out).args(&source));
    });
    spawn_tool(java.args(OPTIONS).arg("-cp").arg(classes).arg("Helper"), 0)
}
