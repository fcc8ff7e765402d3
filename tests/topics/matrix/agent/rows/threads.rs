//! Functions that take a thread, and that any thread tolerates.

use jvmti_agent::EventId;
use jvmti_agent::prelude::*;

use crate::cell::{Cell, Outcome};
use crate::suspension::in_turn;

rows! {
    ROWS: 1 x THREADS, with_thread, |cell, jvmti, thread|
    thread_name(thread);
    thread_info(env, thread);
    thread_state(thread);
    thread_cpu_time(thread);
    frame(thread, cell.depth());
    frames(thread, cell.max_depth());
    frame_count(thread);
    stack_trace(thread, cell.max_depth());
    stacks(&[thread, thread][..1 + cell.dice.below(2)], cell.max_depth());
    owned_monitors(env, thread);
    owned_monitors_with_depths(env, thread);
    contended_monitor(env, thread);
    virtual_thread(env, thread);
    carrier_thread(env, thread);
    interrupt_thread(thread);
    clear_all_frame_pops(thread);
    resume_thread(thread);
    resume_threads(&[thread]);
    resume_all_virtual_threads(&[thread][..cell.dice.below(2)]);
    enable_event(EventId::FRAME_POP, Some(thread));
    disable_event(cell.dice.among([EventId::VM_INIT, unneeded(cell)]), Some(thread));
    Subscribe::subscribe_thread_samples {
        let sampling = cell.dice.among([Sampling::cpu, Sampling::wall])(std::time::Duration::from_millis(1));
        jvmti.subscribe_thread_samples(thread, sampling, |_: &StackSampled| {})
    };
    Subscribe::subscribe_thread {
        match cell.dice.below(3) {
            0 => jvmti.subscribe_thread(thread, |_: &SingleStep| {}),
            1 => jvmti.subscribe_thread(thread, |_: &MethodExit| {}),
            _ => jvmti.subscribe_thread(thread, |_: &Exception| {}),
        }
    };
    notify_frame_pop { suspended(cell, thread, || Some(jvmti.notify_frame_pop(thread, cell.depth())))? };
    local {
        let read = || jvmti.with_jni(|env| jvmti.local(env, thread, cell.depth(), cell.slot()).map(drop));
        suspended(cell, thread, || Some(read()))?
    };
    local_instance {
        let read = || jvmti.with_jni(|env| jvmti.local_instance(env, thread, cell.depth()).map(drop));
        suspended(cell, thread, || Some(read()))?
    };
    suspend_thread {
        in_turn(cell, thread, |_, _| {}, || {
            Some(jvmti.suspend_thread(thread).inspect(|()| resume(jvmti, thread)))
        })?
    };
    suspend_threads {
        in_turn(cell, thread, |_, _| {}, || {
            let outcomes = jvmti.suspend_threads(&[thread, thread]);
            Some(outcomes.map(|_| resume(jvmti, thread)))
        })?
    };
    suspend_all_virtual_threads {
        in_turn(cell, thread, |_, _| {}, || {
            let result = jvmti.suspend_all_virtual_threads(&[thread][..cell.dice.below(2)]);
            Some(result.inspect(|()| while jvmti.resume_all_virtual_threads(&[]).is_err() && is_live(jvmti) {}))
        })?
    };
}

/// The workload needs `FramePop` only of the threads that it steps through, which this cannot be.
fn unneeded(cell: &Cell<'_>) -> EventId {
    let may_be_stepped = ["current-thread", "event-thread", "stepped-victim"].contains(&cell.subject);
    if may_be_stepped { EventId::VM_INIT } else { EventId::FRAME_POP }
}

/// Runs `f` with the thread suspended. For the current thread, and one time in four, it is left running.
pub(super) fn suspended(cell: &Cell<'_>, thread: &JThread<'_>, f: impl FnOnce() -> Outcome) -> Outcome {
    if ["current-thread", "event-thread"].contains(&cell.subject) || cell.dice.below(4) == 0 {
        return f();
    }
    in_turn(
        cell,
        thread,
        |_, _| {},
        || {
            let is_suspended = cell.jvmti.suspend_thread(thread).is_ok();
            let outcome = f();
            if is_suspended {
                resume(cell.jvmti, thread);
            }
            outcome
        },
    )
}

/// Resuming is refused while another column uses the thread's frames.
pub(super) fn resume(jvmti: &Jvmti, thread: &JThread<'_>) {
    while jvmti.resume_thread(thread).is_err()
        && jvmti.thread_state(thread).is_ok_and(|state| state.is_suspended())
    {
        std::thread::yield_now();
    }
}

fn is_live(jvmti: &Jvmti) -> bool {
    jvmti.phase().is_ok_and(|phase| phase == jvmti_agent::Phase::LIVE)
}
