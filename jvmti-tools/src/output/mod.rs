//! Files and messages. No application thread waits for the disk here, except to finish a file at exit.

mod report;
mod sink;
mod stream;

use std::fmt::Display;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use jvmti_agent::{Error, Result};

pub(crate) use self::report::Report;
pub(crate) use self::stream::Stream;

/// The path that an option names, with `%p` as the process id. It is absolute, since messages name it.
pub(crate) fn path(option: &str, text: &str) -> Result<PathBuf> {
    if text.is_empty() {
        return Err(Error::msg(format!(
            "`{option}` needs a path, as in `{option}=FILE`; jcmd cuts options at `=` unless they are quoted twice: '\"{option}=FILE\"'"
        )));
    }
    Ok(std::path::absolute(text.replace("%p", &std::process::id().to_string()))?)
}

/// Prints one line, or several, to standard error. It cannot panic.
pub(crate) fn say(message: impl Display) {
    // There is nowhere to report that this failed.
    let _ = io::stderr().write_all(format!("[jvmti_tools] {message}\n").as_bytes());
}

pub(crate) fn cannot_write(path: &Path, error: &io::Error) -> Error {
    Error::msg(format!("cannot write {}: {error}", path.display()))
}
