//! ClassFileLoadHook and NativeMethodBind. An environment with an odd number N answers with the address N.

use std::ffi::{c_char, c_void};
use std::ptr::null_mut as null;

use jvmti_core::vm::ThreadId;
use jvmti_core::{Capabilities, EventCallbacks, EventId, Phase, events, raw, sys};

use crate::support::{Rig, handle, note, notes};

const ORIGINAL: usize = 100;

extern "system" fn transform(
    env: *mut sys::jvmtiEnv,
    _: *mut sys::JNIEnv,
    _: sys::jclass,
    _: sys::jobject,
    _: *const c_char,
    _: sys::jobject,
    len: i32,
    data: *const u8,
    new_len: *mut i32,
    new_data: *mut *mut u8,
) {
    note(format!("{} sees {} of {len}", env.addr(), data.addr()));
    if env.addr() % 2 == 1 {
        // SAFETY: both point to the dispatcher's variables for this callback. Nothing reads the new bytes.
        unsafe { (*new_data, *new_len) = (env.cast(), len + 1) };
    }
}

/// The environments are given by number, and by whether they can retransform.
fn transformers(envs: &[(usize, bool)]) -> Rig {
    let (rig, mut table) = (Rig::new(), EventCallbacks::default());
    table.set::<events::ClassFileLoadHook>(Some(transform));
    for &(number, can_retransform) in envs {
        let env = rig.env(number, table, &[EventId::CLASS_FILE_LOAD_HOOK]);
        if !can_retransform {
            rig.set_capabilities(env, Capabilities::NONE).unwrap();
        }
    }
    rig
}

/// Gives the new address and length, and what was freed.
fn load(rig: &Rig, is_retransform: bool) -> (usize, i32, Vec<usize>) {
    let (mut data, mut len) = (null(), 0);
    if is_retransform {
        let args = raw::ClassFileLoadHook {
            jni_env: null(),
            class_being_redefined: handle(1),
            loader: null(),
            name: null(),
            protection_domain: null(),
            class_data_len: 10,
            class_data: handle(ORIGINAL),
            new_class_data_len: &mut len,
            new_class_data: &mut data,
        };
        // SAFETY: the two results point to local variables, and nothing reads through the other arguments.
        unsafe { rig.dispatch_retransform(&args) };
    } else {
        // SAFETY: the two results point to local variables, and nothing reads through the other arguments.
        unsafe {
            rig.dispatch_class_file_load_hook(
                null(),
                null(),
                null(),
                null(),
                null(),
                10,
                handle(ORIGINAL),
                &mut len,
                &mut data,
            );
        }
    }
    (data.addr(), len, rig.owner().freed.take())
}

#[test]
fn class_bytes_pass_through_both_groups_and_only_intermediate_ones_are_freed() {
    let rig = transformers(&[(1, true), (3, false), (4, true), (6, false), (7, true), (9, false)]);
    assert_eq!(load(&rig, false), (7, 14, vec![3, 9, 1]));
    assert_eq!(
        notes(),
        [
            "3 sees 100 of 10",
            "6 sees 3 of 11",
            "9 sees 3 of 11",
            "1 sees 9 of 12",
            "4 sees 1 of 13",
            "7 sees 1 of 13"
        ]
    );
    assert_eq!(load(&rig, true), (7, 12, vec![1]));
    assert_eq!(notes(), ["1 sees 100 of 10", "4 sees 1 of 11", "7 sees 1 of 11"]);
}

fn transformer(rig: &Rig, number: usize, capabilities: Capabilities, thread: usize) {
    let mut table = EventCallbacks::default();
    table.set::<events::ClassFileLoadHook>(Some(transform));
    let env = rig.env(number, table, &[]);
    rig.set_capabilities(env, capabilities).unwrap();
    rig.set(env, true, EventId::CLASS_FILE_LOAD_HOOK, thread).unwrap();
}

