//! Catches a panic, and words it.

use std::any::Any;
use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::panic::{self, AssertUnwindSafe, PanicHookInfo};

use super::report::report_failure;
use crate::{Error, Result};

thread_local! {
    /// Where this thread last panicked. A thread-local of ours has no destructor.
    static PLACE: ManuallyDrop<Cell<Option<String>>> = const { ManuallyDrop::new(Cell::new(None)) };
    static IS_CATCHING: Cell<bool> = const { Cell::new(false) };
}

/// Whether this thread is in [`catch`]. It may not look like one of the JVM's.
pub fn is_catching() -> bool {
    IS_CATCHING.get()
}

/// Keeps the place of this thread's panic for [`describe`].
pub fn note_panic(info: &PanicHookInfo<'_>) {
    PLACE.with(|place| place.set(info.location().map(ToString::to_string)));
}

/// Words a caught panic as `panicked at src/lib.rs:7:5: message`.
pub fn describe(payload: Box<dyn Any + Send>) -> String {
    let message = match payload.downcast::<String>() {
        Ok(message) => *message,
        Err(other) => match other.downcast::<&str>() {
            Ok(message) => (*message).to_owned(),
            Err(other) => {
                // Its destructor could panic again.
                std::mem::forget(other);
                "a value that is not a message".to_owned()
            }
        },
    };
    match PLACE.with(|place| place.take()) {
        Some(place) => format!("panicked at {place}: {message}"),
        None => format!("panicked: {message}"),
    }
}

/// Runs `f`, which drops values of the agent's, and reports its panic as that of `what`.
pub fn catch_drop(what: &str, f: impl FnOnce()) {
    let dropped = catch(what, || {
        f();
        Ok(())
    });
    if let Err(error) = dropped {
        report_failure(format_args!("{error}"));
    }
}

/// Runs `f`, and makes its panic an error that blames `what`.
pub fn catch<T>(what: &str, f: impl FnOnce() -> Result<T>) -> Result<T> {
    let was_catching = IS_CATCHING.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(f)).unwrap_or_else(|payload| Err(blame(what, payload)));
    IS_CATCHING.set(was_catching);
    result
}

#[cold]
#[inline(never)]
fn blame(what: &str, payload: Box<dyn Any + Send>) -> Error {
    Error::msg(format_args!("{what} {}", describe(payload)))
}
