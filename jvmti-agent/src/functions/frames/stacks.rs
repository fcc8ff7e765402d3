//! Stack traces.

use std::fmt;
use std::time::Duration;

use jni::objects::JThread;

use crate::env::Jvmti;
use crate::env::confirmed_ids::{are_real, confirm, is_known};
use crate::env::endings::Pass;
use crate::env::polling::wait_until;
use crate::functions::threads::state::ThreadState;
use crate::{Error, ErrorCode, Frame, MethodId, MethodName, Result, VmKind, sys};

/// Up to this depth, a buffer is simply as large as was asked for.
pub(crate) const SHALLOW: usize = 1024;

/// How the name of the class that woven code calls begins.
pub(crate) const PROBE_CLASS_PREFIX: &str = "java.lang.JvmtiProbe$";

/// Above a woven method are the wrapper that it calls, and the native method that the wrapper calls.
pub(crate) const PROBE_FRAMES: usize = 2;

/// A depth too great for JVMTI is beyond every stack, as the greatest that it takes is.
pub(crate) fn raw_depth(depth: usize) -> sys::jint {
    depth.try_into().unwrap_or(sys::jint::MAX)
}

/// A frame with its names. It displays as in a Java stack trace: `java.util.Objects.hash(Objects.java:133)`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct StackFrame {
    method: MethodName,
    file: Option<String>,
    line: Option<u32>,
    is_native: bool,
}

impl StackFrame {
    /// The method.
    pub fn method(&self) -> &MethodName {
        &self.method
    }

    /// The source file, if the class file records it.
    pub fn file(&self) -> Option<&str> {
        self.file.as_deref()
    }

    /// The source line, if the class file records it.
    pub fn line(&self) -> Option<u32> {
        self.line
    }
}

impl fmt::Display for StackFrame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.line) {
            _ if self.is_native => write!(f, "{}(Native Method)", self.method),
            (Some(file), Some(line)) => write!(f, "{}({file}:{line})", self.method),
            (Some(file), None) => write!(f, "{}({file})", self.method),
            (None, _) => write!(f, "{}(Unknown Source)", self.method),
        }
    }
}

/// A thread's frames, innermost first. It displays as Java does: a tab and `at` on each line.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct StackTrace(Vec<StackFrame>);

impl StackTrace {
    /// The frames, innermost first.
    pub fn frames(&self) -> &[StackFrame] {
        &self.0
    }
}

impl fmt::Display for StackTrace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|frame| writeln!(f, "\tat {frame}"))
    }
}

impl Jvmti {
    /// The innermost `max_depth` frames of a thread, with names and lines. In a hook, the first is the hooked method.
    pub fn stack_trace(&self, thread: &JThread<'_>, max_depth: usize) -> Result<StackTrace> {
        let frames = self.frames(thread, max_depth.saturating_add(PROBE_FRAMES))?;
        let frames = self.below_probe(&frames)?;
        self.describe_frames(&frames[..frames.len().min(max_depth)])
    }

    /// Looks up the names and lines of a stack, such as one of [`all_stacks`](Self::all_stacks). It leaves out
    /// the frames that a hook has put on top.
    pub fn describe_frames(&self, frames: &[Frame]) -> Result<StackTrace> {
        let frames = self.below_probe(frames)?;
        frames.iter().map(|&frame| self.describe_frame(frame)).collect::<Result<_>>().map(StackTrace)
    }

