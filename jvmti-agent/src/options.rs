//! An agent's options.

use crate::{Error, Result};

/// The options that an agent was given, such as `file=out.txt,verbose`.
#[derive(Debug)]
pub struct Options {
    text: String,
}

impl Options {
    pub(crate) fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let text = str::from_utf8(bytes).map_err(|_| {
            Error::msg(format_args!("the options `{}` are not valid UTF-8", bytes.escape_ascii()))
        })?;
        Ok(Self { text: text.to_owned() })
    }

    /// The whole text, as it was given.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// The value of `key=value`. For a bare `key`, it is empty.
    pub fn get(&self, key: &str) -> Option<&str> {
        let mut items = self.text.split(',').map(|item| item.split_once('=').unwrap_or((item, "")));
        items.find(|(name, _)| name.trim() == key).map(|(_, value)| value.trim())
    }
}
