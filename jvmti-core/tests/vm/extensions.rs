//! Vendors' events. Their callbacks are variadic, which Rust cannot stand in for on Apple's ARM.
#![cfg(not(all(target_vendor = "apple", target_arch = "aarch64")))]

use std::mem;

use jvmti_core::vm::{EnvironmentId, Status, Target};
use jvmti_core::{ErrorCode, EventId, EventMask, sys};

use crate::support::{Hook, Rig, handle, note, notes, noting};

const MOUNT: EventId = EventId::VIRTUAL_THREAD_MOUNT;

extern "C" fn mounted(env: *mut sys::jvmtiEnv, jni: *mut sys::JNIEnv, thread: sys::jthread) {
    note(format!("{} mount {} {}", env.addr(), jni.addr(), thread.addr()));
}

fn set_callback(rig: &Rig, env: EnvironmentId, event: EventId, is_set: bool) -> Status {
    // SAFETY: the callback takes the parameters of the one event that the VM posts.
    unsafe {
        let callback = mem::transmute::<*const (), sys::jvmtiExtensionEvent>(mounted as *const ());
        rig.set_extension_event_callback(env, event, is_set.then_some(callback))
    }
}

fn mount(rig: &Rig, thread: usize) -> Vec<String> {
    // SAFETY: handles are numbers in this VM, and neither its owner nor a callback reads through one.
    unsafe { rig.dispatch_virtual_thread_mount(handle(7), handle(thread)) };
    notes()
}

fn mounting() -> (Rig, EnvironmentId) {
    let rig = Rig::new();
    rig.owner().extensions.set(EventMask::of(MOUNT));
    let env = rig.env(1, noting(), &[]);
    (rig, env)
}

#[test]
fn agents_see_only_those_that_the_vm_posts() {
    let (rig, env) = mounting();
    let listed: Vec<_> = rig.extension_events().map(|event| (event.event, event.id)).collect();
    assert_eq!(listed, [(MOUNT, "com.sun.hotspot.events.VirtualThreadMount")]);
    for event in [EventId::CLASS_UNLOAD, EventId::CLASS_LOAD, EventId::from_raw(0)] {
        assert_eq!(set_callback(&rig, env, event, true), Err(ErrorCode::ILLEGAL_ARGUMENT));
    }
    assert_eq!(rig.set(env, true, EventId::CLASS_UNLOAD, 0), Err(ErrorCode::INVALID_EVENT_TYPE));
}

#[test]
fn a_callback_enables_its_event_which_then_has_masks_like_any_other() {
    let (rig, env) = mounting();
    set_callback(&rig, env, MOUNT, true).unwrap();
    assert_eq!(mount(&rig, 5), ["1 mount 7 5"]);
    rig.set(env, false, MOUNT, 0).unwrap();
    rig.set(env, true, MOUNT, 6).unwrap();
    assert_eq!([mount(&rig, 5), mount(&rig, 6)].concat(), ["1 mount 7 6"]);
    rig.set(env, false, MOUNT, 6).unwrap();
    rig.owner().hooks.take();
    [true, false].into_iter().for_each(|is_set| set_callback(&rig, env, MOUNT, is_set).unwrap());
    assert_eq!(rig.owner().hooks.take(), [Hook::On(MOUNT, Target::Global), Hook::Off(MOUNT, Target::Global)]);
    assert!(mount(&rig, 5).is_empty());
}

#[test]
fn a_hook_that_fails_leaves_no_callback() {
    let (rig, env) = mounting();
    rig.owner().fails.set(true);
    assert_eq!(set_callback(&rig, env, MOUNT, true), Err(ErrorCode::OUT_OF_MEMORY));
    rig.owner().fails.set(false);
    rig.set(env, true, MOUNT, 0).unwrap();
    assert!(mount(&rig, 5).is_empty());
}
