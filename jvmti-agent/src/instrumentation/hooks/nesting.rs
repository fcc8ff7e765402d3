//! Tells the outermost of a selection's calls from those inside it.
//!
//! It pairs entries with ends. An end that is lost would silence its thread for good, so where one may be, the frames
//! between this call and the nearest open one are looked at.
#![forbid(unsafe_code)]

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use jvmti_core::instrumentation::Happening;

use super::call::{Call, PROBE_FRAMES, Source};
use crate::{Jvmti, MethodName, PerThread, Result};

/// One in so many inner calls is checked without a reason: a debugger can take a frame away unseen.
const UNCHECKED: usize = 1024;

pub(crate) struct Nesting {
    threads: PerThread<Calls>,
    period: AtomicUsize,
}

#[derive(Default)]
struct Calls {
    /// Those that have begun and not ended.
    open: Vec<MethodName>,
    inner_entries: usize,
    period: usize,
}

impl Nesting {
    pub(crate) fn new(jvmti: &Jvmti) -> Result<Self> {
        Ok(Self { threads: PerThread::new(jvmti)?, period: 0.into() })
    }

    /// The calls that are open now will not all be heard to end.
    pub(crate) fn restart(&self) {
        self.period.fetch_add(1, Relaxed);
    }

    /// Takes each entry, exit and unwind, and says whether its call is inside no other.
    #[inline(never)]
    pub(crate) fn is_outermost(&self, call: &Call<'_>, happening: &Happening<'_>) -> bool {
        let period = self.period.load(Relaxed);
        let follow = |calls: &mut Calls| {
            if std::mem::replace(&mut calls.period, period) != period {
                calls.open.clear();
            }
            if let Happening::Entered = happening { calls.enter(call) } else { calls.end(call, happening) }
        };
        self.threads.with(follow).unwrap_or(true)
    }
}

impl Calls {
    fn enter(&mut self, call: &Call<'_>) -> bool {
        if !self.open.is_empty() {
            self.inner_entries = (self.inner_entries + 1) % UNCHECKED;
            // Woven code cannot see `super(..)` throw, so a constructor may have ended without a word.
            if self.inner_entries == 0 || self.open.iter().all(is_constructor) {
                self.forget_ended(call);
            }
        }
        self.open.push(call.method.clone());
        self.open.len() == 1
    }

    fn end(&mut self, call: &Call<'_>, happening: &Happening<'_>) -> bool {
        let Some(place) = self.open.iter().rposition(|method| method == call.method) else {
            let is_outermost = self.open.is_empty();
            // A call whose entry was missed began before all that are open. A constructor's end may come late.
            if !is_constructor(call.method) {
                self.open.clear();
            }
            return is_outermost;
        };
        self.open.truncate(place);
        // Next to the end of the stack, a stub has no room to run.
        if let Happening::Unwound(Some(exception)) = happening
            && place > 0
            && call
                .jvmti
                .object_class_name(exception)
                .is_ok_and(|name| name == "java.lang.StackOverflowError")
        {
            self.forget_ended(call);
        }
        self.open.is_empty()
    }

    /// Drops the calls on top that have no frame below this one. The interpreter misses no end.
    fn forget_ended(&mut self, call: &Call<'_>) {
        if let Source::Stub { .. } = call.source {
            while let Some(ended) = self.open.pop_if(|method| !is_below(method, call).unwrap_or(true)) {
                self.open.retain(|method| *method != ended);
            }
        }
    }
}

fn is_constructor(method: &MethodName) -> bool {
    method.name() == "<init>"
}

/// That takes a few frames, unless the call has ended.
fn is_below(method: &MethodName, call: &Call<'_>) -> Result<bool> {
    call.has_frame(PROBE_FRAMES + 1, &|frame| Ok(call.jvmti.method_name(frame.method())? == *method))
}
