//! A running method, as HotSpot shows it.
#![forbid(unsafe_code)]

use std::cell::OnceCell;
use std::time::Duration;

use jni::objects::{JObject, JThread};
use jvmti_core::instrumentation::Activation;

use crate::{Frame, GlobalRef, Jvmti, MethodName, Result};

/// Above a woven method are the wrapper that it calls, and the native method that the wrapper calls.
pub(crate) const PROBE_FRAMES: usize = 2;

/// The activation that a listener of [`HotSpot`](crate::instrumentation::HotSpot) is told of.
#[derive(Debug)]
pub struct Call<'a> {
    pub(crate) jvmti: &'a Jvmti,
    pub(crate) thread: &'a JThread<'a>,
    pub(crate) method: &'a MethodName,
    /// Zero, but for an exit or an unwind.
    pub(crate) timing: Timing,
    pub(crate) source: Source<'a>,
}

/// When a call began, by the clock of `System.nanoTime`, and how long it took.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Timing {
    pub(crate) start: i64,
    pub(crate) elapsed: Duration,
}

impl Timing {
    #[inline]
    pub(crate) fn new(start: i64, nanos: i64) -> Self {
        Self { start, elapsed: Duration::from_nanos(nanos.max(0) as u64) }
    }
}

/// It owns nothing, so a stub has nothing to drop.
#[derive(Debug)]
pub(crate) enum Source<'a> {
    /// Woven code.  The frame is known if it is gone.
    Stub { this: &'a JObject<'a>, frame: Option<Frame> },
    /// A JVMTI event. `this` is a global reference, because it may be asked for inside a local frame.
    Event { frame: Frame, this: &'a OnceCell<Option<GlobalRef<JObject<'static>>>> },
}

impl Call<'_> {
    /// The running method.
    pub fn method(&self) -> &MethodName {
        self.method
    }
}

impl Activation for Call<'_> {
    #[inline]
    fn thread(&self) -> &JThread<'_> {
        self.thread
    }

    fn this(&self) -> Result<Option<&JObject<'_>>> {
        let kept = match &self.source {
            Source::Stub { this, .. } => return Ok((!this.is_null()).then_some(this)),
            Source::Event { .. } if self.method.name() == "<init>" => return Ok(None),
            Source::Event { this, .. } => this,
        };
        if kept.get().is_none() {
            let this = self.jvmti.with_jni(|env| {
                self.jvmti
                    .local_instance(env, self.thread, 0)?
                    .map(|this| self.jvmti.global_ref(&this))
                    .transpose()
            })?;
            kept.get_or_init(|| this);
        }
        Ok(kept.get().and_then(Option::as_deref))
    }

    fn frame(&self) -> Result<Frame> {
        match self.source {
            Source::Stub { frame: Some(frame), .. } | Source::Event { frame, .. } => Ok(frame),
            Source::Stub { frame: None, .. } => self.jvmti.frame(self.thread, PROBE_FRAMES),
        }
    }
}
