//! The host's functions, called from Rust as C would.

use std::ptr::{self, null_mut, without_provenance_mut};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::{mem, thread};

use jvmti_agent::host::*;
use jvmti_agent::sys::{self, functions};
use jvmti_agent::{Capabilities, ErrorCode, EventId, Frame, MethodId, Phase};

/// Has one thread, three frames deep, and panics about classes and exceptions.
struct Tiny;

const MAIN: sys::jthread = without_provenance_mut(1);

// SAFETY: references and ids are numbers that nothing reads through.
unsafe impl Vm for Tiny {
    fn capabilities(&self, _: Phase) -> Capabilities {
        Capabilities::from_raw(sys::jvmtiCapabilities::from_bits(u128::MAX))
    }

    fn current_thread(&self) -> Option<ThreadId> {
        Some(ThreadId(1))
    }

    fn thread_id(&self, _: Reference<'_>) -> Status<ThreadId> {
        Ok(ThreadId(1))
    }

    fn thread_reference(&self, _: ThreadId) -> Status<sys::jthread> {
        Ok(MAIN)
    }

    fn stack(&self, _: ThreadId) -> Status<Vec<Frame>> {
        // SAFETY: it is this VM's id.
        let method = unsafe { MethodId::from_raw(without_provenance_mut(2)) };
        Ok([-1, 10, 20].map(|location| Frame::new(method, location)).into())
    }

    fn loaded_classes(&self) -> Status<Vec<sys::jclass>> {
        panic!("no classes")
    }

    fn first_enable(&self, event: EventId, _: Target) -> Status {
        assert_ne!(event, EventId::EXCEPTION);
        Ok(())
    }
}

macro_rules! call {
    ($env:expr, $function:ident $(, $argument:expr)*) => {{
        // SAFETY: the host is alive, and each test passes what the function asks for.
        unsafe { (**$env).$function.unwrap()($env $(, $argument)*) }
    }};
}

/// A live host, and an environment that has every capability.
fn live() -> (Host<Tiny>, *mut sys::jvmtiEnv) {
    let host = Host::new(Tiny);
    host.start().unwrap();
    host.initialize().unwrap();
    let (vm, mut env) = (host.java_vm(), null_mut());
    // SAFETY: the host is alive.
    assert_eq!(unsafe { ((**vm).v1_2.GetEnv)(vm, &raw mut env, sys::JVMTI_VERSION) }, sys::JNI_OK);
    let env = env.cast::<sys::jvmtiEnv>();
    assert_eq!(call!(env, AddCapabilities, &Tiny.capabilities(Phase::LIVE).as_raw()), 0);
    (host, env)
}

#[test]
fn no_slot_is_null_and_each_checks_the_environment_the_phase_and_the_capability() {
    type Slot = unsafe extern "C" fn(*mut sys::jvmtiEnv, usize, usize, usize, usize, usize) -> u32;
    let (host, env) = live();
    let call = |slot: u32| {
        // SAFETY: the table has that slot. C lets a caller pass more than is read, and zero is valid for each type.
        unsafe {
            let function = (*env).cast::<Option<Slot>>().add(slot as usize - 1).read();
            function.unwrap_or_else(|| panic!("slot {slot} is null"))(env, 0, 0, 0, 0, 0)
        }
    };
    for slot in 1..=(size_of::<sys::jvmtiInterface_1>() / size_of::<Slot>()) as u32 {
        if functions::ALL.iter().all(|function| function.slot != slot) {
            assert_eq!(call(slot), sys::JVMTI_ERROR_NOT_AVAILABLE, "reserved slot {slot}");
        }
    }
    assert_eq!(call(functions::GetTag.slot), sys::JVMTI_ERROR_INVALID_OBJECT);
    assert_eq!(call!(env, GetTag, MAIN, &mut 0), sys::JVMTI_ERROR_NOT_AVAILABLE);
    assert_eq!(call!(env, RelinquishCapabilities, &Tiny.capabilities(Phase::LIVE).as_raw()), 0);
    for phase in [Phase::ONLOAD, Phase::PRIMORDIAL, Phase::START, Phase::LIVE, Phase::DEAD] {
        host.events().set_phase(phase);
        for function in functions::ALL.iter().filter(|function| function.name != "DisposeEnvironment") {
            let (code, is_in_phase) = (call(function.slot), function.phases.contains(&phase.as_raw()));
            let found =
                (code == sys::JVMTI_ERROR_WRONG_PHASE, code == sys::JVMTI_ERROR_MUST_POSSESS_CAPABILITY);
            let expected = (!is_in_phase, is_in_phase && function.capability.is_some());
            assert_eq!(found, expected, "{} gave {code} in the {phase} phase", function.name);
        }
    }
    assert_eq!(call!(env, DisposeEnvironment), 0);
    assert_eq!(host.environments(), []);
    for function in functions::ALL {
        assert_eq!(call(function.slot), sys::JVMTI_ERROR_INVALID_ENVIRONMENT, "{}", function.name);
    }
}

