//! Finds the constructors that an exception from `super(..)` has ended.
//!
//! The verifier lets no handler cover that one call, so woven code cannot see it throw. It says when the call begins
//! and ends instead. One that began is known to be unwound when its callee is, or when an earlier call ends.
#![forbid(unsafe_code)]

use std::sync::atomic::Ordering::Relaxed;

use jni::objects::{JObject, JThrowable};
use jvmti_core::instrumentation::Happening;

use crate::instrumentation::hooks::call::{PROBE_FRAMES, Place, Timing};
use crate::instrumentation::hooks::sites::Site;
use crate::instrumentation::hooks::stub::Stub;
use crate::instrumentation::hooks::thread_state::{OPEN, Open};

/// How many a thread keeps. One that has more is failing in a loop, so it is the oldest that are given up.
const MOST_OPEN: usize = 4096;

#[inline(always)]
fn none_is_open() -> bool {
    OPEN.load(Relaxed) == 0
}

pub(crate) fn begin(stub: Stub<'_>, site: &Site, start: i64, location: u16) {
    let backend = stub.engine.backend();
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
    if take() == Some(Some(true)) {
        unwind_while(stub, None, |open| (!is_own(open)).then_some(Place::Gone));
        take();
    }
}

/// A call that began at `start` is ending, so those that began in it have ended.
#[inline(always)]
pub(crate) fn catch_up(stub: Stub<'_>, start: i64) {
    if !none_is_open() {
        unwind_while(stub, None, |open| (open.start.wrapping_sub(start) > 0).then_some(Place::Gone));
    }
}

/// A constructor is being unwound, and with it each that called it as its `super(..)` or `this(..)`.
pub(crate) fn unwind_callers(stub: Stub<'_>, exception: Option<&JThrowable<'_>>) {
    if none_is_open() {
        return;
    }
    let (jvmti, mut depth) = (&stub.engine.backend().jvmti, PROBE_FRAMES);
    unwind_while(stub, exception, |open| {
        depth += 1;
        let frame = jvmti.frame(stub.thread, depth).ok()?;
        // By name, because a retransformation gives a running frame another id.
        let is_caller = frame.location() == open.location.into()
            && jvmti.method_name(frame.method()).ok()? == stub.engine.backend().sites.get(open.site)?.method;
        is_caller.then_some(Place::Known(frame))
    });
}

/// The thread is ending.
pub(crate) fn unwind_all(stub: Stub<'_>) {
    if !none_is_open() {
        unwind_while(stub, None, |_| Some(Place::Gone));
    }
}

/// `ended` gives the place of one that has ended.
#[inline(never)]
fn unwind_while(
    stub: Stub<'_>,
    exception: Option<&JThrowable<'_>>,
    mut ended: impl FnMut(&Open) -> Option<Place>,
) {
    let backend = stub.engine.backend();
    let mut next = |open: &mut Vec<Open>| {
        let place = ended(open.last()?)?;
        Some((open.pop()?, place))
    };
    // One at a time, so that the thread's state is not lent while a handler runs.
    while let Some((open, place)) = backend.with_thread(|thread| next(&mut thread.constructors)).flatten() {
        // When one that is gone ended is not known, and it may be long ago.
        let end =
            if let Place::Gone = place { open.called } else { backend.jvmti.time().unwrap_or(open.called) };
        let timing = Timing::new(open.start, end.wrapping_sub(open.start));
        let Some(site) = &backend.sites.get(open.site) else { continue };
        stub.notify(site, Some(&JObject::null()), timing, place, &Happening::Unwound(exception));
    }
}
