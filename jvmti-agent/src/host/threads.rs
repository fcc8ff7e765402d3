//! Threads, their storage and their stacks.

use std::ffi::c_void;
use std::ptr;

use super::Environment;
use super::agent_thread::AgentThread;
use super::results::count;
use super::{Reference, Shared, Status, ThreadDescription, ThreadId, Vm, lock};
use crate::sys::{self, jint, jthread};
use crate::{ErrorCode, Frame, MethodId};

impl<V: Vm> Shared<V> {
    pub(super) fn current_reference(&self) -> Status<jthread> {
        self.vm().thread_reference(self.vm().current_thread().ok_or(ErrorCode::UNATTACHED_THREAD)?)
    }
}

impl<V: Vm> Environment<V> {
    /// The number of a thread that is alive, or for `None` of the current one.
    pub(super) fn live_thread(&self, thread: Option<Reference<'_>>) -> Status<ThreadId> {
        match thread {
            Some(thread) => self.vm().thread_id(thread),
            None => self.vm().current_thread().ok_or(ErrorCode::UNATTACHED_THREAD),
        }
    }

    fn reference<'a>(&'a self, thread: Option<Reference<'a>>) -> Status<Reference<'a>> {
        if let Some(thread) = thread {
            return Ok(thread);
        }
        // SAFETY: a `Vm` vouches for its references, and this one is used within the call.
        unsafe { Reference::new(self.shared().current_reference()?) }.ok_or(ErrorCode::INVALID_THREAD)
    }
}

#[allow(missing_docs, reason = "each is the JVMTI function of its name")]
impl<V: Vm> Environment<V> {
    pub fn get_current_thread(&self) -> Status<jthread> {
        self.shared().current_reference()
    }

    pub fn get_all_threads(&self) -> Status<Vec<jthread>> {
        self.vm().all_threads()
    }

    pub fn get_thread_info(&self, thread: Option<Reference<'_>>) -> Status<ThreadDescription> {
        self.vm().thread_info(self.reference(thread)?)
    }

    pub fn get_thread_state(&self, thread: Option<Reference<'_>>) -> Status<jint> {
        let state = self.vm().thread_state(self.reference(thread)?)?;
        let is_interrupted =
            self.live_thread(thread).is_ok_and(|id| self.events().owner().interrupts.is_pending(id));
        Ok(if is_interrupted { state | sys::JVMTI_THREAD_STATE_INTERRUPTED } else { state })
    }

    pub fn interrupt_thread(&self, thread: Reference<'_>) -> Status {
        self.vm().thread_id(thread).map(|id| self.events().owner().interrupts.send(id))
    }

    pub fn get_thread_local_storage(&self, thread: Option<Reference<'_>>) -> Status<*mut c_void> {
        let thread = self.live_thread(thread)?;
        let storage = lock(&self.events().owner().storage);
        let value = storage.get(&thread).and_then(|values| values.get(&self.id()));
        Ok(value.map_or(ptr::null_mut(), |&address| ptr::with_exposed_provenance_mut(address)))
    }

    /// # Safety
    /// As for [`Vm::set_thread_local_storage`].
    pub unsafe fn set_thread_local_storage(
        &self,
        thread: Option<Reference<'_>>,
        data: *const c_void,
    ) -> Status {
        let (id, storage) = (self.live_thread(thread)?, &self.events().owner().storage);
        lock(storage).entry(id).or_default().insert(self.id(), data.expose_provenance());
        // A thread that ended meanwhile has not seen this value.
        self.live_thread(thread).map(drop).inspect_err(|_| drop(lock(storage).remove(&id)))
    }

    /// # Safety
    /// As for [`Vm::run_agent_thread`].
    pub unsafe fn run_agent_thread(
        &self,
        thread: Reference<'_>,
        function: sys::jvmtiStartFunction,
        data: *const c_void,
        priority: jint,
    ) -> Status {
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

    pub fn get_frame_count(&self, thread: Option<Reference<'_>>) -> Status<jint> {
        count(self.vm().frame_count(self.live_thread(thread)?)?)
    }

    pub fn get_frame_location(
        &self,
        thread: Option<Reference<'_>>,
        depth: usize,
    ) -> Status<(MethodId, sys::jlocation)> {
        let stack = self.vm().stack(self.live_thread(thread)?)?;
        stack.get(depth).map(|frame| (frame.method(), frame.location())).ok_or(ErrorCode::NO_MORE_FRAMES)
    }

    pub fn get_stack_trace(
        &self,
        thread: Option<Reference<'_>>,
        start: jint,
        limit: usize,
    ) -> Status<Vec<Frame>> {
        let (stack, distance) = (self.vm().stack(self.live_thread(thread)?)?, start.unsigned_abs() as usize);
        let first = match start {
            ..0 => stack.len().checked_sub(distance),
            0 => Some(0),
            1.. => (distance < stack.len()).then_some(distance),
        };
        Ok(stack.into_iter().skip(first.ok_or(ErrorCode::ILLEGAL_ARGUMENT)?).take(limit).collect())
    }
}
