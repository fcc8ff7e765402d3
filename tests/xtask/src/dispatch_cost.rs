//! `cargo dispatch-cost`: the instructions that `EventHandler` costs a VM for one event.
//!
//! Each case runs twice under valgrind, once with [`EVENTS`] more events, so that setting up cancels out. The cost
//! of the same loop around an empty function is taken off.

use std::alloc::{GlobalAlloc, Layout, System};
use std::hint::black_box;
use std::process::{Command, ExitCode};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::{env, ptr};

use jvmti_core::vm::{EnvironmentId, EventHandler, Owner, Status, ThreadId};
use jvmti_core::{Capabilities, EventCallbacks, EventId, Phase, events, sys};
use jvmti_tests::run_tool;

const EVENTS: u64 = 1_000_000;
const DISABLED_LIMIT: f64 = 5.0;
const ONE_ENVIRONMENT_LIMIT: f64 = 130.0;
/// What counts as no growth: hash probes differ a little from table to table.
const GROWTH_LIMIT: f64 = 1.0;

/// Who is there beside the one subscribed environment, and how many of them.
const CROWDS: &[(&str, &[usize])] = &[
    ("environments", &[0, 1, 10, 100]),
    ("threads without masks", &[100, 10_000]),
    ("threads with another event", &[100, 10_000]),
    ("threads with this event", &[100, 10_000]),
];

static ALLOCATIONS: AtomicU64 = AtomicU64::new(0);
static DELIVERED: AtomicU64 = AtomicU64::new(0);

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call goes to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.fetch_add(1, Relaxed);
        // SAFETY: the caller's promise is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise is the same.
        unsafe { System.dealloc(memory, layout) }
    }
}

/// A VM whose references to threads are their numbers.
struct Vm;

impl Owner for Vm {
    unsafe fn thread_id(&self, thread: sys::jthread) -> Status<ThreadId> {
        Ok(ThreadId(thread.addr() as u64))
    }

    unsafe fn deallocate(&self, _: *mut u8) {
        unreachable!("no class is loaded");
    }
}

type Handler = EventHandler<Vm>;
/// A place in the VM that has an event to report.
type Site = fn(&Handler, *mut sys::JNIEnv, sys::jthread, sys::jmethodID);

fn method_entry(handler: &Handler, jni: *mut sys::JNIEnv, thread: sys::jthread, method: sys::jmethodID) {
    // SAFETY: neither the VM nor the callback reads through an argument.
    unsafe { handler.dispatch_method_entry(jni, thread, method) }
}

extern "system" fn count(_: *mut sys::jvmtiEnv, _: *mut sys::JNIEnv, _: sys::jthread, _: sys::jmethodID) {
    DELIVERED.fetch_add(1, Relaxed);
}

fn environment(handler: &Handler) -> EnvironmentId {
    let env = handler.add_environment(ptr::dangling_mut());
    handler.set_capabilities(env, Capabilities::GENERATE_METHOD_ENTRY_EVENTS).unwrap();
    let mut table = EventCallbacks::default();
    table.set::<events::MethodEntry>(Some(count));
    // SAFETY: the table has that size, and the callback reads no argument.
    unsafe { handler.set_event_callbacks(env, &table, size_of_val(&table) as i32) }.unwrap();
    env
}

fn enable(handler: &Handler, env: EnvironmentId, event: EventId, thread: usize) {
    let thread = ptr::without_provenance_mut(thread);
    // SAFETY: any number is a thread here.
    unsafe { handler.set_event_notification_mode(env, sys::JVMTI_ENABLE, event, thread) }.unwrap();
}

/// What runs under valgrind. The events come from 64 threads in turn, none of which has a mask.
fn run(case: &str, crowd: usize, events: u64) {
    let handler = Handler::new(Vm);
    handler.set_phase(Phase::LIVE);
    let (subscriber, other) =
        (environment(&handler), (case != "environments").then(|| environment(&handler)));
    let is_enabled = !matches!(case, "empty" | "disabled");
    enable(&handler, subscriber, if is_enabled { EventId::METHOD_ENTRY } else { EventId::CLASS_LOAD }, 0);
    for thread in (1000..).take(crowd) {
        match (case, other) {
            (_, None) => enable(&handler, environment(&handler), EventId::CLASS_LOAD, 0),
            ("threads with another event", Some(other)) => {
                enable(&handler, other, EventId::CLASS_LOAD, thread)
            }
            ("threads with this event", Some(other)) => {
                enable(&handler, other, EventId::METHOD_ENTRY, thread)
            }
            // SAFETY: any number is a thread here.
            _ => unsafe {
                handler.dispatch_thread_start(ptr::null_mut(), ptr::without_provenance_mut(thread))
            },
        }
    }
    let site = black_box::<Site>(if case == "empty" { |_, _, _, _| {} } else { method_entry });
    let raise = |n: u64| {
        site(&handler, ptr::null_mut(), ptr::without_provenance_mut(n as usize % 64 + 1), ptr::null_mut())
    };
    // A thread's first dispatch may allocate its reader's slots.
    raise(0);
    let before = ALLOCATIONS.load(Relaxed);
    (0..events).for_each(raise);
    assert_eq!(ALLOCATIONS.load(Relaxed), before, "dispatch allocated");
    assert_eq!(DELIVERED.load(Relaxed), if is_enabled { events + 1 } else { 0 });
}

fn per_event(case: &str, crowd: usize) -> f64 {
    let total = |events: u64| -> f64 {
        let mut valgrind = Command::new("valgrind");
        valgrind.args(["--tool=cachegrind", "--cache-sim=no"]).arg(env::current_exe().unwrap());
        let output = run_tool(valgrind.args([case, &crowd.to_string(), &events.to_string()]));
        let total = output.stderr.lines().find_map(|line| line.split_once("refs:"));
        let total = total.and_then(|(_, total)| total.trim().replace(',', "").parse().ok());
        total.unwrap_or_else(|| panic!("valgrind printed no total\n{output}"))
    };
    (total(1024 + EVENTS) - total(1024)) / EVENTS as f64
}

fn main() -> ExitCode {
    if let [case, crowd, events] = &env::args().skip(1).collect::<Vec<_>>()[..] {
        run(case, crowd.parse().unwrap(), events.parse().unwrap());
        return ExitCode::SUCCESS;
    }
    if let Err(error) = Command::new("valgrind").arg("--version").output() {
        eprintln!(
            "cannot run valgrind, which counts the instructions: {error}. Install it and put it on PATH."
        );
        return ExitCode::FAILURE;
    }
    println!("Instructions per MethodEntry event, {}", env::consts::ARCH);
    let empty = per_event("empty", 0);
    let mut verdict = ExitCode::SUCCESS;
    let mut show = |label: &str, cost: f64, limit: f64| {
        let is_over = cost > limit + 0.05;
        println!("{label:44} {cost:6.1}  {} {limit:.1}", if is_over { "OVER the limit of" } else { "limit" });
        if is_over {
            verdict = ExitCode::FAILURE;
        }
    };
    show("disabled", per_event("disabled", 0) - empty, DISABLED_LIMIT);
    show("one environment", per_event("environments", 0) - empty, ONE_ENVIRONMENT_LIMIT);
    for (case, crowds) in CROWDS {
        let costs: Vec<_> = crowds.iter().map(|&crowd| per_event(case, crowd) - empty).collect();
        for (crowd, &cost) in crowds.iter().zip(&costs) {
            show(&format!("beside {crowd} {case}"), cost, costs[0] + GROWTH_LIMIT);
        }
    }
    println!("No dispatch allocated.");
    verdict
}
