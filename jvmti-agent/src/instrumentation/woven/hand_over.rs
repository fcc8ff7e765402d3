//! Keeps a call from being reported twice while the level changes.
#![forbid(unsafe_code)]

use std::sync::atomic::Ordering::Relaxed;

use super::constructors;
use crate::instrumentation::Engine;
use crate::instrumentation::hooks::call::PROBE_FRAMES;
use crate::instrumentation::hooks::stub::Stub;
use crate::instrumentation::hooks::thread_state::Stack;
use crate::instrumentation::interpreted::sources::running_code;

/// While the level changes, a woven method has JVMTI's events too. If its entry was reported from there, this says so,
/// and leaves its end to the stubs. Each stub calls it, since a method may have only some of them.
#[inline(always)]
pub(crate) fn hand_over(stub: Stub<'_>) -> bool {
    #[inline(never)]
    fn take(stub: Stub<'_>) -> Option<bool> {
        let backend = stub.engine.backend();
        // The level may have dropped between JVMTI's event and the stub, so only the thread knows.
        backend.with_thread(|thread| thread.calls.stack.is_empty()).filter(|is_empty| !is_empty)?;
        let (height, (method, length)) =
            (constructors::height(stub)?, running_code(&backend.jvmti, stub.thread, PROBE_FRAMES).ok()?);
        // Not `with_calls`: a new period may have begun since the event too.
        backend.with_thread(|thread| {
            let calls = &mut thread.calls.stack;
            let entry = calls.pop(height, method);
            // Spares the thread's later stubs this look at its stack.
            if !backend.is_interpreting.load(Relaxed) {
                *calls = Stack::default();
            }
            // An entry with other code is that of an earlier call, whose end was missed.
            entry.is_some_and(|entry| entry.length == length)
        })
    }
    has_followed_calls(stub.engine) && take(stub) == Some(true)
}

#[inline(always)]
fn has_followed_calls(engine: &Engine) -> bool {
    engine.backend().period.load(Relaxed) > 0
}
