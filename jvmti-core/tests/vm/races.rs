//! Threads change environments while others dispatch.

use std::cell::RefCell;
use std::collections::HashSet;
use std::ptr::null_mut as null;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread;

use jvmti_core::vm::{EnvironmentId, EventHandler, Owner, Status, Target, ThreadId};
use jvmti_core::{EventCallbacks, EventId, Phase, events, sys};

use crate::support::handle;

const STEADY: [usize; 2] = [1, 3];

#[derive(Default)]
struct Vm {
    sources: Mutex<HashSet<(EventId, Target)>>,
    switches: AtomicUsize,
}

impl Owner for Vm {
    unsafe fn thread_id(&self, thread: sys::jthread) -> Status<ThreadId> {
        Ok(ThreadId(thread.addr() as u64))
    }

    unsafe fn deallocate(&self, _: *mut u8) {
        unreachable!("no class bytes are replaced");
    }

    fn first_enable(&self, event: EventId, target: Target) -> Status {
        assert!(self.sources.try_lock().expect("two hooks at once").insert((event, target)), "on twice");
        self.switches.fetch_add(1, SeqCst);
        Ok(())
    }

    fn last_disable(&self, event: EventId, target: Target) {
        assert!(self.sources.try_lock().expect("two hooks at once").remove(&(event, target)), "off twice");
    }
}

thread_local!(static REACHED: RefCell<Vec<usize>> = const { RefCell::new(Vec::new()) });

extern "system" fn reach(env: *mut sys::jvmtiEnv, _: *mut sys::JNIEnv, _: sys::jthread, _: sys::jclass) {
    REACHED.with_borrow_mut(|reached| reached.push(env.addr()));
}

#[test]
fn a_steady_environment_gets_each_event_once_and_hooks_alternate() {
    let handler = &EventHandler::new(Vm::default());
    handler.set_phase(Phase::LIVE);
    let mut table = EventCallbacks::default();
    table.set::<events::ClassLoad>(Some(reach));
    // SAFETY: the size is the table's, and its callback reads through no argument.
    let install =
        |env| unsafe { handler.set_event_callbacks(env, &table, size_of_val(&table) as i32) }.unwrap();
    let create = |number| Some(handler.add_environment(handle(number))).inspect(|&env| install(env)).unwrap();
    let set = |env: EnvironmentId, on: bool, event, thread: usize| {
        // SAFETY: the owner takes any number for a thread.
        unsafe { handler.set_event_notification_mode(env, on.into(), event, handle(thread)) }.unwrap();
    };
    let [global, shared, per_thread] = [1, 2, 3].map(create);
    for (env, thread) in [(global, 0), (per_thread, 1), (per_thread, 2)] {
        set(env, true, EventId::CLASS_LOAD, thread);
    }

    let (dispatched, passing) = (&AtomicUsize::new(0), &AtomicUsize::new(0));
    let write = |number: usize| {
        for round in 0..1500 {
            let (own, thread) = (create(number), round % 4);
            for on in [true, false] {
                set(own, true, EventId::CLASS_LOAD, thread);
                set(shared, on, EventId::CLASS_LOAD, thread);
                set(if on { own } else { shared }, on, EventId::CLASS_PREPARE, thread);
                // What a steady environment gains and loses beside its own mask must not show.
                set(global, on, EventId::CLASS_LOAD, 1 + round % 2);
                set(per_thread, on, EventId::CLASS_LOAD, 0);
                install(per_thread);
            }
            // SAFETY: handles are numbers in this VM, and neither its owner nor a callback reads through one.
            unsafe { handler.dispatch_thread_end(null(), handle(3)) };
            handler.dispose_environment(own).unwrap();
        }
    };
    let writing = &AtomicUsize::new(1);
    thread::scope(|scope| {
        for thread in [1, 2] {
            scope.spawn(move || {
                while writing.load(SeqCst) > 0 {
                    // SAFETY: handles are numbers in this VM, and neither its owner nor a callback reads through one.
                    unsafe { handler.dispatch_class_load(null(), handle(thread), null()) };
                    let reached = REACHED.take();
                    assert!(STEADY.iter().all(|env| reached.contains(env)), "missed: {reached:?}");
                    assert_eq!(
                        reached.iter().collect::<HashSet<_>>().len(),
                        reached.len(),
                        "twice: {reached:?}"
                    );
                    dispatched.fetch_add(1, SeqCst);
                    passing.fetch_add(reached.len() - STEADY.len(), SeqCst);
                }
            });
        }
        let writers = [4, 5].map(|number| scope.spawn(move || write(number))).map(|writer| writer.join());
        writing.store(0, SeqCst);
        assert!(writers.iter().all(Result::is_ok));
    });

    [global, shared, per_thread].iter().for_each(|&env| handler.dispose_environment(env).unwrap());
    assert!(handler.owner().sources.lock().unwrap().is_empty() && handler.enabled_anywhere().is_empty());
    let counts = [dispatched, passing, &handler.owner().switches].map(|count| count.load(SeqCst));
    assert!(counts.iter().all(|&count| count > 100), "events, passing deliveries, hooks: {counts:?}");
}
