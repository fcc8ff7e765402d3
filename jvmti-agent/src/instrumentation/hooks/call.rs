//! A running method, as HotSpot shows it.
#![forbid(unsafe_code)]

use std::cell::OnceCell;
use std::time::Duration;

use jni::objects::{JObject, JThread};
use jvmti_core::instrumentation::Activation;

use super::carried::Carried;
use super::changes::Changes;
use super::values::Values;
pub(crate) use crate::functions::frames::stacks::PROBE_FRAMES;
use crate::{Error, Frame, GlobalRef, Jvmti, MethodName, Result};

/// The activation that a listener of [`HotSpot`](crate::instrumentation::HotSpot) is told of.
#[derive(Debug)]
pub struct Call<'a> {
    pub(crate) jvmti: &'a Jvmti,
    pub(crate) thread: &'a JThread<'a>,
    pub(crate) method: &'a MethodName,
    /// Zero, but for an exit or an unwind.
    pub(crate) timing: Timing,
    pub(crate) source: Source<'a>,
    pub(crate) hook: Option<&'a Hook<'a>>,
}

/// What woven code has for a handler that asked for more than the call itself.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Hook<'a> {
    pub(crate) values: Values<'a>,
    /// `None` if the code cannot carry one out.
    pub(crate) changes: Option<&'a Changes>,
    /// `None` if the call has carried nothing, or cannot.
    pub(crate) carried: Option<&'a Carried>,
    pub(crate) source_file: Option<&'a str>,
    /// Of a line, as the end of a message.
    pub(crate) in_scope: &'a str,
    pub(crate) runner: Runner<'a>,
}

impl<'a> Hook<'a> {
    /// One that has only values.
    #[inline(always)]
    pub(crate) fn of(values: Values<'a>, jni: *mut crate::sys::JNIEnv) -> Self {
        Self {
            values,
            changes: None,
            carried: None,
            source_file: None,
            in_scope: "",
            runner: Runner::Jvm(jni),
        }
    }
}

/// What runs the call.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Runner<'a> {
    /// A JVM, by the `JNIEnv` of the probe's native.
    Jvm(*mut crate::sys::JNIEnv),
    #[cfg_attr(not(feature = "testing"), expect(dead_code, reason = "only `TestVm` is one"))]
    Script(&'a dyn Script),
}

/// What a VM without Java knows of its objects.
pub(crate) trait Script: std::fmt::Debug {
    fn is_instance(&self, object: &JObject<'_>, descriptor: &str) -> bool;
    fn text(&self, string: &JObject<'_>) -> String;
    fn string(&self, text: &str) -> JObject<'static>;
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

/// Where a call's frame is. Finding it takes a call of the JVM, which is left to a handler that asks.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Place {
    /// Under so many frames.
    Depth(usize),
    Known(Frame),
    /// A catch block, and where its exception was thrown.
    Catch(Frame, Option<Frame>),
    Gone,
}

impl Place {
    pub(crate) const TOP: Self = Self::Depth(0);
    /// Under the probe's frames.
    pub(crate) const PROBE: Self = Self::Depth(PROBE_FRAMES);
}

pub(crate) const THIS_NOT_KEPT: &str = "`this` is kept until a call's end only on request: call `this()` in the body of the \
    `#[jvmti_event]` itself, or select the methods with `Methods::with_this`";

/// It owns nothing, so a stub has nothing to drop.
#[derive(Debug)]
pub(crate) enum Source<'a> {
    /// Woven code. `this` is `None` where it was not kept.
    Stub { this: Option<&'a JObject<'a>>, place: Place },
    /// A JVMTI event. `this` is a global reference, because it may be asked for inside a local frame.
    Event { place: Place, this: &'a OnceCell<Option<GlobalRef<JObject<'static>>>> },
}

impl Call<'_> {
    /// The running method.
    pub fn method(&self) -> &MethodName {
        self.method
    }

    /// Whether its thread has such a frame, from a depth on. It looks no further down than it has to.
    pub(super) fn has_frame(&self, from: usize, is_it: &dyn Fn(Frame) -> Result<bool>) -> Result<bool> {
        let (mut seen, mut depth) = (from, from + 3);
        loop {
            let frames = self.jvmti.frames(self.thread, depth)?;
            for &frame in frames.iter().skip(seen) {
                if is_it(frame)? {
                    return Ok(true);
                }
            }
            if frames.len() < depth {
                return Ok(false);
            }
            (seen, depth) = (depth, 4 * depth);
        }
    }
}

impl Activation for Call<'_> {
    #[inline]
    fn thread(&self) -> &JThread<'_> {
        self.thread
    }

    fn this(&self) -> Result<Option<&JObject<'_>>> {
        let kept = match &self.source {
            Source::Stub { this: Some(this), .. } => return Ok((!this.is_null()).then_some(this)),
            Source::Stub { this: None, .. } => return Err(Error::msg(THIS_NOT_KEPT)),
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

    fn throw_frame(&self) -> Option<Frame> {
        let Source::Event { place: Place::Catch(_, thrown), .. } = self.source else { return None };
        thrown
    }

    fn frame(&self) -> Result<Frame> {
        let (Source::Stub { place, .. } | Source::Event { place, .. }) = self.source;
        match place {
            Place::Depth(depth) => self.jvmti.frame(self.thread, depth),
            Place::Known(frame) | Place::Catch(frame, _) => Ok(frame),
            Place::Gone => Err(Error::msg("the constructor's frame is gone: it ended in `super(..)`")),
        }
    }
}
