//! What the agent has said, kept for whoever attaches.
#![forbid(unsafe_code)]

use std::fmt::Display;
use std::mem;
use std::sync::Mutex;

use jvmti_core::__private::IgnorePoison;

const ATTACH_BYTES: usize = 1 << 20;
const MISSED_BYTES: usize = 1 << 17;
const CUT: &str = "(more is in the JVM's standard error)\n";

/// Never held over a call to the JVM, so any event may take it.
static REPLIES: Mutex<Replies> = Mutex::new(Replies { attach: None, missed: String::new() });

struct Replies {
    /// There is one during an attach.
    attach: Option<String>,
    missed: String,
}

/// Sends a line, or several, to whoever is attaching: `jvmti` and `cargo jvmti attach` print it, and `jcmd` does not.
///
/// Between attaches it is kept for [`Reattach::repeat_missed_replies`](crate::events::Reattach::repeat_missed_replies).
/// An attach takes 1 MiB, and 128 KiB are kept. The framework's own messages go the same way.
pub fn reply(message: impl Display) {
    add(&format!("{message}\n"));
}

pub(crate) fn add(lines: &str) {
    let Replies { attach, missed } = &mut *REPLIES.lock().ignore_poison();
    let (text, limit) = attach.as_mut().map_or((missed, MISSED_BYTES), |text| (text, ATTACH_BYTES));
    if !text.ends_with(CUT) {
        text.push_str(if text.len() + lines.len() > limit { CUT } else { lines });
    }
}

pub(crate) fn repeat_missed() {
    if let Replies { attach: Some(text), missed } = &mut *REPLIES.lock().ignore_poison() {
        text.insert_str(0, &mem::take(missed));
    }
}

pub(crate) fn begin_attach() {
    REPLIES.lock().ignore_poison().attach = Some(String::new());
}

pub(crate) fn end_attach() -> String {
    REPLIES.lock().ignore_poison().attach.take().unwrap_or_default()
}
