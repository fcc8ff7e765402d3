//! What a `JavaVM*` points to.

use std::ffi::c_void;
use std::ptr;
use std::sync::{Arc, Weak};

use jni::strings::JNIStr;

use super::Environment;
use super::hosted::contain;
use super::{Shared, Vm};
use crate::Phase;
use crate::sys::{self, JavaVM, jint};

#[repr(C)]
pub(super) struct Invocation<V> {
    functions: &'static Functions,
    host: Weak<Shared<V>>,
}

type Attach = unsafe extern "system" fn(*mut JavaVM, *mut *mut c_void, *const sys::JavaVMAttachArgs) -> jint;

/// C's `JNIInvokeInterface_`, which `jni` does not let others make.
#[repr(C)]
struct Functions {
    reserved: [usize; 3],
    destroy: extern "system" fn(*mut JavaVM) -> jint,
    attach: Attach,
    detach: unsafe extern "system" fn(*mut JavaVM) -> jint,
    get_env: unsafe extern "system" fn(*mut JavaVM, *mut *mut c_void, jint) -> jint,
    attach_as_daemon: Attach,
}

const _: () = assert!(size_of::<Functions>() == size_of::<sys::JNIInvokeInterface_>());

impl<V: Vm> Invocation<V> {
    pub(super) fn new(host: Weak<Shared<V>>) -> Self {
        let functions = &const {
            Functions {
                reserved: [0; 3],
                destroy,
                attach: attach::<V, false>,
                detach: detach::<V>,
                get_env: get_env::<V>,
                attach_as_daemon: attach::<V, true>,
            }
        };
        Self { functions, host }
    }
}

/// # Safety
/// `vm` is that of a live `Host<V>`.
unsafe fn enter<V: Vm>(vm: *mut JavaVM, name: &str, body: impl FnOnce(&Arc<Shared<V>>) -> jint) -> jint {
    // SAFETY: the caller vouches for `vm`.
    let host = unsafe { &(*vm.cast::<Invocation<V>>()).host };
    contain(name, || host.upgrade().map(|host| body(&host))).flatten().unwrap_or(sys::JNI_ERR)
}

/// # Safety
/// As for `enter`, and `out` is null or a place for a pointer.
unsafe fn give<V: Vm>(
    vm: *mut JavaVM,
    name: &str,
    out: *mut *mut c_void,
    body: impl FnOnce(&Arc<Shared<V>>) -> Result<*mut c_void, jint>,
) -> jint {
    if out.is_null() {
        return sys::JNI_EINVAL;
    }
    // SAFETY: the caller vouches for both.
    unsafe {
        out.write(ptr::null_mut());
        enter(vm, name, |host| body(host).map(|env| out.write(env)).err().unwrap_or(sys::JNI_OK))
    }
}

/// When the VM ends is not for an agent to say.
extern "system" fn destroy(_: *mut JavaVM) -> jint {
    sys::JNI_ERR
}

unsafe extern "system" fn get_env<V: Vm>(vm: *mut JavaVM, out: *mut *mut c_void, version: jint) -> jint {
    let find = |host: &Arc<Shared<V>>| match version & sys::JVMTI_VERSION_MASK_INTERFACE_TYPE {
        sys::JVMTI_VERSION_INTERFACE_JVMTI if !is_jvmti_version(version) => Err(sys::JNI_EVERSION),
        sys::JVMTI_VERSION_INTERFACE_JVMTI => match host.events.phase() {
            Phase::ONLOAD | Phase::LIVE => Ok(Environment::create(host).cast()),
            _ => Err(sys::JNI_EDETACHED),
        },
        _ => match host.vm().jni_env() {
            jni if jni.is_null() && host.vm().current_thread().is_none() => Err(sys::JNI_EDETACHED),
            jni if jni.is_null() || !(sys::JNI_VERSION_1_1..=sys::JNI_VERSION_24).contains(&version) => {
                Err(sys::JNI_EVERSION)
            }
            jni => Ok(jni.cast()),
        },
    };
    // SAFETY: these are an agent's arguments to this function of a host.
    unsafe { give(vm, "GetEnv", out, find) }
}

fn is_jvmti_version(version: jint) -> bool {
    let major = |version| (version & sys::JVMTI_VERSION_MASK_MAJOR) >> sys::JVMTI_VERSION_SHIFT_MAJOR;
    let minor = (version & sys::JVMTI_VERSION_MASK_MINOR) >> sys::JVMTI_VERSION_SHIFT_MINOR;
    match major(version) {
        1 => minor <= 2,
        asked => (9..=major(sys::JVMTI_VERSION)).contains(&asked) && minor == 0,
    }
}

unsafe extern "system" fn attach<V: Vm, const IS_DAEMON: bool>(
    vm: *mut JavaVM,
    out: *mut *mut c_void,
    args: *const sys::JavaVMAttachArgs,
) -> jint {
    let attach = |host: &Arc<Shared<V>>| {
        if host.vm().current_thread().is_none() {
            // SAFETY: the arguments and their name are each null or valid.
            let name = unsafe {
                args.as_ref()
                    .filter(|args| !args.name.is_null())
                    .map(|args| JNIStr::from_ptr(args.name).to_str())
            };
            host.vm().attach_current_thread(name.as_deref(), IS_DAEMON).map_err(|_| sys::JNI_ERR)?;
            if host.vm().jni_env().is_null() {
                // The agent is about to be refused, and so will not detach.
                host.vm().detach_current_thread().map_err(|_| sys::JNI_ERR)?;
            }
        }
        let jni = host.vm().jni_env();
        if jni.is_null() { Err(sys::JNI_EVERSION) } else { Ok(jni.cast()) }
    };
    // SAFETY: these are an agent's arguments to this function of a host.
    unsafe { give(vm, "AttachCurrentThread", out, attach) }
}

unsafe extern "system" fn detach<V: Vm>(vm: *mut JavaVM) -> jint {
    let detach = |host: &Arc<Shared<V>>| {
        let is_detached = host.vm().current_thread().is_none() || host.vm().detach_current_thread().is_ok();
        if is_detached { sys::JNI_OK } else { sys::JNI_ERR }
    };
    // SAFETY: an agent calls this with a host's `JavaVM`.
    unsafe { enter(vm, "DetachCurrentThread", detach) }
}
