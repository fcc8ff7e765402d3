//! Plays a C agent that does the same to HotSpot's environments and to those of an `EventHandler`.
//!
//! One more real environment feeds the handler. It has only the events that the handler's hooks enable.

/// Calls a JVMTI function, and gives its error code.
macro_rules! call {
    ($env:expr, $function:ident $(, $arg:expr)*) => {{
        let env: *mut jvmti_core::sys::jvmtiEnv = $env;
        ((**env).$function.unwrap())(env $(, $arg)*)
    }};
}

mod feeder;
mod log;
mod operations;

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering};

use jvmti_core::{Capabilities, sys};

static VM: AtomicPtr<sys::JavaVM> = AtomicPtr::new(null_mut());

const WANTED: Capabilities = Capabilities::GENERATE_METHOD_ENTRY_EVENTS
    .union(Capabilities::GENERATE_METHOD_EXIT_EVENTS)
    .union(Capabilities::GENERATE_EXCEPTION_EVENTS)
    .union(Capabilities::GENERATE_MONITOR_EVENTS)
    .union(Capabilities::GENERATE_VM_OBJECT_ALLOC_EVENTS)
    .union(Capabilities::SUPPORT_VIRTUAL_THREADS)
    .union(Capabilities::TAG_OBJECTS);

/// A real environment with those of the capabilities that this JVM has, and which they are.
fn real_environment(wanted: Capabilities) -> (*mut sys::jvmtiEnv, Capabilities) {
    let (vm, mut env, mut potential) = (VM.load(Ordering::Acquire), null_mut(), Default::default());
    // SAFETY: the VM is the one that loaded us, and the pointers are to locals.
    unsafe {
        assert_eq!(((**vm).v1_2.GetEnv)(vm, &mut env, sys::JVMTI_VERSION_1_2), 0);
        assert_eq!(call!(env.cast(), GetPotentialCapabilities, &mut potential), 0);
        let held = wanted.without(wanted.without(Capabilities::from_raw(potential)));
        assert_eq!(call!(env.cast(), AddCapabilities, &held.as_raw()), 0);
        (env.cast(), held)
    }
}

#[unsafe(no_mangle)]
extern "system" fn Agent_OnLoad(vm: *mut sys::JavaVM, _options: *mut c_void, _: *mut c_void) -> sys::jint {
    VM.store(vm, Ordering::Release);
    feeder::start();
    0
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_Differential_register(
    jni: *mut sys::JNIEnv,
    _: sys::jclass,
    thread: sys::jthread,
) {
    // SAFETY: the arguments are those of a native method.
    unsafe { feeder::register(((**jni).v1_2.NewGlobalRef)(jni, thread)) }
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_Differential_watch(_: *mut sys::JNIEnv, _: sys::jclass, thread: sys::jthread) {
    // SAFETY: the thread is a native method's argument.
    log::watch(unsafe { feeder::number(thread) });
}

#[unsafe(no_mangle)]
extern "system" fn Java_Differential_operate(_: *mut sys::JNIEnv, _: sys::jclass, seed: sys::jlong) {
    operations::operate(seed.cast_unsigned());
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_Differential_report(
    jni: *mut sys::JNIEnv,
    class: sys::jclass,
    main: sys::jthread,
) {
    log::report();
    // SAFETY: the arguments are those of a native method.
    unsafe {
        Java_Differential_register(jni, class, main);
        operations::report(main);
    }
}
