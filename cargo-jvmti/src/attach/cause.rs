//! Reads the cause that `jvmti-agent` leaves in an agent property when an attach fails.

use std::time::{SystemTime, UNIX_EPOCH};

use super::process::Jvm;
use super::protocol::request;

/// The value is the time in microseconds since 1970, a space, and the message.
const PROPERTY: &str = "jvmti-agent.failure=";

/// The cause, unless it is from before `began` and so belongs to another attach.
pub(super) fn fetch(jvm: &Jvm, began: SystemTime) -> Option<String> {
    let properties = request(jvm, "agentProperties", [b""; 3]).ok()?.text;
    let (time, message) = properties.lines().find_map(|line| line.strip_prefix(PROPERTY))?.split_once(' ')?;
    let is_fresh = time.parse::<u128>().ok()? >= began.duration_since(UNIX_EPOCH).ok()?.as_micros();
    is_fresh.then(|| unescape(message))?
}

/// Undoes the escapes of Java's `Properties.store`.
fn unescape(text: &str) -> Option<String> {
    let (mut units, mut bytes) = (Vec::new(), text.bytes());
    while let Some(byte) = bytes.next() {
        units.push(match byte {
            b'\\' => match bytes.next()? {
                b'u' => {
                    let digits: String = bytes.by_ref().take(4).map(char::from).collect();
                    u16::from_str_radix(&digits, 16).ok()?
                }
                b't' => 0x09,
                b'n' => 0x0a,
                b'f' => 0x0c,
                b'r' => 0x0d,
                other => other.into(),
            },
            other => other.into(),
        });
    }
    Some(String::from_utf16_lossy(&units))
}
