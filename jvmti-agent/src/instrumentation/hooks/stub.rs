//! One call from woven code.

use std::sync::atomic::Ordering::Relaxed;

use jni::objects::{JObject, JThread};
use jvmti_core::instrumentation::Happening;

use super::call::{Call, Place, Source, Timing};
use super::enclosing;
use super::sites::Site;
use super::values::Direct;
use crate::EventId;
use crate::instrumentation::Engine;

/// One call from woven code.
#[derive(Clone, Copy)]
pub(crate) struct Stub<'a> {
    pub(crate) engine: &'static Engine,
    pub(crate) thread: &'a JThread<'a>,
}

impl<'a> Stub<'a> {
    #[inline(always)]
    pub(crate) fn call(
        self,
        site: &'a Site,
        this: Option<&'a JObject<'a>>,
        timing: Timing,
        place: Place,
    ) -> Call<'a> {
        let (jvmti, source) = (&self.engine.backend().jvmti, Source::Stub { this, place });
        Call { jvmti, thread: self.thread, method: &site.method, timing, source, hook: None }
    }

    /// Tells of an entry if just one handler has to hear of it, and says whether it did.
    #[inline(always)]
    pub(crate) fn enter_directly(self, site: &Site, this: &JObject<'_>, direct: &Direct<'_>) -> bool {
        let is_alone = !self.has_followed_calls() && !self.engine.was_observed(EventId::METHOD_ENTERED);
        let entry = site.lone_entry.as_ref().filter(|_| is_alone);
        let jvmti = &self.engine.backend().jvmti;
        entry.map(|entry| entry.handler.enter(entry, jvmti, self.thread, this, direct)).is_some()
    }

    /// Whether the interpreter ever has.
    #[inline(always)]
    pub(crate) fn has_followed_calls(self) -> bool {
        self.engine.backend().period.load(Relaxed) > 0
    }

    /// With `is_told`, the interpreter has told all that it can serve.
    #[inline(always)]
    pub(crate) fn notify(self, site: &Site, call: &Call<'_>, happening: &Happening<'_>, is_told: bool) {
        let backend = self.engine.backend();
        for selection in &site.selections {
            if !selection.kinds.contains(happening.kind()) || is_told && !selection.is_hook() {
                continue;
            }
            if selection.looks_at_stack {
                enclosing::deliver(backend, selection, call, happening);
            } else {
                selection.deliver(call, happening);
            }
        }
        if !is_told && (site.has_plain() || !backend.is_interpreting.load(Relaxed)) {
            self.engine.notify(call, happening);
        }
    }
}
