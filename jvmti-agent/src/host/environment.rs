//! What a `jvmtiEnv*` points to.

use std::ffi::{CStr, c_char, c_void};
use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering};
use std::sync::{Arc, Weak};

use super::arguments::Out;
use super::{EnvironmentId, EventHandler, Hosted, Shared, Status, Vm, lock};
use crate::env::vm_kind::{VM_NAME, vm_name};
use crate::{Capabilities, ErrorCode, sys};

#[repr(C)]
pub(super) struct Environment<V> {
    functions: sys::jvmtiEnv,
    pub(super) host: Weak<Shared<V>>,
    id: EnvironmentId,
    is_valid: AtomicBool,
    storage: AtomicPtr<c_void>,
}

// SAFETY: the table is constant, and the other fields are `Send + Sync`.
unsafe impl<V: Send + Sync> Send for Environment<V> {}
// SAFETY: as above.
unsafe impl<V: Send + Sync> Sync for Environment<V> {}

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

    pub(super) fn events(&self) -> &EventHandler<Hosted<V>> {
        &self.shared().events
    }

    pub(super) fn vm(&self) -> &V {
        self.shared().vm()
    }

    pub(super) fn id(&self) -> EnvironmentId {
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
        let Some(bit) = function.capability else { return Ok(()) };
        let needed = Capabilities::from_raw(sys::jvmtiCapabilities::from_bits(1 << bit));
        let is_held = self.events().capabilities(self.id)?.contains(needed);
        is_held.then_some(()).ok_or(ErrorCode::MUST_POSSESS_CAPABILITY)
    }

    pub(super) fn dispose(&self) -> Status {
        self.is_valid.store(false, Ordering::Release);
        lock(&self.events().owner().storage).retain(|_, values| {
            values.remove(&self.id);
            !values.is_empty()
        });
        self.events().dispose_environment(self.id)
    }

    pub(super) fn version(&self, out: Out<sys::jint>) -> Status {
        out.put(sys::JVMTI_VERSION)
    }

    pub(super) fn phase(&self, out: Out<sys::jvmtiPhase>) -> Status {
        out.put(self.events().phase().as_raw())
    }

    pub(super) fn property(&self, name: &CStr, out: Out<*mut c_char>) -> Status {
        if name.to_bytes() != VM_NAME.as_bytes() {
            return Err(ErrorCode::NOT_AVAILABLE);
        }
        out.put(self.text(vm_name(self.vm().poses_as()))?)
    }

    pub(super) fn error_name(&self, error: sys::jvmtiError, out: Out<*mut c_char>) -> Status {
        let name = ErrorCode::from_raw(error).name().ok_or(ErrorCode::ILLEGAL_ARGUMENT)?;
        out.put(self.text(&format!("JVMTI_ERROR_{name}"))?)
    }

    pub(super) fn storage(&self, out: Out<*mut c_void>) -> Status {
        out.put(self.storage.load(Ordering::Acquire))
    }

    pub(super) fn set_storage(&self, data: *const c_void) -> Status {
        self.storage.store(data.cast_mut(), Ordering::Release);
        Ok(())
    }

    pub(super) fn as_raw(&self) -> *mut sys::jvmtiEnv {
        ptr::from_ref(self).cast_mut().cast()
    }
}
