//! A sample of a thread's stack.

use std::fmt;
use std::sync::Arc;

use jni::objects::JThread;

use super::sealed::Sealed;
use crate::{Frame, GlobalRef, Jvmti, Result, ThreadState};

/// A thread's stack at one moment of its CPU or wall time. It needs the feature `sampling`, and HotSpot on Linux
/// x86-64 or aarch64. Elsewhere the load fails with the reason.
///
/// | To sample | Write |
/// |---|---|
/// | Each thread as it uses the CPU | `#[jvmti_event(cpu = "10ms")]` |
/// | Each Java thread, running or waiting | `#[jvmti_event(wall = "10ms")]` |
/// | For a while | `jvmti.subscribe_samples(Sampling::cpu(interval), listener)` |
/// | One platform thread | `jvmti.subscribe_thread_samples(thread, Sampling::wall(interval), listener)` |
/// | In a test | `TestVm::cpu_sampled` and `wall_sampled` |
///
/// Each handler has a thread of its own, named `jvmti-sampler`, where JNI works. Samples reach it up to a quarter of
/// a second late and in no particular order. The last ones come before `VmDeath`, and before the drop of a
/// subscription returns. Neither waits for more than two seconds.
///
/// # Weights
///
/// The weights of a thread's samples add up to its time, so one without frames counts too.
///
/// - With `cpu`, the JVM's own threads and those of native libraries come without frames. What such a thread uses in
///   its last half second may be missed.
/// - Threads that end within an interval pool their time, so together they get their share.
/// - In a stub, a prologue or an epilogue, the sample goes to the caller. Native code counts for its Java method.
/// - A mounted virtual thread's frames come on top of its carrier's, as far as the JVM has thawed them. An unmounted
///   one is not sampled.
/// - With more than about 128 threads, or 16 that have woken, `wall` visits each less often, and weighs it more.
///
/// # What it does to the JVM
///
/// - **Timers.** Each Java thread gets a timer on its CPU clock, which needs no privilege and no descriptor. Its
///   signal is the first real-time one from `SIGRTMIN+8` on that has no handler, so other profilers work beside it,
///   and it waits for their handlers. If a library takes that signal later, sampling stops and says so.
/// - **Blocking calls.** A timer of `wall` fires only at a tick that finds its thread outside the kernel. For a waiting
///   thread it asks JVMTI, and only if that has run since the last time. Before JDK 16 each such request is a safepoint.
///   One of `cpu` counts the kernel's time too. With `CONFIG_POSIX_CPU_TIMERS_TASK_WORK` (x86-64 since Linux 5.9) it fires
///   only as the thread returns to its own code. On other kernels it can, rarely, fall into a call that is about to block.
/// - **The walk** is HotSpot's `AsyncGetCallTrace`. None of your code runs in the signal's handler. A walk that reads
///   bad memory costs its sample, because a guard stands in front of the JVM's handlers for `SIGSEGV` and `SIGBUS`.
///   `-Xcheck:jni` warns of that once. A method id that the JVM never gave out becomes one that it refuses.
/// - **Method ids** are made for every class, and HotSpot never frees their 8 bytes each.
/// - **`DebugNonSafepoints`** is on while anything is sampled, so that compiled code knows its inlined methods. It
///   stays on beside a profiler that handles `SIGPROF` or `SIGVTALRM`, which may rely on it.
/// - **Code that was compiled earlier** lacks that. The JVM compiles a method anew once its old code has had two samples:
///   the 50 hottest after half a second, and again at doubling intervals. No class is retransformed, and other code stays.
///   That takes one function of `WhiteBox`, HotSpot's interface for its own tests, which a crash log would then mention.
///
/// A JVM that lacks the fix of JDK-8283849 or JDK-8305165 is refused. JDK 17.0.11 to 17.0.15 lost the first
/// (JDK-8352649), and the framework makes up for it.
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
    /// The Java frames, innermost first, inlined ones included. There are none after a [failure](Self::failure), and
    /// for a thread that runs no Java. [`Jvmti::describe_frames`] gives their names and lines.
    ///
    /// A stack of more than 1,024 frames loses its outermost.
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
