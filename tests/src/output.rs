//! What a finished process left behind.

use std::fmt;
use std::process::ExitStatus;

/// What `-Xcheck:jni` and the crash handler print.
const COMPLAINTS: &[&str] = &[
    "WARNING in native method",
    "WARNING: JNI",
    "FATAL ERROR in native method",
    "Warning: Calling other JNI functions",
    "handler modified!",
    "handler expected:",
    "A fatal error has been detected",
];

/// A sampler's guard stands in front of these two handlers.
const GUARDED: [&str; 2] = ["Warning: SIGSEGV handler ", "Warning: SIGBUS handler "];

/// The lines shown from each end of a long stream.
const EXCERPT: usize = 100;

/// The output of a process that has ended. `Display` shows all of it, for failure messages.
#[derive(Clone, Debug)]
pub struct Output {
    /// Standard output, with invalid UTF-8 replaced.
    pub stdout: String,
    /// Standard error, with invalid UTF-8 replaced.
    pub stderr: String,
    /// How the process ended.
    pub status: ExitStatus,
    pub(crate) command: String,
}

impl Output {
    /// The lines of standard output, and then those of standard error.
    pub fn lines(&self) -> impl Iterator<Item = &str> {
        self.stdout.lines().chain(self.stderr.lines())
    }

    /// The rest of each line that starts with `prefix`.
    pub fn after(&self, prefix: &str) -> Vec<&str> {
        self.lines().filter_map(|line| line.strip_prefix(prefix)).collect()
    }

    /// How many lines contain `text`.
    pub fn count(&self, text: &str) -> usize {
        self.lines().filter(|line| line.contains(text)).count()
    }

    /// The number `N` in the last word of the form `key=N`.
    #[track_caller]
    pub fn number(&self, key: &str) -> u64 {
        let words = self.lines().flat_map(str::split_whitespace);
        match words.filter_map(|word| word.strip_prefix(key)?.strip_prefix('=')?.parse().ok()).last() {
            Some(number) => number,
            None => panic!("expected `{key}=` and a number\n{self}"),
        }
    }

    /// Asserts that one of the two streams contains `text`.
    #[track_caller]
    pub fn assert_contains(&self, text: &str) -> &Self {
        assert!(self.contains(text), "expected `{text}`\n{self}");
        self
    }

    /// Asserts that neither stream contains `text`.
    #[track_caller]
    pub fn assert_lacks(&self, text: &str) -> &Self {
        assert!(!self.contains(text), "did not expect `{text}`\n{self}");
        self
    }

    /// Asserts that one of the two streams has exactly this line.
    #[track_caller]
    pub fn assert_line(&self, line: &str) -> &Self {
        assert!(self.lines().any(|found| found == line), "expected the line `{line}`\n{self}");
        self
    }

    fn contains(&self, text: &str) -> bool {
        self.stdout.contains(text) || self.stderr.contains(text)
    }

    /// The first line in which the JVM reports a misuse of JNI or a crash.
    pub(crate) fn complaint(&self) -> Option<&str> {
        self.lines()
            .filter(|line| !GUARDED.iter().any(|excused| line.contains(excused)))
            .find(|line| COMPLAINTS.iter().any(|complaint| line.contains(complaint)))
    }
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "--- {}\n--- {}", self.command, self.status)?;
        for (name, text) in [("stdout", &self.stdout), ("stderr", &self.stderr)] {
            writeln!(f, "--- {name}")?;
            let total = text.lines().count();
            for (index, line) in text.lines().enumerate() {
                if index < EXCERPT || index + EXCERPT >= total {
                    writeln!(f, "{line}")?;
                } else if index == EXCERPT {
                    writeln!(f, "[{} lines left out]", total - 2 * EXCERPT)?;
                }
            }
        }
        Ok(())
    }
}
