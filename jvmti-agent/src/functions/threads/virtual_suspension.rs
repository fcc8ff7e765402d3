//! Suspending and resuming all virtual threads at once.

use std::sync::Arc;

use std::sync::atomic::Ordering::SeqCst;

use jni::objects::JThread;

use super::suspension::SUSPENSIONS;
use crate::env::Jvmti;
use crate::env::polling::wait_briefly;
use crate::env::thread_key::ThreadKey;
use crate::functions::frames::guards::{FrameGuard, FrameUse, frame_uses, virtual_threads_in_use};
use crate::{Capabilities, Error, ErrorCode, GlobalRef, Result};

type Thread = Arc<GlobalRef<JThread<'static>>>;

impl Jvmti {
    /// Suspends every virtual thread but those in `except`, which must have the current one if that is virtual.
    pub fn suspend_all_virtual_threads(&self, except: &[&JThread<'_>]) -> Result<()> {
        let _change = self.begin_suspending()?;
        let (count, list) = self.thread_list(except)?;
        if self.is_virtual(&JThread::null())? && !self.has_current_thread(except)? {
            let message = "the current thread is virtual, so it must be among the exceptions";
            return Err(Error::with_code(ErrorCode::ILLEGAL_ARGUMENT, message));
        }
        // SAFETY: the list has `count` valid references.
        unsafe { call!(self, SuspendAllVirtualThreads, count, list.as_ptr()) }
            .map_err(name_both_capabilities)?;
        SUSPENSIONS.fetch_add(1, SeqCst);
        Ok(())
    }

    /// Resumes every virtual thread but those in `except`.
    ///
    /// One whose frames another thread is using stays suspended, and that is an error. The others go on, and the user
    /// of the frames may be among them, so call it again.
    pub fn resume_all_virtual_threads(&self, except: &[&JThread<'_>]) -> Result<()> {
        self.thread_list(except)?;
        let mut kept: Vec<_> = except.iter().map(|thread| self.thread_key(thread)).collect::<Result<_>>()?;
        let resuming = FrameGuard::new(FrameUse::ResumingAllVirtual)?;
        let singles = self.set_apart(&mut kept)?;
        let mut staying = except.to_vec();
        singles.iter().for_each(|thread| staying.push(thread));
        let (count, list) = self.thread_list(&staying)?;
        // SAFETY: the list has `count` valid references.
        unsafe { call!(self, ResumeAllVirtualThreads, count, list.as_ptr()) }
            .map_err(name_both_capabilities)?;
        frame_uses().retain(
            |mark| !matches!(mark, FrameUse::Leaving { thread, is_virtual: true } if !kept.contains(thread)),
        );
        drop(resuming);
        singles.iter().map(|thread| self.resume_if_suspended(thread)).fold(Ok(()), Result::and)
    }

    /// The threads in use that are not among `kept`, to which they are added. They are resumed one by one: JDK 25
    /// loses track of a thread that suspends itself while all are resumed, and aborts when it is resumed.
    fn set_apart(&self, kept: &mut Vec<ThreadKey>) -> Result<Vec<Thread>> {
        wait_briefly(|| !frame_uses().iter().any(|used| matches!(used, FrameUse::Resuming(_))));
        let is_at_rest = |(used, thread): &(FrameUse, Thread)| {
            matches!(used, FrameUse::Inspected(_))
                || !self.thread_state(thread).is_ok_and(|state| !state.is_suspended())
        };
        wait_briefly(|| virtual_threads_in_use().iter().all(is_at_rest));
        let mut apart = Vec::new();
        for (_, thread) in virtual_threads_in_use() {
            let key = self.thread_key(&thread)?;
            // HotSpot would count a thread that is listed twice as suspended twice.
            if !kept.contains(&key) {
                kept.push(key);
                apart.push(thread);
            }
        }
        Ok(apart)
    }
}

fn name_both_capabilities(error: Error) -> Error {
    match error.code() {
        Some(ErrorCode::MUST_POSSESS_CAPABILITY) => {
            error.context(format_args!("this also needs {}", Capabilities::SUPPORT_VIRTUAL_THREADS))
        }
        _ => error,
    }
}
