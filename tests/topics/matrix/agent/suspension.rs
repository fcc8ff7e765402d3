//! Suspends threads without the deadlocks that would be the agent's own fault.
//!
//! One thread suspends at a time, and runs no further cell until it has resumed, so it never needs a lock that the
//! other holds. If it has suspended itself, the rescuer resumes it.

use std::cell::Cell as Flag;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::thread::sleep;
use std::time::Duration;

use jvmti_agent::GlobalRef;
use jvmti_agent::prelude::*;

use crate::cell::{Cell, Outcome};

/// What the rescuer does to a thread that has suspended itself, before resuming it.
pub(crate) type Errand = fn(&Jvmti, &JThread<'_>);

static TURN: Mutex<()> = Mutex::new(());
static SUSPENDER: Mutex<Option<(Arc<GlobalRef<JThread<'static>>>, Errand)>> = Mutex::new(None);
static HAS_RESCUER: AtomicBool = AtomicBool::new(false);

thread_local! {
    static IS_HOLDING: Flag<bool> = const { Flag::new(false) };
}

pub(crate) fn is_holding_a_thread() -> bool {
    IS_HOLDING.get()
}

pub(crate) fn start_rescuer(jvmti: &Jvmti) {
    let rescue = |jvmti: &Jvmti| {
        IS_HOLDING.set(true);
        HAS_RESCUER.store(true, Relaxed);
        loop {
            sleep(Duration::from_millis(1));
            let suspender = SUSPENDER.lock().unwrap().clone();
            if let Some((thread, errand)) = suspender
                && jvmti.thread_state(&thread).is_ok_and(|state| state.is_suspended())
            {
                errand(jvmti, &thread);
                let _ = jvmti.resume_thread(&thread);
            }
        }
    };
    jvmti.spawn_thread("rescuer", rescue).expect("a thread for the rescuer");
}

/// Runs `f`, which suspends and resumes `target`, unless that might suspend a thread that nobody could resume.
pub(crate) fn in_turn(
    cell: &Cell<'_>,
    target: &JThread<'_>,
    errand: Errand,
    f: impl FnOnce() -> Outcome,
) -> Outcome {
    if cell.is_restricted {
        return f();
    }
    let jvmti = cell.jvmti;
    let own = jvmti.with_jni(|env| jvmti.global_ref(&jvmti.current_thread(env)?));
    let own = own.ok().filter(|own| HAS_RESCUER.load(Relaxed) && !own.is_null());
    // Without JNI, a thread is known to be another one only if it is the JVM's own that runs this event.
    let is_on_service =
        cell.occasion.thread.is_none() && !target.is_null() && cell.subject != "system-thread";
    if own.is_none() && !(is_on_service && jvmti.frame_count(&JThread::null()).unwrap_or(0) == 0) {
        return None;
    }
    let _turn =
        (0..20).find_map(|_| TURN.try_lock().inspect_err(|_| sleep(Duration::from_millis(1))).ok())?;
    *SUSPENDER.lock().unwrap() = own.map(|own| (Arc::new(own), errand));
    IS_HOLDING.set(true);
    let outcome = f();
    IS_HOLDING.set(false);
    // On JDK 8 and 11 a suspension takes effect at the next call, so the rescuer is needed until after one.
    let _ = jvmti.frame_count(&JThread::null());
    *SUSPENDER.lock().unwrap() = None;
    outcome
}
