//! What is done to both sides.

use std::ptr::{self, null_mut};
use std::sync::Mutex;

use jvmti_core::vm::{EnvironmentId, Status};
use jvmti_core::{Capabilities, Event, EventCallbacks, EventId, events, sys};

use crate::feeder::{self, HANDLER, compared_events};
use crate::log::{HOTSPOT, OURS, table};
use crate::{WANTED, real_environment};

struct State {
    pairs: Vec<Pair>,
    created: usize,
    done: usize,
    refused: usize,
}

static STATE: Mutex<State> = Mutex::new(State { pairs: Vec::new(), created: 0, done: 0, refused: 0 });

/// One environment on each side. Its functions give both error codes, HotSpot's first.
struct Pair {
    real: usize,
    ours: EnvironmentId,
}

fn code(status: Status) -> u32 {
    status.err().map_or(0, |code| code.as_raw())
}

impl Pair {
    fn new(number: usize, wanted: Capabilities) -> Self {
        let (real, held) = real_environment(wanted);
        // SAFETY: the environment is new, and nothing reads through what it stores.
        assert_eq!(unsafe { call!(real, SetEnvironmentLocalStorage, ptr::without_provenance(number)) }, 0);
        let ours = HANDLER.add_environment(ptr::without_provenance_mut(number));
        HANDLER.set_capabilities(ours, held).unwrap();
        Self { real: real.expose_provenance(), ours }
    }

    fn real(&self) -> *mut sys::jvmtiEnv {
        ptr::with_exposed_provenance_mut(self.real)
    }

    fn set_callbacks(&self, kind: u64, size: i32) -> [u32; 2] {
        let tables = match kind {
            0 => Some([table::<HOTSPOT, 0>(), table::<OURS, 0>()]),
            1 => Some([table::<HOTSPOT, 1>(), table::<OURS, 1>()]),
            2 => Some([table::<HOTSPOT, 2>(), table::<OURS, 2>()]),
            _ => None,
        };
        let of = |side: usize| tables.as_ref().map_or(ptr::null(), |tables| &raw const tables[side]);
        // SAFETY: no size is beyond the table, and each side gets its own callbacks.
        unsafe {
            [
                call!(self.real(), SetEventCallbacks, of(HOTSPOT), size),
                code(HANDLER.set_event_callbacks(self.ours, of(OURS), size)),
            ]
        }
    }

    /// # Safety
    /// `thread` is null or a valid reference.
    unsafe fn set_mode(&self, mode: u32, event: EventId, thread: sys::jthread) -> [u32; 2] {
        // SAFETY: the caller vouches for the thread.
        unsafe {
            [
                call!(self.real(), SetEventNotificationMode, mode, event.as_raw(), thread),
                code(HANDLER.set_event_notification_mode(self.ours, mode, event, thread)),
            ]
        }
    }

    fn dispose(self) -> [u32; 2] {
        // SAFETY: the environment is not used again.
        [unsafe { call!(self.real(), DisposeEnvironment) }, code(HANDLER.dispose_environment(self.ours))]
    }
}

fn events() -> Vec<EventId> {
    let mut all = Vec::new();
    macro_rules! push {
        ($event:ident, $($rest:tt)*) => {
            all.extend([events::$event::ID])
        };
    }
    compared_events!(push);
    all.retain(|&event| event < EventId::VIRTUAL_THREAD_START || feeder::has_virtual_threads());
    all
}

pub(crate) fn operate(mut seed: u64) {
    const SIZE: i32 = size_of::<EventCallbacks>() as i32;
    let mut below = |bound: u64| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (seed >> 33) % bound
    };
    let (state, events) = (&mut *STATE.lock().unwrap(), events());
    for _ in 0..8 {
        let (choice, count) = (below(100), state.pairs.len());
        let index = below(count.max(1) as u64) as usize;
        let (what, [hotspot, ours]) = if count < 2 || (choice < 2 && count < 6) {
            state.created += 1;
            let lacking =
                if below(3) == 0 { Capabilities::GENERATE_MONITOR_EVENTS } else { Capabilities::NONE };
            let pair = Pair::new(state.created, WANTED.without(lacking));
            let codes = pair.set_callbacks(0, SIZE);
            state.pairs.push(pair);
            ("create".to_owned(), codes)
        } else if choice == 2 {
            ("dispose".to_owned(), state.pairs.remove(index).dispose())
        } else if choice < 10 {
            let size = [SIZE, SIZE, SIZE, 16 * size_of::<usize>() as i32, -1][below(5) as usize];
            (format!("callbacks of size {size}"), state.pairs[index].set_callbacks(below(7) / 2, size))
        } else {
            let event = events[below(events.len() as u64) as usize];
            // Mostly the latest threads, of which some have ended.
            let number = if below(3) == 0 { 0 } else { feeder::thread_count().saturating_sub(below(7)) };
            // HotSpot's answer to these depends on its version. `report` shows it.
            let is_refused = !event.info().unwrap().is_per_thread()
                || !HANDLER
                    .capabilities(state.pairs[index].ours)
                    .unwrap()
                    .contains(event.info().unwrap().capabilities());
            let number = if is_refused { 0 } else { number };
            let thread = if number == 0 { null_mut() } else { feeder::thread(number) };
            // Few global enables stay, or they would hide the threads' masks.
            let mode = u32::from(below(10) < if number == 0 { 4 } else { 7 });
            // SAFETY: the thread is null or a global reference.
            let codes = unsafe { state.pairs[index].set_mode(mode, event, thread) };
            (format!("mode {mode} of {event} for thread {number}"), codes)
        };
        if hotspot != ours {
            println!("MISMATCH in {what}: HotSpot {hotspot}, ours {ours}");
        }
        state.done += 1;
        state.refused += usize::from(hotspot != 0);
    }
}

/// Disposes of everything, and prints the codes of the calls on which the two sides are known to differ.
///
/// # Safety
/// `thread` is a valid reference to a live, registered thread.
pub(crate) unsafe fn report(thread: sys::jthread) {
    let state = &mut *STATE.lock().unwrap();
    state.pairs.drain(..).for_each(|pair| assert_eq!(pair.dispose(), [0, 0]));
    println!("operations={} refused={} environments={}", state.done, state.refused, state.created);
    println!("left enabled: {:?}", HANDLER.enabled_anywhere());
    let pair = Pair::new(0, WANTED.without(Capabilities::GENERATE_MONITOR_EVENTS));
    let ended = feeder::thread(1);
    // SAFETY: the caller vouches for the thread.
    unsafe {
        println!("bad mode: {:?}", pair.set_mode(7, EventId::CLASS_LOAD, null_mut()));
        println!("allocations of one thread: {:?}", pair.set_mode(0, EventId::VM_OBJECT_ALLOC, thread));
        println!("start of one thread: {:?}", pair.set_mode(1, EventId::THREAD_START, thread));
        println!("start of an ended thread: {:?}", pair.set_mode(1, EventId::THREAD_START, ended));
        println!("no capability and an ended thread: {:?}", pair.set_mode(1, EventId::MONITOR_WAIT, ended));
        if feeder::has_virtual_threads() {
            println!(
                "virtual start of one thread: {:?}",
                pair.set_mode(0, EventId::VIRTUAL_THREAD_START, thread)
            );
        }
    }
}
