//! Finds the constructors that an exception from `super(..)` has ended.
//!
//! The verifier lets no handler cover that one call, so woven code cannot see it throw. It says when the call begins
//! and ends instead, and one that began and whose frame is gone was unwound.
#![forbid(unsafe_code)]

use std::sync::atomic::Ordering::Relaxed;

use jni::objects::{JObject, JThrowable};
use jvmti_core::instrumentation::Happening;

use crate::instrumentation::hooks::call::{PROBE_FRAMES, Timing};
use crate::instrumentation::hooks::sites::Site;
use crate::instrumentation::hooks::stub::Stub;
use crate::instrumentation::hooks::thread_state::{OPEN, Open};

#[inline(always)]
fn none_is_open() -> bool {
    OPEN.load(Relaxed) == 0
}

pub(crate) fn begin(stub: Stub<'_>, site: &'static Site, start: i64) {
    let backend = stub.engine.backend();
    if let (Some(height), Ok(frame)) = (height(stub), backend.jvmti.frame(stub.thread, PROBE_FRAMES)) {
        OPEN.fetch_add(1, Relaxed);
        let open = Open { site, frame, height, start };
        backend.with_thread(|thread| thread.constructors.push(open));
    }
}

pub(crate) fn end(stub: Stub<'_>) {
    let Some(height) = height(stub) else { return };
    unwind_while(stub, None, |open| open.height > height);
    stub.engine.backend().with_thread(|thread| thread.constructors.pop_if(|open| open.height == height));
}

/// Reports those that have ended since this thread's last stub, before that of a method which is not in the call.
#[inline(always)]
pub(crate) fn catch_up(stub: Stub<'_>) {
    if !none_is_open() {
        unwind_while(stub, None, |open| is_gone(stub, open));
    }
}

/// A constructor is being unwound, and with it each that called it as its `super(..)` or `this(..)`.
pub(crate) fn unwind_callers(stub: Stub<'_>, exception: Option<&JThrowable<'_>>) {
    if !none_is_open()
        && let Some(mut height) = height(stub)
    {
        unwind_while(stub, exception, |open| {
            height = height.saturating_sub(1);
            open.height == height
        });
    }
}

/// The thread is ending.
pub(crate) fn unwind_all(stub: Stub<'_>) {
    if !none_is_open() {
        unwind_while(stub, None, |_| true);
    }
}

#[inline(never)]
fn unwind_while(
    stub: Stub<'_>,
    exception: Option<&JThrowable<'_>>,
    mut has_ended: impl FnMut(&Open) -> bool,
) {
    let backend = stub.engine.backend();
    // One at a time, so that the thread's state is not lent while a handler runs.
    while let Some(open) =
        backend.with_thread(|thread| thread.constructors.pop_if(|open| has_ended(open))).flatten()
    {
        let timing =
            Timing::new(open.start, backend.jvmti.time().map_or(0, |now| now.wrapping_sub(open.start)));
        stub.notify(open.site, &JObject::null(), timing, Some(open.frame), &Happening::Unwound(exception));
    }
}

fn is_gone(stub: Stub<'_>, open: &Open) -> bool {
    let jvmti = &stub.engine.backend().jvmti;
    let Some(height) = height(stub) else { return false };
    let Some(depth) = height.checked_sub(open.height).filter(|&depth| depth > 0) else { return true };
    // By name, because a retransformation gives a running frame another id.
    let there =
        jvmti.frame(stub.thread, PROBE_FRAMES + depth).and_then(|frame| jvmti.method_name(frame.method()));
    there.is_ok_and(|there| there != open.site.method)
}

/// The height of the woven method's frame.
pub(crate) fn height(stub: Stub<'_>) -> Option<usize> {
    stub.engine.backend().jvmti.frame_count(stub.thread).ok()?.checked_sub(PROBE_FRAMES)
}
