//! What a `jvmtiEnv*` points to.

use std::ffi::c_void;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{Arc, Weak};
use std::{fmt, ptr};

use super::{Environment, EnvironmentId, EventHandler, Hosted, Shared, Status, Vm, lock};
use crate::{Capabilities, ErrorCode, Phase, sys};

impl<V: Vm> Environment<V> {
    pub(super) fn create(host: &Arc<Shared<V>>) -> *mut sys::jvmtiEnv {
        let mut environments = lock(&host.environments);
        let env = Arc::new_cyclic(|env: &Weak<Self>| Self {
            functions: &raw const host.table,
            host: Arc::downgrade(host),
            id: host.events.add_environment(env.as_ptr().cast_mut().cast()),
            is_valid: true.into(),
            storage: AtomicPtr::default(),
        });
        let raw = Arc::as_ptr(&env).cast_mut().cast();
        environments.push(env);
        raw
    }

    pub(super) fn shared(&self) -> &Shared<V> {
        // SAFETY: the host owns this environment, and so outlives it.
        unsafe { &*self.host.as_ptr() }
    }

    /// The VM's event handler.
    pub fn events(&self) -> &EventHandler<Hosted<V>> {
        &self.shared().events
    }

    pub(super) fn vm(&self) -> &V {
        self.shared().vm()
    }

    /// Tells environments apart, as tags must.
    pub fn id(&self) -> EnvironmentId {
        self.id
    }

    pub(super) fn is_valid(&self) -> bool {
        self.is_valid.load(Ordering::Acquire)
    }

    /// The checks that come before those of the arguments.
    pub(super) fn admit(&self, function: &sys::FunctionInfo) -> Status {
        if !self.is_valid() {
            return Err(ErrorCode::INVALID_ENVIRONMENT);
        }
        if !function.phases.contains(&self.events().phase().as_raw()) {
            return Err(ErrorCode::WRONG_PHASE);
        }
        let bits =
            function.capability.into_iter().chain(function.also_needs).fold(0, |bits, bit| bits | 1 << bit);
        let needed = Capabilities::from_raw(sys::jvmtiCapabilities::from_bits(bits));
        let is_held = bits == 0 || self.get_capabilities()?.contains(needed);
        is_held.then_some(()).ok_or(ErrorCode::MUST_POSSESS_CAPABILITY)
    }

    /// The `jvmtiEnv*` that the agent has.
    pub fn as_raw(&self) -> *mut sys::jvmtiEnv {
        ptr::from_ref(self).cast_mut().cast()
    }
}

#[allow(missing_docs, reason = "each is the JVMTI function of its name")]
impl<V: Vm> Environment<V> {
    pub fn dispose_environment(&self) -> Status {
        self.is_valid.store(false, Ordering::Release);
        lock(&self.events().owner().storage).retain(|_, values| {
            values.remove(&self.id);
            !values.is_empty()
        });
        self.events().dispose_environment(self.id)
    }

    pub fn get_version_number(&self) -> Status<sys::jint> {
        Ok(sys::JVMTI_VERSION)
    }

    pub fn get_phase(&self) -> Status<Phase> {
        Ok(self.events().phase())
    }

    pub fn get_error_name(&self, error: ErrorCode) -> Status<String> {
        error.name().map(|name| format!("JVMTI_ERROR_{name}")).ok_or(ErrorCode::ILLEGAL_ARGUMENT)
    }

    pub fn get_environment_local_storage(&self) -> Status<*mut c_void> {
        Ok(self.storage.load(Ordering::Acquire))
    }

    /// # Safety
    /// As for [`Vm::set_environment_local_storage`].
    pub unsafe fn set_environment_local_storage(&self, data: *const c_void) -> Status {
        self.storage.store(data.cast_mut(), Ordering::Release);
        Ok(())
    }

    pub fn allocate(&self, size: sys::jlong) -> Status<*mut u8> {
        if size < 0 {
            return Err(ErrorCode::ILLEGAL_ARGUMENT);
        }
        self.events().owner().memory.allocate(size.try_into().map_err(|_| ErrorCode::OUT_OF_MEMORY)?)
    }

    /// # Safety
    /// As for [`Vm::deallocate`].
    pub unsafe fn deallocate(&self, memory: *mut u8) -> Status {
        self.events().owner().memory.release(memory)
    }
}

impl<V> fmt::Debug for Environment<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Environment").field("id", &self.id).finish_non_exhaustive()
    }
}
