//! Suspending and resuming threads.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use jni::objects::JThread;
use jvmti_core::__private::IgnorePoison;

use super::info::resolved;
use crate::env::Jvmti;
use crate::env::detaching::Change;
use crate::env::endings::Pass;
use crate::env::polling::wait_until;
use crate::env::thread_flags::{self, ThreadFlag};
use crate::env::thread_key::ThreadKey;
use crate::functions::frames::guards::{FrameGuard, FrameUse, frame_uses};
use crate::sys::functions::{FunctionInfo, ResumeThread, SuspendThread};
use crate::{Capabilities, Error, ErrorCode, Result, sys};

/// Rises after each call that has suspended a thread, which runs on in Rust until it next calls the JVM.
pub(crate) static SUSPENSIONS: AtomicUsize = AtomicUsize::new(0);

impl Jvmti {
    /// Suspends a thread. For the current one, this returns when another has resumed it.
    ///
    /// The thread keeps its locks, Rust's as well as Java's, and suspensions do not nest. In a native method it may
    /// also keep the collector out, so an allocation can wait for its resume. On JDK 17 and 18, a
    /// thread that suspends itself has a helper thread attach for a few seconds.
    pub fn suspend_thread(&self, thread: &JThread<'_>) -> Result<()> {
        let _change = self.begin_suspending()?;
        if !self.is_current_thread(thread)? {
            let _alive = self.keep_alive_to_suspend(thread)?;
            // SAFETY: the reference is valid.
            unsafe { call!(self, SuspendThread, self.thread_argument(thread)?) }?;
            self.note_suspended(thread, true);
            return Ok(());
        }
        let held = self.resolve_thread(thread)?;
        // SAFETY: it is a thread.
        let own = unsafe { held.view() };
        // Nobody could resume a thread that is past its end, as the one that sends `VmDeath` is.
        drop(self.keep_alive_to_suspend(own)?);
        let key = self.thread_key(thread)?;
        let used =
            if thread_flags::can_leave_frame() { FrameUse::Parked(key) } else { FrameUse::Pinned(key) };
        let _mark = self.begin_use(used, own)?;
        self.note_suspended(thread, true);
        let result = self.suspend_self(own);
        if result.is_err() {
            self.note_suspended(thread, false);
        }
        // Both at once: the thread may be suspended again by now, and runs on as long as it calls nothing.
        let mut uses = frame_uses();
        let is_warned = uses.contains(&FrameUse::Warned(key));
        uses.retain(|&other| other != used && other != FrameUse::Warned(key));
        if is_warned {
            ThreadFlag::Leaving.enter_for_event();
        }
        drop(uses);
        result
    }

    /// Lets a suspended thread go on. It is an error while another thread is in a call that uses its frames.
    pub fn resume_thread(&self, thread: &JThread<'_>) -> Result<()> {
        let _alive = self.keep_alive(thread)?;
        let _resuming = self.begin_resuming(thread)?;
        self.note_suspended(thread, false);
        let waking = self.begin_waking(thread)?;
        let thread = self.resolve_thread(thread)?;
        // SAFETY: the reference is valid.
        unsafe { call!(self, ResumeThread, thread.as_raw()) }?;
        // SAFETY: it is a thread.
        let thread = unsafe { thread.view() };
        // It may have begun to suspend itself since the first look.
        let waking = waking.map_or_else(|| self.begin_waking(thread), |waking| Ok(Some(waking)))?;
        waking.inspect(|&(key, _)| self.see_awake(thread, key));
        Ok(())
    }

    /// Before JDK 25, a virtual thread that suspends itself first counts as suspended, and then stops its carrier. A
    /// resume between the two leaves it stopped for good, though it counts as running.
    fn begin_waking(&self, thread: &JThread<'_>) -> Result<Option<(ThreadKey, FrameGuard)>> {
        if !(19..25).contains(&self.version().jdk()) || !self.is_virtual(thread)? {
            return Ok(None);
        }
        let key = self.thread_key(thread)?;
        is_suspending_itself(key).then(|| Ok((key, FrameGuard::new(FrameUse::Waking(key))?))).transpose()
    }

    /// Suspending such a thread once more makes the JVM's two records agree, so that the next resume reaches it.
    fn see_awake(&self, thread: &JThread<'_>, key: ThreadKey) {
        for _ in 0..50 {
            if wait_until(Duration::from_millis(20), &mut || !is_suspending_itself(key)) {
                return;
            }
            if self.thread_state(thread).is_ok_and(|state| state.is_suspended()) {
                // That is a new suspension.
                return;
            }
            // SAFETY: the reference is valid. Either call fails if another thread has done its work.
            _ = unsafe {
                (call!(self, SuspendThread, thread.as_raw()), call!(self, ResumeThread, thread.as_raw()))
            };
        }
    }

