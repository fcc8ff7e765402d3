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
static REPLIES: Mutex<Replies> = Mutex::new(Replies { attach: None, missed: Text::EMPTY });

struct Replies {
    /// There is one during an attach.
    attach: Option<Text>,
    missed: Text,
}

struct Text {
    lines: String,
    is_cut: bool,
}

impl Text {
    const EMPTY: Self = Self { lines: String::new(), is_cut: false };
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
    if !text.is_cut {
        text.is_cut = text.lines.len() + lines.len() > limit;
        text.lines.push_str(if text.is_cut { CUT } else { lines });
    }
}

pub(crate) fn repeat_missed() {
    if let Replies { attach: Some(text), missed } = &mut *REPLIES.lock().ignore_poison() {
        text.lines.insert_str(0, &mem::replace(missed, Text::EMPTY).lines);
    }
}

pub(crate) fn begin_attach() {
    REPLIES.lock().ignore_poison().attach = Some(Text::EMPTY);
}

pub(crate) fn end_attach() -> String {
    REPLIES.lock().ignore_poison().attach.take().map(|text| text.lines).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_attach_has_its_own_replies_after_missed_ones_that_were_cut() {
        reply("missed");
        reply("x".repeat(MISSED_BYTES));
        reply("lost");
        begin_attach();
        repeat_missed();
        reply("own");
        let text = end_attach();
        assert!(
            text.contains(&format!("missed\n{CUT}")) && text.contains("own\n") && !text.contains("lost\n"),
            "{text}"
        );
    }
}
