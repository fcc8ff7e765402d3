//! Threads, their storage and their stacks.

use std::ffi::c_void;
use std::ptr;

use super::agent_thread::AgentThread;
use super::arguments::{Out, Thread, count};
use super::environment::Environment;
use super::{Reference, Shared, Status, ThreadId, Vm, lock};
use crate::sys::{self, jint, jthread};
use crate::{ErrorCode, Frame};

impl<V: Vm> Shared<V> {
    pub(super) fn current_reference(&self) -> Status<jthread> {
        self.vm().thread_reference(self.vm().current_thread().ok_or(ErrorCode::UNATTACHED_THREAD)?)
    }
}

impl<V: Vm> Environment<V> {
    pub(super) fn live(&self, thread: Thread) -> Status<ThreadId> {
        match thread.0 {
            Some(thread) => self.vm().thread_id(thread),
            None => self.vm().current_thread().ok_or(ErrorCode::UNATTACHED_THREAD),
        }
    }

    fn reference(&self, thread: Thread) -> Status<Reference<'_>> {
        if let Some(thread) = thread.0 {
            return Ok(thread);
        }
        // SAFETY: a `Vm` vouches for its references, and this one is used within the call.
        unsafe { Reference::new(self.shared().current_reference()?) }.ok_or(ErrorCode::INVALID_THREAD)
    }

    pub(super) fn current_thread(&self, out: Out<jthread>) -> Status {
        out.put(self.shared().current_reference()?)
    }

    pub(super) fn all_threads(&self, length: Out<jint>, out: Out<*mut jthread>) -> Status {
        self.put_array(&self.vm().all_threads()?, length, out)
    }

    pub(super) fn thread_info(&self, thread: Thread, out: Out<sys::jvmtiThreadInfo>) -> Status {
        let thread = self.vm().thread_info(self.reference(thread)?)?;
        out.put(sys::jvmtiThreadInfo { name: self.text(&thread.name)?, ..thread.info })
    }

    pub(super) fn thread_state(&self, thread: Thread, out: Out<jint>) -> Status {
        out.put(self.vm().thread_state(self.reference(thread)?)?)
    }

    pub(super) fn thread_storage(&self, thread: Thread, out: Out<*mut c_void>) -> Status {
        let thread = self.live(thread)?;
        let storage = lock(&self.events().owner().storage);
        let value = storage.get(&thread).and_then(|values| values.get(&self.id()));
        out.put(value.map_or(ptr::null_mut(), |&address| ptr::with_exposed_provenance_mut(address)))
    }

    pub(super) fn set_thread_storage(&self, thread: Thread, data: *const c_void) -> Status {
        let (id, storage) = (self.live(Thread(thread.0))?, &self.events().owner().storage);
        lock(storage).entry(id).or_default().insert(self.id(), data.expose_provenance());
        // A thread that ended meanwhile has not seen this value.
        self.live(thread).map(drop).inspect_err(|_| drop(lock(storage).remove(&id)))
    }

    /// # Safety
    /// `function` is fit to be called with this environment and `data`, on another thread.
    pub(super) unsafe fn run_agent_thread(
        &self,
        thread: Thread,
        function: sys::jvmtiStartFunction,
        data: *const c_void,
        priority: jint,
    ) -> Status {
        let thread = thread.0.ok_or(ErrorCode::INVALID_THREAD)?;
        if !(sys::JVMTI_THREAD_MIN_PRIORITY..=sys::JVMTI_THREAD_MAX_PRIORITY).contains(&priority) {
            return Err(ErrorCode::INVALID_PRIORITY);
        }
        let host = self.host.upgrade().ok_or(ErrorCode::INVALID_ENVIRONMENT)?;
        let (env, data) = (self.as_raw().expose_provenance(), data.expose_provenance());
        let body = move || {
            let (jni, thread) = (host.vm().jni_env(), host.current_reference()?);
            // SAFETY: a `Vm` vouches for `jni` and `thread`, the agent for its function, and `host` keeps `env`.
            unsafe {
                host.events.dispatch_thread_start(jni, thread);
                function(ptr::with_exposed_provenance_mut(env), jni, ptr::with_exposed_provenance_mut(data));
                host.events.dispatch_thread_end(jni, thread);
            }
            Ok(())
        };
        self.vm().start_thread(thread, AgentThread { priority, body: Box::new(body) })
    }

    pub(super) fn frame_count(&self, thread: Thread, out: Out<jint>) -> Status {
        out.put(count(self.vm().frame_count(self.live(thread)?)?)?)
    }

    pub(super) fn frame(&self, thread: ThreadId, depth: jint) -> Status<Frame> {
        let depth = usize::try_from(depth).map_err(|_| ErrorCode::ILLEGAL_ARGUMENT)?;
        self.vm().stack(thread)?.get(depth).copied().ok_or(ErrorCode::NO_MORE_FRAMES)
    }

    pub(super) fn frame_location(
        &self,
        thread: Thread,
        depth: jint,
        method: Out<sys::jmethodID>,
        location: Out<sys::jlocation>,
    ) -> Status {
        let frame = self.frame(self.live(thread)?, depth)?;
        method.put(frame.method().as_raw())?;
        location.put(frame.location())
    }

    /// # Safety
    /// `out` has room for `limit` frames.
    pub(super) unsafe fn stack_trace(
        &self,
        thread: Thread,
        start: jint,
        limit: jint,
        out: Out<sys::jvmtiFrameInfo>,
        length: Out<jint>,
    ) -> Status {
        let thread = self.live(thread)?;
        let limit = usize::try_from(limit).map_err(|_| ErrorCode::ILLEGAL_ARGUMENT)?;
        let (stack, distance) = (self.vm().stack(thread)?, start.unsigned_abs() as usize);
        let first = match start {
            ..0 => stack.len().checked_sub(distance),
            0 => Some(0),
            1.. => (distance < stack.len()).then_some(distance),
        };
        let frames = stack[first.ok_or(ErrorCode::ILLEGAL_ARGUMENT)?..].iter().take(limit);
        length.put(count(frames.len())?)?;
        let raw = |frame: &Frame| sys::jvmtiFrameInfo {
            method: frame.method().as_raw(),
            location: frame.location(),
        };
        // SAFETY: there are at most `limit`.
        unsafe { out.put_all(frames.map(raw)) };
        Ok(())
    }
}
