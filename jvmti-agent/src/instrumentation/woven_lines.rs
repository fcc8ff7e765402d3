//! The lines that have been given a probe.
#![forbid(unsafe_code)]

use super::EngineState;
use super::hooks::need::Shape;
use crate::env::thread_flags::ThreadFlag;
use crate::{Error, Jvmti, MethodName, Result};

/// A line of one method, which has or has had a probe for [`LineReached`](crate::events::LineReached).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct WovenLine {
    method: MethodName,
    source_file: Option<String>,
    line: u32,
}

impl WovenLine {
    /// The method.
    pub fn method(&self) -> &MethodName {
        &self.method
    }

    /// The name of the source file, without a folder, if the class has it.
    pub fn source_file(&self) -> Option<&str> {
        self.source_file.as_deref()
    }

    /// The line's number.
    pub fn line(&self) -> u32 {
        self.line
    }
}

impl Jvmti {
    /// Each line that this agent has woven, sorted by method: what coverage is a part of. The lines of classes that were
    /// unloaded may be left out.
    ///
    /// It is an error in a restricted event.
    pub fn woven_lines(&self) -> Result<Vec<WovenLine>> {
        if ThreadFlag::Restricted.is_current() {
            return Err(Error::msg("the woven lines cannot be listed during this event or in a heap walk"));
        }
        let Ok(EngineState { engine, .. }) = self.local_storage() else { return Ok(Vec::new()) };
        let lines = engine.backend().sites.all().filter_map(|site| {
            let Shape::Line(line) = &site.shape else { return None };
            let source_file = site.class.source_file.clone().filter(|file| !file.is_empty());
            Some(WovenLine { method: site.method.clone(), source_file, line: line.number.into() })
        });
        fn key(WovenLine { method, line, .. }: &WovenLine) -> ([&str; 3], u32) {
            ([method.class(), method.name(), method.descriptor()], *line)
        }
        let mut lines = Vec::from_iter(lines);
        lines.sort_unstable_by(|one, other| key(one).cmp(&key(other)));
        lines.dedup();
        Ok(lines)
    }
}
