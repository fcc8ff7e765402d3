//! The source line of each range of a method's code.

use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use jvmti_agent::prelude::*;
use jvmti_agent::{Frame, LineStart};

use crate::tools::perf::names;
use crate::tools::perf::ranges::tile;

#[derive(Clone, PartialEq)]
pub(super) struct Line {
    /// With its package's folders, as in `java/util/ArrayList.java`.
    pub(super) file: Rc<str>,
    pub(super) number: u32,
}

/// Inlined code has the line of its innermost frame that has one. Other code has the method's first line.
pub(super) fn of(event: &CompiledMethodLoad, code: Range<usize>) -> Vec<(Range<usize>, Line)> {
    let mut sources = HashMap::new();
    let mut line = |frame: Frame| {
        let source =
            sources.entry(frame.method()).or_insert_with(|| Source::of(event.jvmti(), frame.method()));
        source.as_ref()?.line(frame.location())
    };
    let first = line(Frame::new(event.method(), 0));
    let records = (event.inline_records())
        .map(|record| (record.address(), record.frames().find_map(&mut line).or_else(|| first.clone())));
    let ranges = tile(code, records, first.clone());
    ranges.into_iter().filter_map(|(range, line)| Some((range, line?))).collect()
}

struct Source {
    file: Rc<str>,
    starts: Vec<LineStart>,
}

impl Source {
    fn of(jvmti: &Jvmti, method: MethodId) -> Option<Self> {
        let frame = jvmti.describe_frame(Frame::new(method, -1)).ok()?;
        let (class, file) = (frame.method().class(), frame.file()?);
        let folder = class[..class.rfind('.').map_or(0, |dot| dot + 1)].replace('.', "/");
        Some(Self {
            file: names::escape(&(folder + file)).into(),
            starts: jvmti.line_number_table(method).ok()?,
        })
    }

    /// A negative location is the method's entry.
    fn line(&self, location: i64) -> Option<Line> {
        let after = self.starts.partition_point(|start| start.location() <= location);
        let start = self.starts.get(after.saturating_sub(1))?;
        Some(Line { file: Rc::clone(&self.file), number: start.line() })
    }
}
