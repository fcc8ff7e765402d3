//! How deep a call that ends lies among the selected ones, without having heard of their entries.
#![forbid(unsafe_code)]

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ptr;
use std::sync::Arc;

use super::call::{Call, PROBE_FRAMES, Place, Source};
use super::events::{Borrowed, MethodExited, MethodUnwound};
use crate::instrumentation::instrumentation;
use crate::syntax::pattern::ClassFacts;
use crate::{Frame, Result};

impl MethodExited {
    /// How many selected calls of this thread are open around this one. Its cost grows with the depth of the stack.
    ///
    /// A call that began before its method was last woven does not count.
    pub fn depth(&self) -> Result<usize> {
        depth(&self.0)
    }
}

impl MethodUnwound {
    /// As [`MethodExited::depth`].
    pub fn depth(&self) -> Result<usize> {
        depth(&self.0)
    }
}

fn depth(event: &Borrowed) -> Result<usize> {
    let (call, methods) = (event.call(), event.methods());
    let backend = instrumentation(call.jvmti)?.backend();
    let selections = backend.selections.load_full();
    // Once the selection has ended, no call around this one is reported.
    let Some(selection) = selections.iter().find(|one| ptr::eq(&one.methods, methods)) else { return Ok(0) };
    let is_selected = |frame: Frame| -> Result<bool> {
        let method = &call.jvmti.method_name(frame.method())?;
        if !methods.may_match(&ClassFacts::named(method.class()), Some(method.name())) {
            return Ok(false);
        }
        if let Source::Event { this, .. } = call.source {
            return selection.matches(&Call {
                method,
                source: Source::Event { place: Place::Known(frame), this },
                ..*call
            });
        }
        let site = backend.running_site(frame.method(), |need| need.serves(&selection.need))?;
        Ok(site.is_some_and(|site| site.selections.iter().any(|other| Arc::ptr_eq(other, selection))))
    };
    let above = match call.source {
        Source::Stub { place: Place::Depth(depth), .. } => depth + 1,
        // Its frame is gone, and what is ending now was around it.
        Source::Stub { .. } => PROBE_FRAMES,
        Source::Event { .. } => 1,
    };
    let frames = call.jvmti.frames(call.thread, usize::MAX)?;
    // A deep stack is mostly recursion.
    let (mut verdicts, mut depth) = (HashMap::with_capacity(frames.len().min(256)), 0);
    for &frame in frames.iter().skip(above) {
        depth += usize::from(match verdicts.entry(frame.method()) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(new) => *new.insert(is_selected(frame)?),
        });
    }
    Ok(depth)
}
