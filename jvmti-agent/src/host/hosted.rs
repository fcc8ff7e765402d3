//! A VM as the owner of the host's event handler.

use std::collections::HashMap;
use std::fmt;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Mutex, Weak};

use jni::strings::JNIStr;
use jvmti_core::__private::panics::describe;

use super::blocks::Memory;
use super::monitors::Interrupts;
use super::{CompiledMethod, EnvironmentId, Owner, Reference, Shared, Status, Target, ThreadId, Vm, lock};
use crate::report::report;
use crate::{ErrorCode, EventId, sys};

/// The [`Owner`] of a host's [`EventHandler`](super::EventHandler).
pub struct Hosted<V> {
    pub(super) vm: V,
    host: Weak<Shared<V>>,
    pub(super) memory: Memory,
    pub(super) interrupts: Interrupts,
    /// Thread-local storage, as exposed addresses.
    pub(super) storage: Mutex<HashMap<ThreadId, HashMap<EnvironmentId, usize>>>,
}

impl<V> Hosted<V> {
    pub(super) fn new(vm: V, host: Weak<Shared<V>>) -> Self {
        Self {
            vm,
            host,
            memory: Memory::default(),
            interrupts: Interrupts::default(),
            storage: Mutex::default(),
        }
    }
}

// The hooks are caught here, so that the handler finishes or undoes the change that it is making.
impl<V: Vm> Owner for Hosted<V> {
    #[inline]
    unsafe fn thread_id(&self, thread: sys::jthread) -> Status<ThreadId> {
        // SAFETY: the caller vouches for `thread`.
        self.vm.thread_id(unsafe { Reference::new(thread) }.ok_or(ErrorCode::INVALID_THREAD)?)
    }

    fn current_thread(&self) -> Status<ThreadId> {
        self.vm.current_thread().ok_or(ErrorCode::UNATTACHED_THREAD)
    }

    unsafe fn deallocate(&self, memory: *mut u8) {
        // Bytes that an agent did not get from `Allocate` are left alone.
        // SAFETY: the caller's promise is the same.
        let _ = self.host.upgrade().map(|host| unsafe { host.deallocate(memory) });
    }

    fn posts_extension_event(&self, event: EventId) -> bool {
        self.vm.posts_extension_event(event)
    }

    fn first_enable(&self, event: EventId, target: Target) -> Status {
        contain("first_enable", || self.vm.first_enable(event, target)).unwrap_or(Err(ErrorCode::INTERNAL))
    }

    fn last_disable(&self, event: EventId, target: Target) {
        contain("last_disable", || self.vm.last_disable(event, target));
    }

    fn set_allocation_listener(&self, is_installed: bool) {
        contain("set_allocation_listener", || self.vm.set_allocation_listener(is_installed));
    }

    fn forget_thread(&self, thread: ThreadId) {
        lock(&self.storage).remove(&thread);
        self.interrupts.take(thread);
    }

    #[inline]
    fn with_local_frame(&self, jni: *mut sys::JNIEnv, callback: &mut dyn FnMut()) {
        self.vm.with_local_frame(jni, callback);
    }

    fn frame_count(&self, thread: ThreadId) -> Status<usize> {
        self.vm.frame_count(thread)
    }

    fn compiled_methods(&self, each: &mut dyn FnMut(&CompiledMethod)) {
        self.vm.compiled_methods(each);
    }

    fn dynamic_code(&self, each: &mut dyn FnMut(&JNIStr, usize, usize)) {
        self.vm.dynamic_code(each);
    }
}

impl<V> fmt::Debug for Hosted<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Hosted").finish_non_exhaustive()
    }
}

/// Runs `f` under a call from C. A panic is reported, and gives `None`.
pub(super) fn contain<T>(function: &str, f: impl FnOnce() -> T) -> Option<T> {
    panic::catch_unwind(AssertUnwindSafe(f))
        .map_err(|payload| report(format_args!("in {function}, the VM {}", describe(payload))))
        .ok()
}