#[test]
fn hosts_share_nothing() {
    // Each environment has taken the solo capabilities.
    let ((one, env), (other, other_env)) = (live(), live());
    let (mut memory, mut monitor) = (null_mut(), null_mut());
    assert_eq!(call!(env, Allocate, 3, &raw mut memory), 0);
    assert_eq!(call!(env, CreateRawMonitor, c"one".as_ptr(), &raw mut monitor), 0);
    assert_eq!([one.outstanding_allocations(), one.outstanding_raw_monitors()], [1, 1]);
    assert_eq!([other.outstanding_allocations(), other.outstanding_raw_monitors()], [0, 0]);
    assert_eq!(call!(other_env, Deallocate, memory), sys::JVMTI_ERROR_ILLEGAL_ARGUMENT);
    other.shut_down();
    drop(other);
    assert_eq!(one.events().phase(), Phase::LIVE);
    assert_eq!(call!(env, Deallocate, memory), 0);
    assert_eq!(call!(env, Allocate, i64::MAX, &raw mut memory), sys::JVMTI_ERROR_OUT_OF_MEMORY);
    assert_eq!(one.outstanding_allocations(), 0);
}

#[test]
fn a_panic_in_the_vm_is_an_internal_error() {
    let (host, env) = live();
    assert_eq!(call!(env, GetLoadedClasses, &mut 0, &mut null_mut()), ErrorCode::INTERNAL.as_raw());
    let enable =
        |event: EventId| call!(env, SetEventNotificationMode, sys::JVMTI_ENABLE, event.as_raw(), null_mut());
    assert_eq!(enable(EventId::EXCEPTION), ErrorCode::INTERNAL.as_raw());
    assert_eq!(enable(EventId::CLASS_LOAD), 0);
    assert_eq!(host.events().enabled_anywhere().iter().collect::<Vec<_>>(), [EventId::CLASS_LOAD]);
}

#[test]
fn a_threads_storage_goes_at_its_end() {
    let (host, env) = live();
    let mut data = null_mut();
    assert_eq!(call!(env, SetThreadLocalStorage, MAIN, ptr::without_provenance(7)), 0);
    assert_eq!((call!(env, GetThreadLocalStorage, MAIN, &raw mut data), data.addr()), (0, 7));
    // SAFETY: it is the VM's thread.
    unsafe { host.events().dispatch_thread_end(null_mut(), MAIN) };
    assert_eq!((call!(env, GetThreadLocalStorage, MAIN, &raw mut data), data.addr()), (0, 0));
}

#[test]
fn frames_count_from_either_end() {
    let (host, env) = live();
    let trace = |start, limit| {
        let (mut frames, mut count) = ([sys::jvmtiFrameInfo::default(); 4], 0);
        let code = call!(env, GetStackTrace, MAIN, start, limit, frames.as_mut_ptr(), &raw mut count);
        (code == 0).then(|| frames[..count as usize].iter().map(|frame| frame.location).collect::<Vec<_>>())
    };
    assert_eq!(
        [trace(0, 4), trace(1, 1), trace(-2, 4)],
        [vec![-1, 10, 20], vec![10], vec![10, 20]].map(Some)
    );
    assert_eq!([trace(3, 4), trace(-4, 4), trace(i32::MIN, 4)], [None, None, None]);
    let codes = [0, 1, 1, 3].map(|depth| ErrorCode::from_raw(call!(env, NotifyFramePop, MAIN, depth)));
    assert_eq!(
        codes,
        [ErrorCode::OPAQUE_FRAME, ErrorCode::from_raw(0), ErrorCode::DUPLICATE, ErrorCode::NO_MORE_FRAMES]
    );
    assert!(host.events().has_frame_pop_requests());
    assert_eq!(call!(env, ClearAllFramePops, MAIN), 0);
    assert!(!host.events().has_frame_pop_requests());
}

