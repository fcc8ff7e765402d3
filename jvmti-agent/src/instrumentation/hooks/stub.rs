//! One call from woven code.

use jni::objects::{JObject, JThread};
use jvmti_core::instrumentation::Happening;

use super::call::{Call, Place, Source, Timing};
use super::enclosing;
use super::sites::Site;
use crate::instrumentation::Engine;

/// One call from woven code.
#[derive(Clone, Copy)]
pub(crate) struct Stub<'a> {
    pub(crate) engine: &'static Engine,
    pub(crate) thread: &'a JThread<'a>,
}

impl Stub<'_> {
    #[inline(always)]
    pub(crate) fn notify(
        self,
        site: &Site,
        this: Option<&JObject<'_>>,
        timing: Timing,
        place: Place,
        happening: &Happening<'_>,
    ) {
        let call = Call {
            jvmti: &self.engine.backend().jvmti,
            thread: self.thread,
            method: &site.method,
            timing,
            source: Source::Stub { this, place },
        };
        for selection in site.selections.iter().filter(|selection| selection.kinds.contains(happening.kind()))
        {
            if selection.looks_at_stack {
                enclosing::deliver(self.engine.backend(), selection, &call, happening);
            } else {
                selection.deliver(&call, happening);
            }
        }
        self.engine.notify(&call, happening);
    }
}
