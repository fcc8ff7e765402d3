//! Error codes, callback tables, snapshots and phases.

use std::ptr::{self, null_mut as null};

use jvmti_core::vm::{Target, ThreadId};
use jvmti_core::{Capabilities, ErrorCode, EventCallbacks, EventId, Phase, events, sys};

use crate::support::{EVERYTHING, Hook, NOT_A_THREAD, Rig, handle, note, notes, noting};

const ENTRY: EventId = EventId::METHOD_ENTRY;

#[test]
fn the_first_failure_wins() {
    let rig = Rig::new();
    let env = rig.env(1, noting(), &[]);
    rig.set_capabilities(env, Capabilities::NONE).unwrap();
    rig.owner().dead.borrow_mut().insert(5);
    let code = |mode, event, thread| {
        // SAFETY: the owner takes any number for a thread.
        let status = unsafe { rig.set_event_notification_mode(env, mode, event, handle(thread)) };
        status.err().map_or(0, |code| code.as_raw())
    };
    assert_eq!(code(2, EventId::from_raw(0), NOT_A_THREAD), 103);
    for unknown in (0..50).chain([72, 77, 85, 89, 114, u32::MAX]) {
        assert_eq!([0, 1].map(|mode| code(mode, EventId::from_raw(unknown), NOT_A_THREAD)), [102, 102]);
    }
    assert_eq!(code(1, EventId::COMPILED_METHOD_LOAD, NOT_A_THREAD), 99);
    assert_eq!(code(0, EventId::COMPILED_METHOD_LOAD, NOT_A_THREAD), 103);
    assert_eq!(code(1, EventId::THREAD_START, 5), 103);
    assert_eq!(code(1, EventId::CLASS_LOAD, NOT_A_THREAD), 10);
    assert_eq!(code(1, EventId::CLASS_LOAD, 5), 15);
    assert_eq!(code(0, ENTRY, 0), 0);
    rig.dispose_environment(env).unwrap();
    assert_eq!(code(2, ENTRY, 0), 116);
    assert_eq!(rig.owner().hooks.take(), []);
}

#[test]
fn the_masks_are_published_before_the_hook() {
    let rig = Rig::new();
    rig.on("hook", |rig| note(rig.is_enabled::<events::MethodEntry>().to_string()));
    rig.env(1, noting(), &[ENTRY]);
    assert_eq!(notes(), ["true"]);
}

#[test]
fn a_thread_that_ends_while_it_gets_a_mask_keeps_none() {
    let rig = Rig::new();
    let env = rig.env(1, noting(), &[]);
    rig.on("hook", |rig| _ = rig.owner().dead.borrow_mut().insert(5));
    assert_eq!(rig.set(env, true, ENTRY, 5).unwrap_err().as_raw(), 15);
    let target = Target::Thread(ThreadId(5));
    assert_eq!(rig.owner().hooks.take(), [Hook::On(ENTRY, target), Hook::Off(ENTRY, target)]);
    assert!(rig.enabled_anywhere().is_empty());
}

#[test]
fn a_virtual_threads_masks_go_when_it_ends_even_those_from_its_last_callback() {
    let rig = Rig::new();
    let env = rig.env(1, noting(), &[]);
    rig.set(env, true, EventId::VIRTUAL_THREAD_END, 5).unwrap();
    rig.on("1 end", move |rig| rig.set(env, true, ENTRY, 5).unwrap());
    // SAFETY: handles are numbers in this VM, and neither its owner nor a callback reads through one.
    unsafe { rig.dispatch_virtual_thread_end(null(), handle(5)) };
    assert_eq!(notes(), ["1 end"]);
    assert!(rig.enabled_anywhere().is_empty());
}

