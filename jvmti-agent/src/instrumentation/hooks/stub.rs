//! One call from woven code.

use jni::objects::{JObject, JThread};
use jvmti_core::instrumentation::Happening;

use super::call::{Call, Source, Timing};
use super::sites::Site;
use crate::Frame;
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
        this: &JObject<'_>,
        timing: Timing,
        frame: Option<Frame>,
        happening: &Happening<'_>,
    ) {
        let call = Call {
            jvmti: &self.engine.backend().jvmti,
            thread: self.thread,
            method: &site.method,
            timing,
            source: Source::Stub { this, frame },
        };
        for selection in site.selections.load().iter().filter(|selection| selection.kind == happening.kind())
        {
            selection.deliver(&call, happening);
        }
        self.engine.notify(&call, happening);
    }
}
