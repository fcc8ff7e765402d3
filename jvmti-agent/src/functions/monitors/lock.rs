//! The locking half of a `RawMonitor`.
//!
//! It is not the JVM's. HotSpot keeps the address of a monitor's owner after that thread has ended, as it can with a
//! guard that is forgotten, and follows it when asked for deadlocks.
#![forbid(unsafe_code)]

use std::sync::{Condvar, Mutex};

use jvmti_core::__private::IgnorePoison;

use crate::env::thread_flags::thread_address;

#[derive(Default)]
pub(super) struct Lock {
    state: Mutex<State>,
    is_free: Condvar,
}

#[derive(Default)]
struct State {
    owner: Option<usize>,
    waiters: usize,
}

impl Lock {
    /// Waits for the lock and takes it. Gives `false` if this thread has it already.
    pub(super) fn enter(&self) -> bool {
        let (own, mut state) = (thread_address(), self.state.lock().ignore_poison());
        if state.owner == Some(own) {
            return false;
        }
        state.waiters += 1;
        state = self.is_free.wait_while(state, |state| state.owner.is_some()).ignore_poison();
        state.waiters -= 1;
        state.owner = Some(own);
        true
    }

    pub(super) fn exit(&self) {
        let mut state = self.state.lock().ignore_poison();
        state.owner = None;
        if state.waiters > 0 {
            self.is_free.notify_one();
        }
    }
}
