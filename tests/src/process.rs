//! A child process with a time limit, and the verdict on how it ended.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use crate::output::Output;
use crate::paths::{Scratch, files_in};
use crate::platform::platform;

/// Only there to end a hang, so it is far above what a loaded machine needs.
pub(crate) const TIME_LIMIT: Duration = Duration::from_secs(180);

/// JDK 8's own launcher earns this once for each argument of `main`, before `main` runs.
const LAUNCHER_WARNING: &str = "WARNING in native method: JNI call made without checking exceptions \
                                when required to from CallStaticObjectMethod";

/// Runs a compiler, `jcmd` or the like under the time limit, and asserts that it exits with 0.
#[track_caller]
pub fn run_tool(command: &mut Command) -> Output {
    Running::start(command, TIME_LIMIT, Some(0)).finish()
}

/// As [`run_tool`], and asserts that it exits with 1.
#[track_caller]
pub fn run_failing_tool(command: &mut Command) -> Output {
    Running::start(command, TIME_LIMIT, Some(1)).finish()
}

/// Starts a tool under the time limit. [`Running::finish`] asserts that it exits with `exit_code`.
#[track_caller]
pub fn spawn_tool(command: &mut Command, exit_code: i32) -> Running {
    Running::start(command, TIME_LIMIT, Some(exit_code))
}

enum Line {
    Stdout(String),
    Stderr(String),
}

/// What becomes of the warning about too many local references, and of the stack trace after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum LocalRefWarnings {
    Refused,
    Excused,
    WithinTrace,
}

impl LocalRefWarnings {
    fn excuses(&mut self, line: &str) -> bool {
        if *self == Self::Refused {
            return false;
        }
        let is_part = line.starts_with("WARNING: JNI local refs")
            || (*self == Self::WithinTrace && line.starts_with('\t'));
        *self = if is_part { Self::WithinTrace } else { Self::Excused };
        is_part
    }
}

/// A process that is still running. Dropping it kills the process.
#[derive(Debug)]
pub struct Running {
    child: Child,
    pid: u32,
    command: String,
    deadline: Instant,
    /// How a line of progress starts, and the time that each gives the process.
    progress: Option<(&'static str, Duration)>,
    exit_code: Option<i32>,
    lines: Receiver<Line>,
    launcher_warnings: usize,
    local_refs: LocalRefWarnings,
    stdout: String,
    stderr: String,
    dir: Scratch,
}

impl Running {
    #[track_caller]
    pub(crate) fn start(command: &mut Command, limit: Duration, exit_code: Option<i32>) -> Self {
        // A JVM writes its crash report to its working directory.
        let dir = Scratch::new();
        if command.get_current_dir().is_none() {
            command.current_dir(dir.path());
        }
        let mut child =
            match command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn() {
                Ok(child) => child,
                Err(error) => panic!("cannot start {command:?}: {error}"),
            };
        let (sender, lines) = mpsc::channel();
        forward(child.stdout.take().expect("a pipe"), Line::Stdout, sender.clone());
        forward(child.stderr.take().expect("a pipe"), Line::Stderr, sender);
        let words = [command.get_program()].into_iter().chain(command.get_args());
        Self {
            pid: child.id(),
            child,
            command: words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" "),
            deadline: Instant::now() + platform().stretch(limit),
            progress: None,
            exit_code,
            lines,
            launcher_warnings: 0,
            local_refs: LocalRefWarnings::Refused,
            stdout: String::new(),
            stderr: String::new(),
            dir,
        }
    }

    /// Takes the process id from the first line, which `wine_launcher.c` prints.
    #[track_caller]
    pub(crate) fn reading_pid(mut self) -> Self {
        self.pid = self.read_line().parse().unwrap_or_else(|_| self.fail("expected a process id"));
        self.stdout.clear();
        self
    }

    /// Leaves that many of the launcher's warnings out of the output.
    pub(crate) fn excusing_launcher_warnings(mut self, count: usize) -> Self {
        self.launcher_warnings = count;
        self
    }

    pub(crate) fn excusing_local_ref_warnings(mut self, is_excused: bool) -> Self {
        self.local_refs = if is_excused { LocalRefWarnings::Excused } else { LocalRefWarnings::Refused };
        self
    }

    /// Gives the process `limit` again at each line of standard output that starts with `text`.
    pub(crate) fn renewing_time_limit_at(mut self, text: &'static str, limit: Duration) -> Self {
        self.progress = Some((text, limit));
        self
    }

    /// The process id, as the process itself knows it.
    pub fn pid(&self) -> u32 {
        self.pid
    }

    /// Gives the process `limit` from now on.
    pub fn renew_time_limit(&mut self, limit: Duration) {
        self.deadline = Instant::now() + platform().stretch(limit);
    }

    /// Writes a line to standard input.
    #[track_caller]
    pub fn send(&mut self, line: &str) {
        let stdin = self.child.stdin.as_mut().expect("stdin is open until the process is finished");
        if let Err(error) = writeln!(stdin, "{line}") {
            self.fail(&format!("cannot send `{line}`: {error}"));
        }
    }