    fn below_probe<'f>(&self, mut frames: &'f [Frame]) -> Result<&'f [Frame]> {
        while let [first, rest @ ..] = frames
            && self.method_name(first.method())?.class().starts_with(PROBE_CLASS_PREFIX)
        {
            frames = rest;
        }
        Ok(frames)
    }

    /// The innermost `max_depth` frames of a thread, as ids. This is much cheaper than a `stack_trace`.
    ///
    /// A frame's index is its depth. So in a hook, the first two are those of the probe that woven code calls.
    pub fn frames(&self, thread: &JThread<'_>, max_depth: usize) -> Result<Vec<Frame>> {
        let pass = self.keep_alive(thread)?;
        if let Some(frames) = self.frames_if_suspending(pass.as_ref(), thread, max_depth)? {
            return Ok(frames);
        }
        let frames = self.read_frames(thread, max_depth)?;
        if are_real(&frames, &|| self.read_frames(thread, max_depth).unwrap_or_default()) {
            return Ok(frames);
        }
        self.stack_in_pause(thread, max_depth).map(|stack| stack.frames().to_vec())
    }

    /// An event's id of a method on the current thread's stack. One from a freed table becomes null, which the JVM refuses.
    #[inline]
    pub(crate) fn method_on_stack(&self, method: MethodId) -> MethodId {
        if is_known(method) { method } else { self.look_for_on_stack(method) }
    }

    #[cold]
    fn look_for_on_stack(&self, method: MethodId) -> MethodId {
        let Ok(frames) = self.frames(&JThread::null(), usize::MAX) else { return method };
        // The JVM hides some frames. It replaces a table only for an obsolete method.
        let is_obsolete = |frame: &Frame| self.is_method_obsolete(frame.method()).unwrap_or(false);
        if frames.iter().all(|frame| frame.method() != method) && frames.iter().any(is_obsolete) {
            return MethodId::new(std::ptr::null_mut());
        }
        confirm(&[Frame::new(method, 0)]);
        method
    }

    fn read_frames(&self, thread: &JThread<'_>, max_depth: usize) -> Result<Vec<Frame>> {
        let mut room = max_depth.min(SHALLOW);
        loop {
            let frames = self.read_frames_once(thread, room)?;
            if frames.len() < room || room == max_depth {
                return Ok(frames);
            }
            room = room.saturating_mul(8).min(max_depth);
        }
    }

    fn read_frames_once(&self, thread: &JThread<'_>, room: usize) -> Result<Vec<Frame>> {
        let mut frames = Vec::<Frame>::with_capacity(room);
        let limit = sys::jint::try_from(room).unwrap_or(sys::jint::MAX);
        // SAFETY: the reference is valid. The JVM writes at most `limit` frames, and says how many.
        unsafe {
            let count: sys::jint = get!(
                self,
                GetStackTrace,
                self.thread_argument(thread)?,
                0,
                limit,
                frames.as_mut_ptr().cast()
            )?;
            frames.set_len(count.clamp(0, limit) as usize);
        }
        Ok(frames)
    }

    /// The frame at `depth`, where 0 is the innermost.
    pub fn frame(&self, thread: &JThread<'_>, depth: usize) -> Result<Frame> {
        let pass = self.keep_alive(thread)?;
        let count = depth.saturating_add(1);
        let pick = |frames: &[Frame]| {
            let missing = || self.failure(&sys::functions::GetFrameLocation, ErrorCode::NO_MORE_FRAMES);
            frames.get(depth).copied().ok_or_else(missing)
        };
        if let Some(frames) = self.frames_if_suspending(pass.as_ref(), thread, count)? {
            return pick(&frames);
        }
        let frame = self.read_frame(thread, depth)?;
        if are_real(&[frame], &|| self.read_frame(thread, depth).into_iter().collect()) {
            return Ok(frame);
        }
        pick(self.stack_in_pause(thread, count)?.frames())
    }

    fn read_frame(&self, thread: &JThread<'_>, depth: usize) -> Result<Frame> {
        let mut method = std::ptr::null_mut();
        // SAFETY: the reference is valid, and the JVM checks the depth.
        let location = unsafe {
            get!(self, GetFrameLocation, self.thread_argument(thread)?, raw_depth(depth), &raw mut method)
        }?;
        Ok(Frame::new(MethodId::new(method), location))
    }

    /// How many frames a thread has.
    pub fn frame_count(&self, thread: &JThread<'_>) -> Result<usize> {
        let pass = self.keep_alive(thread)?;
        if let Some(frames) = self.frames_if_suspending(pass.as_ref(), thread, usize::MAX)? {
            return Ok(frames.len());
        }
        // HotSpot counts through the thread's JVMTI state, which one that ends meanwhile has freed.
        if self.vm_kind() == VmKind::HotSpot && (9..19).contains(&self.version().jdk()) && !thread.is_null() {
            return Ok(self.read_frames(thread, usize::MAX)?.len());
        }
        // SAFETY: the reference is valid.
        unsafe { get!(self, GetFrameCount, self.thread_argument(thread)?) }
            .map(|count: sys::jint| count.max(0) as usize)
    }

    /// Where calls need a pass, HotSpot's wait for a suspension to take effect can deadlock with the thread itself.
    /// A pause needs no such wait.
    fn frames_if_suspending(
        &self,
        pass: Option<&Pass>,
        thread: &JThread<'_>,
        max_depth: usize,
    ) -> Result<Option<Vec<Frame>>> {
        // SAFETY: the reference is valid, and the pass keeps the thread.
        let state = pass.and_then(|_| unsafe { get!(self, GetThreadState, thread.as_raw()) }.ok());
        if !state.is_some_and(|state| ThreadState::from_raw(state).is_suspended()) {
            return Ok(None);
        }
        Ok(self.stacks(&[thread], max_depth)?.first().map(|stack| stack.frames().to_vec()))
    }

    /// Looks up the names and the line of a frame, whose class must still be loaded.
    ///
    /// Lines and file names take `can_get_line_numbers` and `can_get_source_file_name` on first use. Neither slows
    /// the application.
    pub fn describe_frame(&self, frame: Frame) -> Result<StackFrame> {
        let class = self.declaring_class(frame.method())?;
        Ok(StackFrame {
            method: self.method_name(frame.method())?,
            // SAFETY: it is a class.
            file: self.source_file_name(unsafe { class.view() })?,
            line: self.line_number(frame.method(), frame.location())?,
            // SAFETY: the id is valid while `class` is held.
            is_native: frame.location() < 0
                && unsafe { get!(self, IsMethodNative, frame.method().as_raw()) }?,
        })
    }

    /// Asks for a `FramePop` event when the frame at `depth` is left. The thread is the current one, or suspended.
    pub fn notify_frame_pop(&self, thread: &JThread<'_>, depth: usize) -> Result<()> {
        self.check_state_is_found(thread)?;
        let ask = || {
            let _alive = self.keep_alive(thread)?;
            // SAFETY: the reference is valid, and the JVM checks the depth.
            unsafe { call!(self, NotifyFramePop, self.thread_argument(thread)?, raw_depth(depth)) }
        };
        // Before JDK 17, a thread that was suspended inside the JVM may have yet to stop.
        let is_stopping = |error: &Error| {
            error.code() == Some(ErrorCode::THREAD_NOT_SUSPENDED)
                && self.version().jdk() < 17
                && self.thread_state(thread).is_ok_and(|state| state.is_suspended())
        };
        let mut result = Ok(());
        wait_until(Duration::from_secs(5), &mut || {
            result = ask();
            !result.as_ref().is_err_and(is_stopping)
        });
        result
    }

    /// Takes back every [`notify_frame_pop`](Self::notify_frame_pop) for a thread. It needs JDK 25.
    pub fn clear_all_frame_pops(&self, thread: &JThread<'_>) -> Result<()> {
        // SAFETY: the reference is valid.
        unsafe { call!(self, ClearAllFramePops, self.thread_argument(thread)?) }
    }
}
