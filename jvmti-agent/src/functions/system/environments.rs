//! Creating and ending environments.

use std::ptr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering};

use jni::objects::JThread;
use jvmti_core::EventCallbacks;
use jvmti_core::events::ClassFileLoadHook;

use crate::env::start_up::Loading;
use crate::env::state::EnvState;
use crate::env::vm_kind::VM_NAME;
use crate::env::{Environment, Jvmti};
use crate::{Error, EventId, Result, Version, VmKind, sys};

/// JVMTI 1.2, which every JDK since 7 grants, with all of its newer functions and events.
const REQUESTED_VERSION: sys::jint = 0x3001_0200;

/// What ART grants in its place to an app that is not debuggable. The functions are the same.
const ART_VERSION: sys::jint = 0x7001_0200;

impl Jvmti {
    /// Another environment, for work that the agent's tags and events must not show. [`release`] ends it.
    pub(crate) fn side_environment(&self, capabilities: crate::Capabilities) -> Result<Self> {
        // HotSpot's `GetEnv` takes the current thread for a Java thread. This call refuses any other.
        self.potential_capabilities()?;
        // SAFETY: it is the same VM, which outlives both.
        let side = unsafe { create(self.0.vm, self.env_state()) }?;
        side.add_capabilities(capabilities).inspect_err(|_| release(&side))?;
        Ok(side)
    }

    /// A side environment with a load hook. Being the newest, it gets what the others' hooks have made of a class.
    ///
    /// # Safety
    /// `hook` may run on any thread.
    pub(crate) unsafe fn last_load_hook(
        &self,
        capabilities: crate::Capabilities,
        hook: <ClassFileLoadHook as jvmti_core::RawEvent>::Callback,
    ) -> Result<Self> {
        let (side, mut callbacks) = (self.side_environment(capabilities)?, EventCallbacks::default());
        callbacks.set::<ClassFileLoadHook>(Some(hook));
        // SAFETY: the caller vouches for the hook.
        unsafe { side.set_callbacks(&callbacks) }
            .and_then(|()| side.switch_in_jvm(EventId::CLASS_FILE_LOAD_HOOK, &Default::default(), true))
            .inspect_err(|_| release(&side))?;
        Ok(side)
    }

    /// Switches an event of a side environment, which has no subscribers. A null thread stands for all.
    pub(crate) fn switch_in_jvm(&self, event: EventId, thread: &JThread<'_>, on: bool) -> Result<()> {
        let mode = if on { sys::JVMTI_ENABLE } else { sys::JVMTI_DISABLE };
        // SAFETY: the JVM checks the event, and the reference is null or valid.
        unsafe { call!(self, SetEventNotificationMode, mode, event.as_raw(), thread.as_raw()) }
    }

    pub(crate) fn ask_vm_kind(&self) -> VmKind {
        let _loading = Loading::begin();
        let name = self.system_property(VM_NAME).ok().flatten().unwrap_or_default();
        VmKind::from_name(&String::from_utf8_lossy(&name))
    }
}

/// Creates an environment.
///
/// # Safety
/// `vm` is a `JavaVM` that outlives every use of the environment, and that is as far as `life` says.
pub unsafe fn create(vm: *mut sys::JavaVM, life: EnvState) -> Result<Jvmti> {
    let mut raw = ptr::null_mut();
    // SAFETY: the caller vouches for `vm`.
    let mut ask = |version| unsafe { ((**vm).v1_2.GetEnv)(vm, &raw mut raw, version) };
    let status = match ask(REQUESTED_VERSION) {
        sys::JNI_EVERSION => ask(ART_VERSION),
        status => status,
    };
    if status != sys::JNI_OK || raw.is_null() {
        return Err(Error::msg(format_args!("this JVM does not offer JVMTI 1.2: GetEnv gave {status}")));
    }
    let environment = |version, vm_kind| {
        let (is_attached, life) = (life != EnvState::Starting, AtomicU8::new(life as u8));
        Jvmti(
            Arc::new(Environment {
                raw: raw.cast(),
                vm,
                version,
                vm_kind,
                life,
                has_started: is_attached.into(),
                is_attached,
                is_dying: false.into(),
                modes: Default::default(),
                methods: Default::default(),
                method_owners: Default::default(),
                releases: Default::default(),
                records: Default::default(),
                endings: Default::default(),
                storage: Default::default(),
                has_walked: false.into(),
                has_writable_table: false.into(),
                result_keeper: Default::default(),
                detaching: Default::default(),
                per_thread: Default::default(),
                health: Default::default(),
                layout: Default::default(),
                capabilities: Default::default(),
                requests: Default::default(),
                cleared: Default::default(),
                intervals: Default::default(),
            }),
            Default::default(),
        )
    };
    let unknown = environment(Version::from_raw(REQUESTED_VERSION), VmKind::Other);
    // SAFETY: the only argument is the result.
    let version = unsafe { get!(&unknown, GetVersionNumber) }?;
    Ok(environment(Version::from_raw(version), unknown.ask_vm_kind()))
}

/// Ends an environment. Every later call through any clone of `jvmti` gives an error.
///
/// The JVM frees a disposed environment, so while the agent keeps a clone, which another thread may be using
/// this instant, the environment is only emptied. So it is on a VM that may free it under a running callback,
/// as ART does.
pub(crate) fn release(jvmti: &Jvmti) {
    empty(jvmti);
    jvmti.0.result_keeper.get().inspect(|side| release(side));
    jvmti.0.life.store(EnvState::Disposed as u8, Ordering::SeqCst);
    if Arc::strong_count(&jvmti.0) == 1 && jvmti.vm_kind().is_like_hotspot() {
        let env = jvmti.as_raw();
        // SAFETY: only a callback that is already running can still reach the environment, and this VM does not
        // free one while a thread is in a callback.
        unsafe { (**env).DisposeEnvironment.map(|dispose| dispose(env)) };
    }
}

/// Takes the callbacks and the capabilities from an environment, which stays usable.
pub(crate) fn empty(jvmti: &Jvmti) {
    // Nothing is left to do about a failure here.
    // SAFETY: the table has no callback.
    let _ = unsafe { jvmti.set_callbacks(&Default::default()) };
    let _ = jvmti.capabilities().and_then(|held| jvmti.give_back(held));
    jvmti.0.method_owners.forget();
    jvmti.release_dropped();
}