    /// Suspends several other threads, and gives the outcome for each.
    pub fn suspend_threads<'l>(&self, threads: &[impl AsRef<JThread<'l>>]) -> Result<Vec<Result<()>>> {
        let _change = self.begin_suspending()?;
        let threads = &resolved(threads);
        self.thread_list(threads)?;
        if self.has_current_thread(threads)? {
            let message = "the list has the current thread; suspend that with `suspend_thread`";
            return Err(Error::with_code(ErrorCode::ILLEGAL_ARGUMENT, message));
        }
        let passes = threads.iter().map(|thread| self.keep_alive_to_suspend(thread)).collect();
        let outcomes = self.for_the_living(threads, passes, &SuspendThread, |count, list, codes| {
            // SAFETY: both arrays have `count` elements, and the references are valid.
            unsafe { call!(self, SuspendThreadList, count, list, codes) }
        })?;
        for (thread, _) in threads.iter().zip(&outcomes).filter(|(_, outcome)| outcome.is_ok()) {
            self.note_suspended(thread, true);
        }
        Ok(outcomes)
    }

    /// Resumes several threads, and gives the outcome for each.
    pub fn resume_threads<'l>(&self, threads: &[impl AsRef<JThread<'l>>]) -> Result<Vec<Result<()>>> {
        let threads = &resolved(threads);
        self.thread_list(threads)?;
        let resuming = Vec::from_iter(threads.iter().map(|thread| self.begin_resuming(thread)));
        let pass = |(thread, resuming): (&&JThread<'_>, &Result<FrameGuard>)| {
            resuming.as_ref().map_err(Error::clone)?;
            self.note_suspended(thread, false);
            self.keep_alive(thread)
        };
        let passes = threads.iter().zip(&resuming).map(pass).collect();
        let outcomes = self.for_the_living(threads, passes, &ResumeThread, |count, list, codes| {
            // SAFETY: both arrays have `count` elements, and the references are valid.
            unsafe { call!(self, ResumeThreadList, count, list, codes) }
        })?;
        for (thread, _) in threads.iter().zip(&outcomes).filter(|(_, outcome)| outcome.is_ok()) {
            self.begin_waking(thread)?.inspect(|&(key, _)| self.see_awake(thread, key));
        }
        Ok(outcomes)
    }

    /// Counts as a change, which a detach undoes.
    pub(super) fn begin_suspending(&self) -> Result<Change<'_>> {
        self.0.detaching.resume_threads.set(resume_all);
        self.begin_change()
    }

    pub(super) fn resume_if_suspended(&self, thread: &JThread<'_>) -> Result<()> {
        self.resume_thread(thread).or_else(|error| match error.code() {
            Some(ErrorCode::THREAD_NOT_SUSPENDED | ErrorCode::THREAD_NOT_ALIVE) => Ok(()),
            _ => Err(error),
        })
    }

    /// Makes a call on the threads that have a pass, and gives each thread's outcome in the words of `single`.
    fn for_the_living(
        &self,
        threads: &[&JThread<'_>],
        passes: Vec<Result<Option<Pass>>>,
        single: &FunctionInfo,
        call: impl FnOnce(sys::jint, *const sys::jthread, *mut sys::jvmtiError) -> Result<()>,
    ) -> Result<Vec<Result<()>>> {
        let living: Vec<_> =
            threads.iter().zip(&passes).filter(|(_, pass)| pass.is_ok()).map(|(&thread, _)| thread).collect();
        let (count, list) = self.thread_list(&living)?;
        let mut codes = vec![sys::JVMTI_ERROR_NONE; list.len()];
        call(count, list.as_ptr(), codes.as_mut_ptr())?;
        let mut outcomes = codes.into_iter().map(|code| self.check(single, code));
        Ok(passes.into_iter().map(|pass| pass.and_then(|_| outcomes.next().unwrap_or(Ok(())))).collect())
    }

    pub(super) fn note_suspended(&self, thread: &JThread<'_>, is_suspended: bool) {
        SUSPENSIONS.fetch_add(is_suspended.into(), SeqCst);
        let Ok(key) = self.thread_key(thread) else { return };
        let mut all = self.0.detaching.suspended.lock().ignore_poison();
        _ = if is_suspended { all.insert(key) } else { all.remove(&key) };
    }

    fn has_suspended(&self, thread: &JThread<'_>) -> bool {
        let has = |key| self.0.detaching.suspended.lock().ignore_poison().contains(&key);
        self.thread_key(thread).is_ok_and(has)
    }

    fn begin_resuming(&self, thread: &JThread<'_>) -> Result<FrameGuard> {
        let key = self.thread_key(thread)?;
        let resuming = FrameGuard::new(FrameUse::Resuming(key))?;
        frame_uses().retain(|mark| !matches!(mark, FrameUse::Leaving { thread, .. } if *thread == key));
        Ok(resuming)
    }

    pub(super) fn has_current_thread(&self, threads: &[&JThread<'_>]) -> Result<bool> {
        threads.iter().try_fold(false, |found, thread| Ok(found || self.is_current_thread(thread)?))
    }

    pub(crate) fn is_virtual(&self, thread: &JThread<'_>) -> Result<bool> {
        if self.version().jdk() < 19 {
            return Ok(false);
        }
        let thread = self.resolve_thread(thread)?;
        // SAFETY: any object is a `JObject`.
        self.extends_core_class(unsafe { thread.view() }, "java.lang.BaseVirtualThread")
    }
}

fn is_suspending_itself(key: ThreadKey) -> bool {
    frame_uses().iter().any(|&used| used == FrameUse::Parked(key) || used == FrameUse::Pinned(key))
}

/// Only one agent can suspend threads, and Java cannot suspend a virtual one.
fn resume_all(jvmti: &Jvmti) -> Result<()> {
    let held = jvmti.capabilities()?;
    if !held.contains(Capabilities::SUSPEND) || jvmti.is_scripted() {
        return Ok(());
    }
    if held.contains(Capabilities::SUPPORT_VIRTUAL_THREADS) {
        jvmti.resume_all_virtual_threads(&[])?;
    }
    jvmti.with_jni(|env| {
        let own = jvmti.all_threads(env)?.into_iter().filter(|thread| jvmti.has_suspended(thread));
        own.map(|thread| jvmti.resume_if_suspended(&thread)).fold(Ok(()), Result::and)
    })
}