    /// The next line of standard output.
    #[track_caller]
    pub fn read_line(&mut self) -> String {
        self.wait_for("")
    }

    /// Reads standard output up to the next line that contains `text`, and returns that line.
    #[track_caller]
    pub fn wait_for(&mut self, text: &str) -> String {
        self.wait_for_line(text, false)
    }

    /// As `wait_for`, on standard error.
    #[track_caller]
    pub fn wait_for_error(&mut self, text: &str) -> String {
        self.wait_for_line(text, true)
    }

    #[track_caller]
    fn wait_for_line(&mut self, text: &str, is_error: bool) -> String {
        loop {
            match self.receive(self.deadline).map(|line| (line, is_error)) {
                Ok((Line::Stdout(line), false) | (Line::Stderr(line), true)) if line.contains(text) => {
                    return line.trim_end_matches(['\r', '\n']).to_owned();
                }
                Ok(_) => {}
                Err(RecvTimeoutError::Timeout) => {
                    self.fail(&format!("the time limit passed before `{text}`"))
                }
                Err(RecvTimeoutError::Disconnected) => {
                    self.fail(&format!("the process ended before `{text}`"))
                }
            }
        }
    }

    /// Closes standard input, waits for the end, and returns all the output, read or not.
    ///
    /// Fails on the time limit, a crash, a JNI warning or an unexpected exit code.
    #[track_caller]
    pub fn finish(mut self) -> Output {
        drop(self.child.stdin.take());
        while self.receive(self.deadline).is_ok() {}
        while self.child.try_wait().expect("the child's status").is_none() {
            if Instant::now() >= self.deadline {
                self.fail("the time limit passed");
            }
            thread::sleep(Duration::from_millis(1));
        }

        let output = self.stop();
        let logs = files_in(self.dir.path(), "log");
        if let Some(report) = logs.iter().find(|log| log.file_name().is_some_and(is_crash_report)) {
            let text = fs::read(report).unwrap_or_default();
            let text = String::from_utf8_lossy(&text);
            let head = text.lines().take(60).collect::<Vec<_>>().join("\n");
            panic!("the JVM crashed\n{output}--- {}\n{head}", report.display());
        }
        if let Some(complaint) = output.complaint() {
            panic!("the JVM complained: {complaint}\n{output}");
        }
        match (output.status.code(), self.exit_code) {
            (None, _) => panic!("a signal ended the process\n{output}"),
            (Some(found), Some(expected)) if found != expected => {
                panic!("expected exit code {expected}\n{output}")
            }
            _ => output,
        }
    }

    fn receive(&mut self, deadline: Instant) -> Result<Line, RecvTimeoutError> {
        // Checked first, or a child that never stops printing would never time out.
        let left = deadline.checked_duration_since(Instant::now()).ok_or(RecvTimeoutError::Timeout)?;
        let line = self.lines.recv_timeout(left)?;
        if let (Line::Stdout(text), Some((start, limit))) = (&line, self.progress)
            && text.starts_with(start)
        {
            self.renew_time_limit(limit);
        }
        match &line {
            Line::Stdout(text) | Line::Stderr(text)
                if self.launcher_warnings > 0 && text.trim_end() == LAUNCHER_WARNING =>
            {
                self.launcher_warnings -= 1;
                return self.receive(deadline);
            }
            Line::Stdout(text) if self.local_refs.excuses(text) => {}
            Line::Stdout(text) => self.stdout.push_str(text),
            Line::Stderr(text) => self.stderr.push_str(text),
        }
        Ok(line)
    }

    fn stop(&mut self) -> Output {
        let _ = self.child.kill();
        let status = self.child.wait().expect("the child's status");
        // A process that the child started may keep the pipes open.
        let grace = Instant::now() + Duration::from_secs(10);
        while self.receive(grace).is_ok() {}
        Output {
            stdout: std::mem::take(&mut self.stdout),
            stderr: std::mem::take(&mut self.stderr),
            status,
            command: self.command.clone(),
        }
    }

    /// Kills the process, and fails with its output.
    #[track_caller]
    pub fn fail(&mut self, cause: &str) -> ! {
        panic!("{cause}\n{}", self.stop())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn is_crash_report(name: &std::ffi::OsStr) -> bool {
    name.to_string_lossy().starts_with("hs_err")
}

fn forward(pipe: impl Read + Send + 'static, wrap: fn(String) -> Line, sender: Sender<Line>) {
    thread::spawn(move || {
        let (mut pipe, mut line) = (BufReader::new(pipe), Vec::new());
        while pipe.read_until(b'\n', &mut line).is_ok_and(|length| length > 0) {
            if platform().is_windows() && line.ends_with(b"\r\n") {
                line.remove(line.len() - 2);
            }
            if sender.send(wrap(String::from_utf8_lossy(&line).into_owned())).is_err() {
                break;
            }
            line.clear();
        }
    });
}

/// Waits a minute for something that no line of output tells of.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed().as_secs() < 60, "it never came about: {what}");
        thread::sleep(Duration::from_millis(20));
    }
}
