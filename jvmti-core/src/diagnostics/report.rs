//! Messages to the person who runs the JVM.

use std::cell::Cell;
use std::fmt;
use std::fs::File;
use std::io::Write;
use std::mem::ManuallyDrop;
use std::sync::{Mutex, OnceLock};

use crate::types::poison::IgnorePoison;

static AGENT_NAME: OnceLock<&'static str> = OnceLock::new();

/// Where a test collects its agents' messages.
pub type Sink = &'static Mutex<Vec<String>>;

thread_local! {
    static SINK: Cell<Option<Sink>> = const { Cell::new(None) };
}

/// Where this thread's messages go, if not to standard error.
pub fn sink() -> Option<Sink> {
    SINK.get()
}

/// Runs `f` with this thread's messages going to `sink`.
pub fn with_sink<T>(sink: Option<Sink>, f: impl FnOnce() -> T) -> T {
    struct Restore(Option<Sink>);

    impl Drop for Restore {
        fn drop(&mut self) {
            SINK.set(self.0);
        }
    }

    let _restore = Restore(SINK.replace(sink));
    f()
}

/// Names the agent in every later line.
pub fn set_agent_name(name: &'static str) {
    AGENT_NAME.get_or_init(|| name);
}

/// Takes a message, and whether it tells of a failure. Says whether it has found a place for it.
pub type Logger = fn(&str, bool) -> bool;

static LOGGER: OnceLock<Logger> = OnceLock::new();

/// Offers every later message to `logger` first.
pub fn set_logger(logger: Logger) {
    LOGGER.get_or_init(|| logger);
}

static COPY: OnceLock<fn(&str)> = OnceLock::new();

/// Also gives `copy` every later message, as a line with its end.
pub fn copy_to(copy: fn(&str)) {
    COPY.get_or_init(|| copy);
}

/// Tells of something that the agent's user should know. It cannot panic, and any event may call it.
#[cold]
pub fn report(message: fmt::Arguments<'_>) {
    offer(message, false);
}

/// As [`report`], for an error or a panic.
#[cold]
pub fn report_failure(message: fmt::Arguments<'_>) {
    offer(message, true);
}

/// As [`report_failure`], for one that is on standard error already.
#[cold]
pub fn log_failure(message: fmt::Arguments<'_>) {
    log(message, true);
}

fn offer(message: fmt::Arguments<'_>, is_failure: bool) {
    if let Some(copy) = COPY.get() {
        copy(&line(&message.to_string()));
    }
    if !log(message, is_failure) {
        report_to_stderr(message);
    }
}

fn log(message: fmt::Arguments<'_>, is_failure: bool) -> bool {
    LOGGER.get().is_some_and(|logger| logger(&escaped(&message.to_string()), is_failure))
}

/// Messages carry Java names, which may hold any character.
fn escaped(message: &str) -> String {
    let mut line = String::new();
    for c in message.chars() {
        if c.is_control() { line.extend(c.escape_default()) } else { line.push(c) }
    }
    line
}

/// Writes one line to standard error. In a JVM it takes no lock.
#[cold]
pub fn report_to_stderr(message: fmt::Arguments<'_>) {
    let message = message.to_string();
    if let Some(sink) = sink() {
        return sink.lock().ignore_poison().push(message);
    }
    // There is nowhere to report that reporting failed.
    let _ = unlocked_stderr().write_all(line(&message).as_bytes());
}

fn line(message: &str) -> String {
    format!("[{}] {}\n", AGENT_NAME.get().unwrap_or(&"agent"), escaped(message))
}

/// `io::Stderr` has a lock, which a thread that the collector has stopped may hold.
fn unlocked_stderr() -> ManuallyDrop<File> {
    #[cfg(unix)]
    // SAFETY: the descriptor is only written to, and never closed.
    let file = unsafe { std::os::fd::FromRawFd::from_raw_fd(2) };
    #[cfg(windows)]
    // SAFETY: the handle is only written to, and never closed.
    let file = unsafe {
        use std::os::windows::io::{AsRawHandle, FromRawHandle};
        File::from_raw_handle(std::io::stderr().as_raw_handle())
    };
    ManuallyDrop::new(file)
}
