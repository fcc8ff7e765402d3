//! Tells the outermost of a selection's long calls from those inside it, without hearing of the short ones.
//!
//! A call around a long one is long too, and will be reported. So the end of a long call looks for such a frame below.
#![forbid(unsafe_code)]

use std::sync::Arc;

use jvmti_core::instrumentation::Happening;

use super::call::{Call, PROBE_FRAMES, Place, Source};
use super::selection::Selection;
use crate::instrumentation::HotSpot;
use crate::syntax::pattern::ClassFacts;
use crate::{Frame, Result};

/// Takes whatever woven code tells, which another selection may have asked for.
#[inline(never)]
pub(super) fn deliver(
    backend: &HotSpot,
    selection: &Arc<Selection>,
    call: &Call<'_>,
    happening: &Happening<'_>,
) {
    // While the level changes, the interpreter has announced some of the calls that end here.
    let is_wanted = !matches!(happening, Happening::Entered)
        && selection.nesting.as_ref().is_none_or(|nesting| nesting.is_outermost(call, happening))
        && selection.kind == happening.kind()
        && call.timing.elapsed >= selection.methods.min_duration;
    if is_wanted && !is_enclosed(backend, selection, call).unwrap_or(false) {
        selection.handler.handle(&selection.methods, call, happening);
    }
}

fn is_enclosed(backend: &HotSpot, selection: &Arc<Selection>, call: &Call<'_>) -> Result<bool> {
    let is_selected = |frame: Frame| {
        let name = call.jvmti.method_name(frame.method())?;
        if !selection.methods.may_match(&ClassFacts::named(name.class()), Some(name.name())) {
            return Ok(false);
        }
        let site = backend.running_site(frame.method(), |need| need.serves(&selection.need))?;
        Ok(site.is_some_and(|site| site.selections.iter().any(|other| Arc::ptr_eq(other, selection))))
    };
    match call.source {
        Source::Stub { place: Place::Depth(depth), .. } => call.has_frame(depth + 1, &is_selected),
        // Its frame is gone, and what is ending now was around it.
        _ => call.has_frame(PROBE_FRAMES, &is_selected),
    }
}
