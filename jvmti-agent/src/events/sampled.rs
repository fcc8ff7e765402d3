//! A sample of a thread's stack.

use std::fmt;
use std::sync::Arc;

use jni::objects::JThread;

use super::sealed::Sealed;
use crate::{Frame, GlobalRef, Jvmti, Result, ThreadState};

/// A thread's stack at one moment of its CPU or wall time. It needs the feature `sampling`.
///
/// It comes up to a quarter of a second later, on a thread of the agent's. The weights of a thread's samples add up to
/// its time, so one without frames counts too.
#[derive(Debug)]
pub struct StackSampled {
    pub(crate) jvmti: Jvmti,
    pub(crate) sample: Sample,
}

#[derive(Clone, Debug)]
pub(crate) struct Sample {
    pub(crate) thread: Option<Arc<GlobalRef<JThread<'static>>>>,
    pub(crate) thread_name: Arc<str>,
    pub(crate) state: ThreadState,
    pub(crate) frames: Arc<[Frame]>,
    pub(crate) failure: Option<SampleFailure>,
    pub(crate) weight: u64,
}

/// Why a sample has no frames. It displays in a few words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SampleFailure {
    /// The JVM could make no sense of the innermost frames.
    NotWalkable,
    /// A collection was running, during which the JVM walks no stack.
    GcActive,
    /// The thread was replacing a compiled frame.
    Deoptimizing,
    /// The thread was ending.
    ThreadExiting,
    /// The walk read memory that is not there, and was cut off.
    Fault,
    /// There was no room for it, since handlers did not keep up.
    Overflow,
    /// No timer reached the thread: sampling ended first, or it blocks the signal.
    Missed,
}

impl Sealed for StackSampled {}

impl StackSampled {
    /// The most frames in a sample. A deeper stack loses its outermost.
    pub const MAX_DEPTH: usize = 1024;

    /// The Java frames, innermost first, inlined ones included. There are none after a [failure](Self::failure), and
    /// for a thread that runs no Java. [`Jvmti::describe_frames`] gives their names and lines.
    ///
    /// Asking for a frame's name is an error if its class has been unloaded since, or its code replaced.
    pub fn frames(&self) -> &[Frame] {
        &self.sample.frames
    }

    /// The nanoseconds of CPU or wall time that it stands for.
    pub fn weight(&self) -> u64 {
        self.sample.weight
    }

    /// Why the stack could not be walked or stored, if so.
    pub fn failure(&self) -> Option<SampleFailure> {
        self.sample.failure
    }

    /// The platform thread, which may have ended since. The JVM's own threads, and those of native libraries, have none.
    pub fn thread(&self) -> Option<&JThread<'static>> {
        self.sample.thread.as_deref().map(|thread| &**thread)
    }

    /// Java's name for the thread, or else the system's, such as `GC Thread#0`.
    pub fn thread_name(&self) -> &str {
        &self.sample.thread_name
    }

    /// What the thread was doing.
    pub fn state(&self) -> ThreadState {
        self.sample.state
    }

    /// The agent's JVMTI environment.
    pub fn jvmti(&self) -> &Jvmti {
        &self.jvmti
    }

    /// Runs `f` with JNI, by the rules of [`Jvmti::with_jni`].
    pub fn with_jni<T>(&self, f: impl for<'f> FnOnce(&mut jni::Env<'f>) -> Result<T>) -> Result<T> {
        self.jvmti.with_jni(f)
    }
}

impl fmt::Display for SampleFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::NotWalkable => "not walkable",
            Self::GcActive => "GC active",
            Self::Deoptimizing => "deoptimizing",
            Self::ThreadExiting => "thread exiting",
            Self::Fault => "memory fault",
            Self::Overflow => "no room",
            Self::Missed => "missed",
        })
    }
}
