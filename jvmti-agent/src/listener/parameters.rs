//! What a handler says about its parameters after the event, and their check against its pattern.

use crate::syntax::pattern::parameters::{Misfit, misfit};

/// One of them.
#[derive(Clone, Copy, Debug)]
pub struct Parameter {
    /// Empty for a pattern such as `_`.
    pub(crate) name: &'static str,
    /// Its type, as it is written.
    rust: &'static str,
    pub(crate) descriptor: fn() -> String,
    /// The type as Java writes it. That of jni's own `bind_java_type!` is no constant.
    pub(crate) java: Option<&'static str>,
}

/// A message that a constant can put together. What has no room is left out.
pub(crate) struct Message([u8; 512], usize);

impl Parameter {
    /// For `#[jvmti_event]`.
    pub const fn new(
        name: &'static str,
        rust: &'static str,
        descriptor: fn() -> String,
        java: Option<&'static str>,
    ) -> Self {
        Self { name, rust, descriptor, java }
    }

    /// Why it cannot be the argument at `index` of the methods that `pattern` selects. `java` is its type, if known.
    pub(crate) const fn fault(&self, pattern: &str, index: usize, java: Option<&str>) -> Option<Message> {
        let listed: &[&str] = match misfit(pattern, index, java) {
            Some(Misfit::Listed(listed)) => &["the pattern has `", listed, "` there"],
            Some(Misfit::TooFew(list)) if list.is_empty() => &["the pattern has no parameters"],
            Some(Misfit::TooFew(list)) => &["the pattern's parameters end after `", list, "`"],
            None => return None,
        };
        let (name, message) = (if self.name.is_empty() { "_" } else { self.name }, Message([0; 512], 0));
        let message = message.and(&["`", name, ": ", self.rust, "` stands for "]);
        let message = if let Some(java) = java {
            message.and(&["Java's `", java, "`"])
        } else {
            message.and(&["an object"])
        };
        Some(message.and(&[", but "]).and(listed))
    }
}

impl Message {
    const fn and(mut self, mut parts: &[&str]) -> Self {
        while let [part, rest @ ..] = parts {
            if let Some((room, _)) = self.0.split_at_mut(self.1).1.split_at_mut_checked(part.len()) {
                room.copy_from_slice(part.as_bytes());
                self.1 += part.len();
            }
            parts = rest;
        }
        self
    }

    pub(crate) const fn as_str(&self) -> &str {
        if let Ok(text) = str::from_utf8(self.0.split_at(self.1).0) { text } else { "" }
    }
}
