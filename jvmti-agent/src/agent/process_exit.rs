//! Hears of a call to C's `exit`, which a launcher may make without ending the JVM.

use std::ffi::c_int;
use std::process;
use std::sync::OnceLock;

use crate::env::aligned_stack::AlignedStack;

/// With the process that asked for it. A forked child has none of the agent's threads.
static HOOK: OnceLock<(u32, fn())> = OnceLock::new();

unsafe extern "C" {
    fn atexit(function: extern "C" fn()) -> c_int;
}

/// `hook` runs before the JVM's own destructors, which were registered earlier.
pub(super) fn register(hook: fn()) {
    if HOOK.set((process::id(), hook)).is_ok() {
        // SAFETY: the library stays mapped.
        unsafe { atexit(run) };
    }
}

extern "C" fn run() {
    let _aligned = AlignedStack::HERE;
    HOOK.get().filter(|(owner, _)| *owner == process::id()).inspect(|(_, hook)| hook());
}
