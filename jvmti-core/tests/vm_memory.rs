//! `EventHandler` keeps nothing of what is gone. This is a binary with one test, because it counts all allocations.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr::{null_mut as null, without_provenance_mut as handle};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

use jvmti_core::vm::{EventHandler, Owner, Request, Status, ThreadId};
use jvmti_core::{Capabilities, EventCallbacks, EventId, Frame, MethodId, Phase, events, sys};

static LIVE_BYTES: AtomicUsize = AtomicUsize::new(0);
static ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);
static DELIVERED: AtomicUsize = AtomicUsize::new(0);

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every request goes to `System` unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LIVE_BYTES.fetch_add(layout.size(), Relaxed);
        ALLOCATIONS.fetch_add(1, Relaxed);
        // SAFETY: the caller vouches for the layout.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        LIVE_BYTES.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller vouches that `alloc`, and so `System`, gave this memory for this layout.
        unsafe { System.dealloc(memory, layout) }
    }
}

struct Vm;

impl Owner for Vm {
    unsafe fn thread_id(&self, thread: sys::jthread) -> Status<ThreadId> {
        Ok(ThreadId(thread.addr() as u64))
    }

    unsafe fn deallocate(&self, _: *mut u8) {
        unreachable!("no class bytes are replaced");
    }

    fn frame_count(&self, _: ThreadId) -> Status<usize> {
        Ok(1)
    }
}

extern "system" fn count(
    _: *mut sys::jvmtiEnv,
    _: *mut sys::JNIEnv,
    _: sys::jthread,
    _: sys::jmethodID,
    _: i64,
) {
    DELIVERED.fetch_add(1, Relaxed);
}

/// Runs `cycle`, which delivers one event.
fn assert_flat(what: &str, cycles: usize, cycle: impl Fn(usize)) {
    (1..1000).for_each(&cycle);
    let (before, delivered) = (LIVE_BYTES.load(Relaxed), DELIVERED.load(Relaxed));
    (1000..1000 + cycles).for_each(cycle);
    let growth = LIVE_BYTES.load(Relaxed).saturating_sub(before);
    assert!(growth < 4096, "{what}: {growth} bytes more");
    assert_eq!(DELIVERED.load(Relaxed) - delivered, cycles, "{what}");
}

#[test]
fn memory_is_flat_and_dispatch_allocates_nothing() {
    let handler = EventHandler::new(Vm);
    handler.set_phase(Phase::LIVE);
    let mut table = EventCallbacks::default();
    table.set::<events::SingleStep>(Some(count));
    table.set::<events::Breakpoint>(Some(count));
    let create = || {
        let env = handler.add_environment(null());
        let all = Capabilities::from_raw(sys::jvmtiCapabilities::from_bits(u128::MAX));
        handler.set_capabilities(env, all).unwrap();
        // SAFETY: the size is the table's, and its callbacks are written for this VM's arguments.
        unsafe { handler.set_event_callbacks(env, &table, size_of_val(&table) as i32) }.unwrap();
        env
    };
    let set = |env, on: bool, event, thread| {
        // SAFETY: the owner takes any number for a thread.
        unsafe { handler.set_event_notification_mode(env, on.into(), event, handle(thread)) }.unwrap();
    };
    // SAFETY: handles are numbers in this VM, and neither its owner nor a callback reads through one.
    let step = |thread| unsafe { handler.dispatch_single_step(null(), handle(thread), null(), 0) };
    // SAFETY: this VM's ids are numbers, and no JVM gets one.
    let place =
        |location| Request::Breakpoint(Frame::new(unsafe { MethodId::from_raw(handle(1)) }, location));
    let env = create();

    assert_flat("enabling and disabling", 1_000_000, |_| {
        set(env, true, EventId::SINGLE_STEP, 0);
        step(1);
        set(env, false, EventId::SINGLE_STEP, 0);
    });
    assert_flat("environments", 10_000, |cycle| {
        let env = create();
        set(env, true, EventId::SINGLE_STEP, cycle);
        handler.add_request(env, place(cycle as i64)).unwrap();
        step(cycle);
        handler.dispose_environment(env).unwrap();
    });
    // With this mask the table of threads is never empty, which would free it whole.
    set(env, true, EventId::SINGLE_STEP, usize::MAX);
    assert_flat("threads", 100_000, |number| {
        let live = || {
            set(env, true, EventId::SINGLE_STEP, number);
            handler.notify_frame_pop(env, ThreadId(number as u64), 0).unwrap();
            step(number);
            // SAFETY: handles are numbers in this VM, and neither its owner nor a callback reads through one.
            unsafe { handler.dispatch_thread_end(null(), handle(number)) };
        };
        // Most share an OS thread, as virtual threads do. Each hundredth has a new one.
        if number % 100 == 0 { thread::scope(|scope| scope.spawn(live).join().unwrap()) } else { live() }
    });

    handler.add_request(env, place(0)).unwrap();
    set(env, true, EventId::BREAKPOINT, 0);
    set(env, true, EventId::CLASS_FILE_LOAD_HOOK, 0);
    let (before, delivered) = (ALLOCATIONS.load(Relaxed), DELIVERED.load(Relaxed));
    step(usize::MAX);
    // SAFETY: the two results point to local variables, and nothing reads through the other arguments.
    unsafe {
        handler.dispatch_breakpoint(null(), handle(1), handle(1), 0);
        handler.dispatch_class_file_load_hook(
            null(),
            null(),
            null(),
            null(),
            null(),
            0,
            null(),
            &mut 0,
            &mut null(),
        );
    }
    assert_eq!((ALLOCATIONS.load(Relaxed), DELIVERED.load(Relaxed)), (before, delivered + 2));
}
