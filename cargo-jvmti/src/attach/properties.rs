//! A JVM's agent properties, where `jvmti-agent` leaves what an attach itself cannot return.

use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::{Result, ensure};

use super::system::{Jvm, request};

/// They are in the format of Java's `Properties.store`.
#[derive(Default)]
pub(super) struct Properties(String);

impl Properties {
    pub(super) fn fetch(jvm: &Jvm) -> Result<Self> {
        let reply = request(jvm, "agentProperties", [b""; 3])?;
        ensure!(reply.is_ok, "the JVM does not list its agent properties: {}", reply.text.trim());
        Ok(Self(reply.text))
    }

    /// The text of a value that is the time in microseconds since 1970, a space, and a text. One from before `began`
    /// belongs to another attach.
    pub(super) fn since(&self, began: SystemTime, key: &str) -> Option<String> {
        let value = unescape(self.0.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix('='))?)?;
        let (time, text) = value.split_once(' ')?;
        let is_fresh = time.parse::<u128>().ok()? >= began.duration_since(UNIX_EPOCH).ok()?.as_micros();
        is_fresh.then(|| text.to_owned())
    }
}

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
