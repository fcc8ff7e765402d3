//! CPU time, and what the timers are like.

use std::time::Duration;

use jni::objects::JThread;

use crate::env::Jvmti;
use crate::{Result, sys};

/// What a timer measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TimerKind(sys::jvmtiTimerKind);

impl TimerKind {
    /// CPU time in user mode.
    pub const USER_CPU: Self = Self(sys::JVMTI_TIMER_USER_CPU);
    /// CPU time in user mode and in the kernel.
    pub const TOTAL_CPU: Self = Self(sys::JVMTI_TIMER_TOTAL_CPU);
    /// The time that passes.
    pub const ELAPSED: Self = Self(sys::JVMTI_TIMER_ELAPSED);
}

/// The range and the quirks of a timer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TimerInfo {
    max_value: u64,
    may_skip_forward: bool,
    may_skip_backward: bool,
    kind: TimerKind,
}

impl TimerInfo {
    fn from_raw(raw: sys::jvmtiTimerInfo) -> Self {
        let sys::jvmtiTimerInfo { max_value, may_skip_forward, may_skip_backward, kind, .. } = raw;
        Self { max_value: max_value as u64, may_skip_forward, may_skip_backward, kind: TimerKind(kind) }
    }

    /// The nanoseconds after which the timer starts again at zero.
    pub fn max_value(&self) -> u64 {
        self.max_value
    }

    /// Whether it can jump ahead, as when the clock is set.
    pub fn may_skip_forward(&self) -> bool {
        self.may_skip_forward
    }

    /// Whether it can jump back.
    pub fn may_skip_backward(&self) -> bool {
        self.may_skip_backward
    }

    /// What it measures.
    pub fn kind(&self) -> TimerKind {
        self.kind
    }
}

/// JVMTI's CPU times are unsigned.
fn duration(nanos: sys::jlong) -> Duration {
    Duration::from_nanos(nanos as u64)
}

impl Jvmti {
    /// The CPU time that the current thread has used. A virtual thread has none: it is an error.
    pub fn current_thread_cpu_time(&self) -> Result<Duration> {
        // SAFETY: the only argument is the result.
        unsafe { get!(self, GetCurrentThreadCpuTime) }.map(duration)
    }

    /// The CPU time that a platform thread has used.
    pub fn thread_cpu_time(&self, thread: &JThread<'_>) -> Result<Duration> {
        let _alive = self.keep_alive(thread)?;
        // SAFETY: the reference is valid.
        unsafe { get!(self, GetThreadCpuTime, self.thread_argument(thread)?) }.map(duration)
    }

    /// The timer of [`current_thread_cpu_time`](Self::current_thread_cpu_time).
    pub fn current_thread_cpu_timer_info(&self) -> Result<TimerInfo> {
        // SAFETY: the only argument is the result.
        unsafe { get!(self, GetCurrentThreadCpuTimerInfo) }.map(TimerInfo::from_raw)
    }

    /// The timer of [`thread_cpu_time`](Self::thread_cpu_time).
    pub fn thread_cpu_timer_info(&self) -> Result<TimerInfo> {
        // SAFETY: the only argument is the result.
        unsafe { get!(self, GetThreadCpuTimerInfo) }.map(TimerInfo::from_raw)
    }

    /// The timer of [`time`](Self::time).
    pub fn timer_info(&self) -> Result<TimerInfo> {
        // SAFETY: the only argument is the result.
        unsafe { get!(self, GetTimerInfo) }.map(TimerInfo::from_raw)
    }

    /// How many processors the JVM can use now.
    pub fn available_processors(&self) -> Result<usize> {
        // SAFETY: the only argument is the result.
        unsafe { get!(self, GetAvailableProcessors) }.map(|count: sys::jint| count.max(1) as usize)
    }
}