#[test]
fn a_class_hook_for_one_thread_takes_its_place_in_the_chain_on_that_thread() {
    let rig = Rig::new();
    rig.owner().current.set(Some(Ok(ThreadId(5))));
    transformer(&rig, 1, Capabilities::RETRANSFORM_CLASSES, 5);
    transformer(&rig, 3, Capabilities::NONE, 5);
    transformer(&rig, 4, Capabilities::NONE, 0);
    assert_eq!(load(&rig, false), (1, 12, vec![3]));
    assert_eq!(notes(), ["3 sees 100 of 10", "4 sees 3 of 11", "1 sees 3 of 11"]);
    rig.owner().current.set(Some(Ok(ThreadId(6))));
    load(&rig, false);
    assert_eq!(notes(), ["4 sees 100 of 10"]);
}

#[test]
fn a_primordial_class_hook_needs_the_early_and_the_all_classes_capability() {
    let rig = Rig::new();
    let (early, all) =
        (Capabilities::GENERATE_EARLY_CLASS_HOOK_EVENTS, Capabilities::GENERATE_ALL_CLASS_HOOK_EVENTS);
    for (number, capabilities) in [(2, Capabilities::NONE), (4, early), (6, all), (8, early | all)] {
        transformer(&rig, number, capabilities, 0);
    }
    rig.set_phase(Phase::PRIMORDIAL);
    load(&rig, false);
    assert_eq!(notes(), ["8 sees 100 of 10"]);
    rig.set_phase(Phase::START);
    load(&rig, false);
    assert_eq!(notes().len(), 4);
}

#[test]
fn unchanged_class_bytes_give_no_result() {
    assert_eq!(load(&transformers(&[(2, true), (4, false)]), false), (0, 0, vec![]));
    assert_eq!(notes().len(), 2);
}

#[test]
fn both_groups_come_from_one_snapshot_and_none_is_called_after_vm_death() {
    let rig = transformers(&[(2, false), (4, true)]);
    rig.on("2 sees 100 of 10", |rig| {
        let mut table = EventCallbacks::default();
        table.set::<events::ClassFileLoadHook>(Some(transform));
        rig.env(5, table, &[EventId::CLASS_FILE_LOAD_HOOK]);
    });
    assert_eq!([load(&rig, false).0, load(&rig, false).0], [0, 5]);
    // SAFETY: handles are numbers in this VM, and neither its owner nor a callback reads through one.
    unsafe { rig.dispatch_vm_death(null()) };
    assert_eq!([load(&rig, false).0, load(&rig, true).0], [0, 0]);
}

#[test]
fn a_native_address_is_chained_and_null_leaves_it() {
    extern "system" fn bind(
        env: *mut sys::jvmtiEnv,
        jni: *mut sys::JNIEnv,
        _: sys::jthread,
        _: sys::jmethodID,
        address: *mut c_void,
        new: *mut *mut c_void,
    ) {
        note(format!("{} sees {} with {}", env.addr(), address.addr(), jni.addr()));
        // SAFETY: it points to the dispatcher's variable for this callback. Nothing calls the address.
        unsafe { *new = if env.addr() % 2 == 1 { env.cast() } else { null() } };
    }
    let (rig, mut table) = (Rig::new(), EventCallbacks::default());
    table.set::<events::NativeMethodBind>(Some(bind));
    let bound = || {
        let mut address = handle(ORIGINAL);
        // SAFETY: the result points to a local variable, and nothing reads through the other arguments.
        unsafe { rig.dispatch_native_method_bind(handle(7), null(), null(), address, &mut address) };
        address.addr()
    };
    rig.env(2, table, &[EventId::NATIVE_METHOD_BIND]);
    rig.set_phase(Phase::PRIMORDIAL);
    assert_eq!(bound(), ORIGINAL);
    assert_eq!(notes(), ["2 sees 100 with 0"]);
    rig.set_phase(Phase::LIVE);
    (3..7).for_each(|number| _ = rig.env(number, table, &[EventId::NATIVE_METHOD_BIND]));
    assert_eq!(bound(), 5);
    assert_eq!(notes()[1..], ["3 sees 100 with 7", "4 sees 3 with 7", "5 sees 3 with 7", "6 sees 5 with 7"]);
}
