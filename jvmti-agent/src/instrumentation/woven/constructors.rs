//! Finds the constructors that an exception from `super(..)` has ended.
//!
//! The verifier lets no handler cover that one call, so woven code cannot see it throw. It says when the call begins
//! and ends instead. One that began is known to be unwound when its callee is, or when an earlier call ends.
//!
//! Under a minimum it says so only where time has passed before the call. Otherwise it began when its callee did.
#![forbid(unsafe_code)]

use std::sync::atomic::Ordering::Relaxed;

use jni::objects::{JObject, JThrowable};
use jvmti_core::instrumentation::Happening;

use crate::env::detaching::Stage;
use crate::instrumentation::HotSpot;
use crate::instrumentation::hooks::call::{PROBE_FRAMES, Place, Timing};
use crate::instrumentation::hooks::loaded::pool_of;
use crate::instrumentation::hooks::sites::Site;
use crate::instrumentation::hooks::stub::Stub;
use crate::instrumentation::hooks::thread_state::{OPEN, Open};
use crate::{Error, EventId, Frame, Jvmti, MethodName, Result};

/// How many a thread keeps. One that has more is failing in a loop, so it is the oldest that are given up.
const MOST_OPEN: usize = 4096;

#[inline(always)]
fn none_is_open() -> bool {
    OPEN.load(Relaxed) == 0
}

pub(crate) fn begin(stub: Stub<'_>, site: &Site, start: i64, location: u16) {
    let backend = stub.engine.backend();
    // Woven code can outlast a detach, after which nothing would free a thread's state.
    if backend.jvmti.has_reached(Stage::Silent) {
        return;
    }
    OPEN.fetch_add(1, Relaxed);
    let open = Open { site: site.number, location, start, called: backend.jvmti.time().unwrap_or(start) };
    backend.with_thread(|thread| {
        if thread.constructors.len() == MOST_OPEN {
            thread.constructors.drain(..MOST_OPEN / 2);
        }
        thread.constructors.push(open);
    });
}

pub(crate) fn end(stub: Stub<'_>, site: &Site, start: i64) {
    let is_own = |open: &Open| open.start == start && open.site == site.number;
    let take = || {
        stub.engine.backend().with_thread(|thread| {
            let open = &mut thread.constructors;
            open.pop_if(|top| is_own(top)).is_none().then(|| open.iter().any(is_own))
        })
    };
    // Those above it began inside the call that has now returned.
    if !none_is_open() && take() == Some(Some(true)) {
        unwind_while(stub, &|open| !is_own(open));
        take();
    }
}

/// A call that began at `start` is ending, so those that began in it have ended.
#[inline(always)]
pub(crate) fn catch_up(stub: Stub<'_>, start: i64) {
    if !none_is_open() {
        unwind_while(stub, &|open| open.start.wrapping_sub(start) > 0);
    }
}

/// A constructor is being unwound, and with it each that called it as its `super(..)` or `this(..)`.
pub(crate) fn unwind_callers(stub: Stub<'_>, mut timing: Timing, exception: Option<&JThrowable<'_>>) {
    let backend = stub.engine.backend();
    // The handlers' time does not count as the callers'.
    let end = timing.start.wrapping_add(timing.elapsed.as_nanos() as i64);
    for depth in PROBE_FRAMES + 1.. {
        let Ok(frame) = backend.jvmti.frame(stub.thread, depth) else { return };
        let Some(method) =
            backend.jvmti.method_name(frame.method()).ok().filter(|name| name.name() == "<init>")
        else {
            return;
        };
        let open = match take_open(backend, &method, Some(frame.location())) {
            Some(open) => Some(open),
            None if may_be_wanted(backend, timing)
                && is_at_init_call(&backend.jvmti, frame).unwrap_or(false) =>
            {
                // Another agent may have moved the call.
                take_open(backend, &method, None)
            }
            None => return,
        };
        let site = match open {
            Some(open) => {
                timing = Timing::new(open.start, end.wrapping_sub(open.start));
                backend.sites.get(open.site)
            }
            // Where it is not selected, it may still be the callee of one that is.
            None => backend.running_site(frame.method(), |need| need.unwind).unwrap_or_default(),
        };
        if let Some(site) = &site {
            let null = JObject::null();
            let call = stub.call(site, Some(&null), timing, Place::Depth(depth));
            stub.notify(site, &call, &Happening::Unwound(exception), false);
        }
    }
}

/// What that frame has said of its call. By name, because a retransformation gives a running frame another id.
fn take_open(backend: &HotSpot, method: &MethodName, location: Option<i64>) -> Option<Open> {
    let is_own = |open: &mut Open| {
        location.is_none_or(|location| location == open.location.into())
            && backend.sites.get(open.site).is_some_and(|site| site.method == *method)
    };
    if none_is_open() { None } else { backend.with_thread(|thread| thread.constructors.pop_if(is_own))? }
}

/// Whether a handler with a minimum would hear of an exception after this long.
fn may_be_wanted(backend: &HotSpot, timing: Timing) -> bool {
    backend.woven.load().selections.iter().any(|selection| {
        let min = selection.methods.min_duration;
        selection.kind == EventId::METHOD_UNWOUND && !min.is_zero() && min <= timing.elapsed
    })
}

fn is_at_init_call(jvmti: &Jvmti, frame: Frame) -> Result<bool> {
    let pool = jvmti.with_jni(|env| pool_of(jvmti, &jvmti.method_declaring_class(env, frame.method())?))?;
    jvmti_classfile::is_init_call(&jvmti.bytecodes(frame.method())?, &pool, frame.location() as usize)
        .map_err(Error::msg)
}

/// The thread is ending.
pub(crate) fn unwind_all(stub: Stub<'_>) {
    if !none_is_open() {
        unwind_while(stub, &|_| true);
    }
}

#[inline(never)]
fn unwind_while(stub: Stub<'_>, has_ended: &dyn Fn(&Open) -> bool) {
    let backend = stub.engine.backend();
    // One at a time, so that the thread's state is not lent while a handler runs.
    while let Some(open) =
        backend.with_thread(|thread| thread.constructors.pop_if(|open| has_ended(open))).flatten()
    {
        // When it ended is not known, and that may be long ago.
        let timing = Timing::new(open.start, open.called.wrapping_sub(open.start));
        let Some(site) = &backend.sites.get(open.site) else { continue };
        stub.notify(
            site,
            &stub.call(site, Some(&JObject::null()), timing, Place::Gone),
            &Happening::Unwound(None),
            false,
        );
    }
}
