//! Runs the closure of a heap walk on whichever thread the JVM chooses.

use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;

use jvmti_core::__private::IgnorePoison;
use jvmti_core::__private::panics::describe;

use crate::env::thread_flags::ThreadFlag;
use crate::{Error, Result};

/// How a heap walk goes on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Walk {
    /// Go on, and after a reference also into the object that it points to.
    Continue,
    /// Go on, but do not follow this reference. For anything but a reference, it is `Continue`.
    Skip,
    /// End the walk, which then succeeds. The closure is not called again.
    Abort,
}

/// A walk's user data. JVMTI makes one call at a time, but from any thread; the lock orders them for Rust.
pub(crate) struct Walker<F>(Mutex<State<F>>);

struct State<F> {
    closure: F,
    is_over: bool,
    panic: Option<String>,
}

impl<F: Send> Walker<F> {
    /// Gives `walk` the user data for callbacks that call [`step`](Self::step).
    pub(crate) fn run(closure: F, walk: impl FnOnce(*const c_void) -> Result<()>) -> Result<()> {
        let walker = Self(Mutex::new(State { closure, is_over: false, panic: None }));
        let walked = walk((&raw const walker).cast());
        match walker.0.into_inner().ignore_poison().panic {
            Some(panic) => Err(Error::msg(format_args!("the closure of a heap walk {panic}"))),
            None => walked,
        }
    }

    /// # Safety
    /// `data` comes from a [`run`](Self::run) with the same `F` that has not returned.
    pub(crate) unsafe fn step(data: *mut c_void, call: impl FnOnce(&mut F) -> Walk) -> Walk {
        // SAFETY: the caller vouches for `data`, and a mutex of `Send` state may be shared.
        let walker = unsafe { &*data.cast::<Self>() };
        let state = &mut *walker.0.lock().ignore_poison();
        if state.is_over {
            return Walk::Abort;
        }
        let _restricted = ThreadFlag::Restricted.enter();
        let next = catch_unwind(AssertUnwindSafe(|| call(&mut state.closure))).unwrap_or_else(|payload| {
            // Only this thread knows the place of the panic.
            state.panic = Some(describe(payload));
            Walk::Abort
        });
        state.is_over = next == Walk::Abort;
        next
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

    use super::*;

    /// Plays a collector whose threads call at once, and ignore a request to abort.
    fn walk_in_parallel<F: FnMut() -> Walk + Send>(closure: F) -> Result<()> {
        Walker::run(closure, |data| {
            let data = AtomicPtr::new(data.cast_mut());
            // SAFETY: the threads end before `run` does.
            let step = |_| _ = unsafe { Walker::<F>::step(data.load(Relaxed), |closure| closure()) };
            std::thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(|| (0..1000).for_each(step))));
            Ok(())
        })
    }

    #[test]
    fn parallel_calls_are_restricted_and_end_at_an_abort_or_a_panic() {
        let mut calls = 0;
        let counted = walk_in_parallel(|| {
            assert!(ThreadFlag::Restricted.is_current());
            calls += 1;
            if calls == 3000 { Walk::Abort } else { Walk::Continue }
        });
        counted.unwrap();
        let panicked = walk_in_parallel(|| {
            calls += 1;
            panic!("lost")
        });
        assert_eq!(panicked.unwrap_err().to_string(), "the closure of a heap walk panicked: lost");
        assert_eq!(calls, 3001);
    }
}
