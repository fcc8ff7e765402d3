//! What the tools say to their operator.

use std::cell::Cell;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, Write};
use std::mem::ManuallyDrop;
use std::path::Path;

use jvmti_agent::Result;

thread_local! {
    /// What this thread has said in `copy_to`. Registering a destructor could wait for `dlopen`, which no event may.
    static COPY: Cell<Option<ManuallyDrop<String>>> = const { Cell::new(None) };
}

/// Prints one line, or several, to standard error and for whoever attaches. It cannot panic.
pub(crate) fn say(message: impl Display) {
    let mut line = format!("[jvmti_tools] {message}");
    jvmti_agent::reply(&line);
    line.push('\n');
    if let Some(mut copy) = COPY.take() {
        copy.push_str(&line);
        COPY.set(Some(copy));
    }
    // There is nowhere to report that this failed.
    let _ = io::stderr().write_all(line.as_bytes());
}

/// Appends to `path` what `step` says, and its error.
pub(crate) fn copy_to(path: &Path, step: impl FnOnce() -> Result<()>) -> Result<()> {
    COPY.set(Some(ManuallyDrop::default()));
    let result = step();
    let mut said = COPY.take().map(ManuallyDrop::into_inner).unwrap_or_default();
    said.extend(result.as_ref().err().map(|error| format!("{error}\n")));
    // All of it is on standard error too.
    let _ = File::options()
        .append(true)
        .create(true)
        .open(path)
        .and_then(|mut file| file.write_all(said.as_bytes()));
    result
}
