//! From the JVM's C callbacks to subscribers, for an event that the exported agent has no handler for.

use jvmti_core::raw;

use crate::env::aligned_stack::AlignedStack;
use crate::env::notification_state::Callbacks;
use crate::env::registry::{Find, Registry};
use crate::env::slow_path;
use crate::env::stack_room::is_too_deep;
use crate::events::sealed::View;
use crate::events::{WorkGuard, enter, is_withheld};
use crate::functions::threads::async_exceptions::defer_stop;
use crate::notification::subscribers::send_to_receivers;
use crate::report::report;
use crate::{Event, EventId, EventMask, Jvmti, Listener, events, sys};

jvmti_macros::routed_trampolines!();

/// # Safety
/// `args` are those of a callback that the JVM is making to `env`.
#[inline(always)]
unsafe fn deliver_routed<R: Find, E: View>(env: *mut sys::jvmtiEnv, args: E::Args) {
    let is_due = || E::ID == EventId::THREAD_END || !(is_too_deep() || is_withheld::<E>());
    let Some(jvmti) = R::find(env).filter(|_| is_due()) else { return };
    // SAFETY: the caller vouches for `args`, the event ends with this function, and `jvmti` never does.
    let Some(event) = (unsafe { E::receive(jvmti, args) }) else { return };
    if slow_path::is_needed(E::ID, event.raw_jni()) {
        send_slowly(jvmti, &event)
    } else {
        send(jvmti, &event, false)
    }
}

#[cold]
#[inline(never)]
fn send_slowly<E: Event>(jvmti: &Jvmti, event: &E) {
    send(jvmti, event, true);
}

#[inline(always)]
fn send<E: Event>(jvmti: &Jvmti, event: &E, is_slow: bool) {
    let _context = enter(jvmti, event, is_slow);
    let _work = WorkGuard::new(jvmti, event);
    send_to_receivers(jvmti, event);
    if let Err(error) = event.finish() {
        report(format_args!("after {}: {error}", E::ID));
    }
    // A subscription in `Agent::load` has replaced the callback that did this. It fails only once the JVM has ended.
    if E::ID == EventId::THREAD_END {
        let _ = jvmti.let_end(event.raw_thread());
    }
    defer_stop(jvmti, E::ID, is_slow);
}
