//! Tells the outermost of a selection's calls from those inside it.
#![forbid(unsafe_code)]

use jvmti_core::instrumentation::Happening;

use super::call::{Call, PROBE_FRAMES, Source};
use crate::{Jvmti, MethodName, PerThread, Result};

/// Each thread's selected calls that have begun and not ended.
pub(crate) struct Nesting(PerThread<Vec<MethodName>>);

impl Nesting {
    pub(crate) fn new(jvmti: &Jvmti) -> Result<Self> {
        PerThread::new(jvmti).map(Self)
    }

    /// Takes each entry, exit and unwind, and says whether its call is inside no other.
    #[inline(never)]
    pub(crate) fn is_outermost(&self, call: &Call<'_>, happening: &Happening<'_>) -> bool {
        let follow = |open: &mut Vec<MethodName>| {
            if let Happening::Entered = happening {
                // Woven code cannot see `super(..)` throw, so a constructor may have ended without a word.
                if open.iter().all(|method| method.name() == "<init>") {
                    forget_ended(open, call);
                }
                open.push(call.method.clone());
                return open.len() == 1;
            }
            // A call whose entry was missed began before all that are open. A constructor's end may come late.
            let Some(place) = open.iter().rposition(|method| method == call.method) else {
                return if call.method.name() == "<init>" {
                    open.is_empty()
                } else {
                    std::mem::take(open).is_empty()
                };
            };
            open.truncate(place);
            // Nor has a stub room to run next to the end of the stack.
            if let Happening::Unwound(Some(exception)) = happening
                && place > 0
                && call
                    .jvmti
                    .object_class_name(exception)
                    .is_ok_and(|name| name == "java.lang.StackOverflowError")
            {
                forget_ended(open, call);
            }
            open.is_empty()
        };
        self.0.with(follow).unwrap_or(true)
    }
}

/// Drops the calls on top that have no frame below this one. The interpreter misses no end.
fn forget_ended(open: &mut Vec<MethodName>, call: &Call<'_>) {
    if let Source::Stub { .. } = call.source {
        while let Some(ended) = open.pop_if(|method| !is_below(method, call).unwrap_or(true)) {
            open.retain(|method| *method != ended);
        }
    }
}

/// It looks no further down than it has to, which is a few frames unless the call has ended.
fn is_below(method: &MethodName, call: &Call<'_>) -> Result<bool> {
    let (mut seen, mut depth) = (PROBE_FRAMES + 1, PROBE_FRAMES + 4);
    loop {
        let frames = call.jvmti.frames(call.thread, depth)?;
        for frame in frames.iter().skip(seen) {
            if call.jvmti.method_name(frame.method())? == *method {
                return Ok(true);
            }
        }
        if frames.len() < depth {
            return Ok(false);
        }
        (seen, depth) = (depth, 4 * depth);
    }
}