#[test]
fn whole_slots_of_a_callback_table_are_copied_and_the_rest_cleared() {
    const SLOT: i32 = size_of::<usize>() as i32;
    let rig = Rig::new();
    let env = rig.env(1, noting(), &[EventId::THREAD_START, ENTRY]);
    let longer = [noting(); 4];
    let with = |table: *const EventCallbacks, size| {
        // SAFETY: each call below passes null or at least `size` bytes of tables, whose callbacks only take notes.
        let status = unsafe { rig.set_event_callbacks(env, table, size) };
        // SAFETY: handles are numbers in this VM, and neither its owner nor a callback reads through one.
        unsafe { rig.dispatch_thread_start(null(), handle(1)) };
        (status.err().map_or(0, |code| code.as_raw()), rig.enter(1).join(", "))
    };
    let both = "1 thread, 1 entry";
    for (size, expected) in
        [(0, ""), (3 * SLOT - 1, ""), (3 * SLOT, "1 thread"), (16 * SLOT, both), (16 * SLOT - 1, "1 thread")]
    {
        assert_eq!(with(longer.as_ptr(), size), (0, expected.into()), "size {size}");
    }
    assert_eq!(with(longer.as_ptr(), size_of_val(&longer) as i32), (0, both.into()));
    assert_eq!(with(longer.as_ptr(), -1), (103, both.into()));
    assert_eq!(with(ptr::null(), 16 * SLOT), (0, String::new()));
}

#[test]
fn a_change_inside_a_callback_affects_later_events_only() {
    for thread in [0, 5] {
        let rig = Rig::new();
        let envs = [1, 2, 3, 4, 5].map(|number| rig.env(number, noting(), &[]));
        envs[..4].iter().for_each(|&env| rig.set(env, true, ENTRY, thread).unwrap());
        rig.on("1 entry", move |rig| {
            rig.dispose_environment(envs[0]).unwrap();
            rig.set(envs[1], false, ENTRY, thread).unwrap();
            // SAFETY: null clears the table.
            unsafe { rig.set_event_callbacks(envs[2], ptr::null(), 0) }.unwrap();
            rig.dispose_environment(envs[3]).unwrap();
            rig.set(envs[4], true, ENTRY, thread).unwrap();
            rig.env(6, noting(), &[ENTRY]);
        });
        assert_eq!(rig.enter(5), ["1 entry", "2 entry", "3 entry", "4 entry"]);
        assert_eq!(rig.enter(5), ["5 entry", "6 entry"]);
    }
}

#[test]
fn events_keep_to_their_phases_and_none_follows_vm_death() {
    let rig = Rig::new();
    let all = [EventId::VM_START, EventId::VM_INIT, EventId::VM_DEATH, EventId::THREAD_START, ENTRY];
    rig.env(1, noting(), &all);
    let raise = || {
        // SAFETY: handles are numbers in this VM, and neither its owner nor a callback reads through one.
        unsafe { rig.dispatch_thread_start(null(), handle(1)) };
        rig.enter(1)
    };
    rig.set_phase(Phase::PRIMORDIAL);
    assert!(raise().is_empty());
    // SAFETY: handles are numbers in this VM, and neither its owner nor a callback reads through one.
    unsafe { rig.dispatch_vm_start(null()) };
    assert_eq!(raise(), ["1 start", "1 thread"]);
    rig.on("1 init", |rig| note(rig.phase().to_string()));
    // SAFETY: handles are numbers in this VM, and neither its owner nor a callback reads through one.
    unsafe { rig.dispatch_vm_init(null(), handle(1)) };
    assert_eq!(raise(), ["1 init", "live", "1 thread", "1 entry"]);
    rig.on("1 death", |rig| note(rig.phase().to_string()));
    for _ in 0..2 {
        // SAFETY: handles are numbers in this VM, and neither its owner nor a callback reads through one.
        unsafe {
            rig.dispatch_vm_death(null());
            rig.dispatch_vm_start(null());
            rig.dispatch_vm_init(null(), handle(1));
        }
    }
    rig.set_phase(Phase::LIVE);
    assert_eq!(raise(), ["1 death", "live"]);
    assert_eq!(rig.phase(), Phase::DEAD);
}