#[test]
fn an_interrupt_ends_a_wait_once_with_the_monitor_held_unless_it_is_taken_back() {
    let (host, env) = live();
    let mut monitor = null_mut();
    assert_eq!(call!(env, CreateRawMonitor, c"sleep".as_ptr(), &raw mut monitor), 0);
    assert_eq!(call!(env, RawMonitorEnter, monitor), 0);
    let addresses = (env.expose_provenance(), monitor.addr());
    thread::scope(|scope| {
        scope.spawn(|| {
            let env = ptr::with_exposed_provenance_mut::<sys::jvmtiEnv>(addresses.0);
            let monitor = without_provenance_mut(addresses.1);
            // It gets the monitor only once the other thread waits.
            assert_eq!([call!(env, RawMonitorEnter, monitor), call!(env, RawMonitorExit, monitor)], [0, 0]);
            host.interrupt(ThreadId(1));
        });
        assert_eq!(call!(env, RawMonitorWait, monitor, 0), sys::JVMTI_ERROR_INTERRUPT);
    });
    assert!(!host.take_interrupt(ThreadId(1)));
    host.interrupt(ThreadId(1));
    assert!(host.take_interrupt(ThreadId(1)));
    assert_eq!([call!(env, RawMonitorWait, monitor, 1), call!(env, RawMonitorExit, monitor)], [0, 0]);
}

#[test]
fn the_vm_sees_the_flags_and_properties_that_agents_set() {
    let (host, env) = live();
    host.events().set_phase(Phase::ONLOAD);
    host.set_property("mode", "slow");
    for value in [c"fast".as_ptr(), ptr::null()] {
        assert_eq!(call!(env, SetSystemProperty, c"mode".as_ptr(), value), 0);
        assert_eq!(host.properties()["mode"], "fast");
    }
    for is_on in [true, false] {
        assert_eq!(call!(env, SetVerboseFlag, sys::JVMTI_VERBOSE_GC, is_on), 0);
        assert_eq!(
            [sys::JVMTI_VERBOSE_GC, sys::JVMTI_VERBOSE_JNI].map(|flag| host.is_verbose(flag)),
            [is_on, false]
        );
    }
}

#[test]
fn threads_take_turns_through_a_raw_monitor() {
    let (_host, env) = live();
    let (mut monitor, turn) = (null_mut(), AtomicU32::new(0));
    assert_eq!(call!(env, CreateRawMonitor, c"turns".as_ptr(), &raw mut monitor), 0);
    let addresses = (env.expose_provenance(), monitor.addr());
    let play = |player| {
        let env = ptr::with_exposed_provenance_mut::<sys::jvmtiEnv>(addresses.0);
        let monitor = without_provenance_mut(addresses.1);
        for _ in 0..200 {
            assert_eq!(call!(env, RawMonitorEnter, monitor), 0);
            while turn.load(Relaxed) % 3 != player {
                assert_eq!(call!(env, RawMonitorWait, monitor, 0), 0);
            }
            turn.store(turn.load(Relaxed) + 1, Relaxed);
            assert_eq!(
                [call!(env, RawMonitorNotifyAll, monitor), call!(env, RawMonitorExit, monitor)],
                [0, 0]
            );
        }
    };
    thread::scope(|scope| (0..3).for_each(|player| mem::drop(scope.spawn(move || play(player)))));
    assert_eq!(turn.into_inner(), 600);
    assert_eq!(call!(env, DestroyRawMonitor, monitor), 0);
    assert_eq!(call!(env, RawMonitorEnter, monitor), sys::JVMTI_ERROR_INVALID_MONITOR);
}

#[test]
fn a_failed_load_and_a_step_out_of_order_name_the_cause() {
    static UNLOADS: AtomicU32 = AtomicU32::new(0);
    extern "system" fn load(
        _: *mut sys::JavaVM,
        options: *mut std::ffi::c_char,
        _: *mut std::ffi::c_void,
    ) -> i32 {
        if options.is_null() { 0 } else { -3 }
    }
    extern "system" fn unload(_: *mut sys::JavaVM) {
        UNLOADS.fetch_add(1, Relaxed);
    }
    let host = Host::new(Tiny);
    // SAFETY: the agent calls nothing.
    let load = |options| unsafe { host.load(load, Some(unload), options) }.map_err(|error| error.to_string());
    assert_eq!(load(Some("bad")).unwrap_err(), "Agent_OnLoad returned -3");
    assert_eq!(load(Some("a\0b")).unwrap_err(), "the options hold a NUL");
    load(None).unwrap();
    assert_eq!(host.initialize().unwrap_err().to_string(), "a VM cannot initialize in the onload phase");
    host.shut_down();
    host.shut_down();
    assert_eq!(UNLOADS.load(Relaxed), 1);
    assert_eq!(load(None).unwrap_err(), "a VM cannot take an agent in the dead phase");
}
