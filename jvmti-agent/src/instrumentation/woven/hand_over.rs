//! Keeps a call from being reported twice while the level changes.
#![forbid(unsafe_code)]

use std::sync::atomic::Ordering::Relaxed;

use crate::instrumentation::hooks::call::PROBE_FRAMES;
use crate::instrumentation::hooks::sites::Site;
use crate::instrumentation::hooks::stub::Stub;
use crate::instrumentation::interpreted::sources::code_length;

/// While the level changes, a woven method has JVMTI's events too. If its entry was reported from there, this says so,
/// and leaves its end to the stubs. Each stub calls it, since a method may have only some of them.
#[inline(always)]
pub(crate) fn hand_over(stub: Stub<'_>, site: &Site) -> bool {
    #[inline(never)]
    fn take(stub: Stub<'_>, site: &Site) -> Option<bool> {
        let backend = stub.engine.backend();
        // The level may have dropped between JVMTI's event and the stub, so only the thread knows.
        // Not `with_calls`: a new period may have begun since the event too.
        backend.with_thread(|thread| {
            let calls = &mut thread.calls.stack;
            let top = calls.last_mut()?;
            // An entry with other code is that of an earlier call, whose end was missed.
            let is_own = !top.is_handed_over
                && top.method == site.method
                && code_length(&backend.jvmti, stub.thread, PROBE_FRAMES, None)
                    .is_ok_and(|length| length == top.length);
            top.is_handed_over |= is_own;
            // What is left would be taken for a later call's.
            if !backend.is_interpreting.load(Relaxed) {
                calls.clear();
            }
            Some(is_own)
        })?
    }
    stub.has_followed_calls() && site.has_plain() && take(stub, site) == Some(true)
}