#[test]
fn a_dispatch_that_vm_death_overtakes_goes_no_further() {
    let rig = Rig::new();
    rig.env(1, noting(), &[ENTRY]);
    rig.env(2, noting(), &[ENTRY, EventId::VM_DEATH]);
    // SAFETY: handles are numbers in this VM, and neither its owner nor a callback reads through one.
    rig.on("1 entry", |rig| unsafe { rig.dispatch_vm_death(null()) });
    assert_eq!(rig.enter(1), ["1 entry", "2 death"]);
}

#[test]
fn each_callback_has_its_own_local_frame_and_a_missing_one_is_skipped() {
    let rig = Rig::new();
    rig.owner().notes_local_frames.set(true);
    for (number, table) in [(1, noting()), (2, EventCallbacks::default()), (3, noting())] {
        rig.env(number, table, &[ENTRY]);
    }
    assert_eq!(rig.enter(1), ["push 7", "1 entry", "pop 7", "push 7", "3 entry", "pop 7"]);
}

#[test]
fn an_allocation_has_thread_object_class_and_a_size_of_64_bits() {
    extern "system" fn allocated(
        _: *mut sys::jvmtiEnv,
        _: *mut sys::JNIEnv,
        thread: sys::jthread,
        object: sys::jobject,
        class: sys::jclass,
        size: i64,
    ) {
        note(format!("{} {} {} {size}", thread.addr(), object.addr(), class.addr()));
    }
    let (rig, mut table) = (Rig::new(), EventCallbacks::default());
    table.set::<events::VmObjectAlloc>(Some(allocated));
    rig.env(1, table, &[EventId::VM_OBJECT_ALLOC]);
    for thread in [0, 1] {
        // SAFETY: handles are numbers in this VM, and neither its owner nor a callback reads through one.
        unsafe { rig.dispatch_vm_object_alloc(null(), handle(thread), handle(2), handle(3), 5_000_000_000) };
    }
    assert_eq!(notes(), ["0 2 3 5000000000", "1 2 3 5000000000"]);
}

#[test]
fn an_event_that_names_no_thread_is_the_current_threads() {
    let rig = Rig::new();
    let events = [EventId::RESOURCE_EXHAUSTED, EventId::GARBAGE_COLLECTION_START, EventId::VM_OBJECT_ALLOC];
    let env = rig.env(1, noting(), &[]);
    assert_eq!(rig.set(env, true, events[0], 5), Err(ErrorCode::ILLEGAL_ARGUMENT), "the VM cannot tell");
    let raise = |current| {
        rig.owner().current.set(Some(current));
        // SAFETY: handles are numbers in this VM, and neither its owner nor a callback reads through one.
        unsafe {
            rig.dispatch_resource_exhausted(null(), 0, ptr::null(), ptr::null());
            rig.dispatch_garbage_collection_start();
            rig.dispatch_vm_object_alloc(null(), null(), handle(2), handle(3), 16);
        }
        notes()
    };
    assert!(raise(Err(ErrorCode::UNATTACHED_THREAD)).is_empty());
    events.into_iter().for_each(|event| rig.set(env, true, event, 5).unwrap());
    assert_eq!(raise(Ok(ThreadId(5))), ["1 exhausted", "1 gc", "1 alloc"]);
    assert!(raise(Ok(ThreadId(6))).is_empty() && raise(Err(ErrorCode::UNATTACHED_THREAD)).is_empty());
}

#[test]
fn environments_with_the_early_capability_get_vm_start_first() {
    let rig = Rig::new();
    let envs = [1, 2, 3, 4].map(|number| rig.env(number, noting(), &[EventId::VM_START]));
    for late in [envs[0], envs[2]] {
        rig.set_capabilities(late, EVERYTHING.without(Capabilities::GENERATE_EARLY_VMSTART)).unwrap();
    }
    rig.set_phase(Phase::PRIMORDIAL);
    // SAFETY: no callback reads the argument.
    unsafe { rig.dispatch_vm_start(null()) };
    assert_eq!(notes(), ["2 start", "4 start", "1 start", "3 start"]);
}
