//! Turns at the JVM's properties and search paths during start-up, when HotSpot has no lock on them and takes calls
//! from any thread.

use std::sync::{Mutex, MutexGuard};

use jvmti_core::__private::IgnorePoison;

use super::Jvmti;
use crate::{Error, ErrorCode, Phase, Result, VmKind};

/// How many of this library's agents are being loaded. It is held over each call.
static LOADS: Mutex<usize> = Mutex::new(0);

fn loads() -> MutexGuard<'static, usize> {
    LOADS.lock().ignore_poison()
}

/// Held while the JVM waits for an agent to load. Dropping it waits for the call that another thread is making.
#[derive(Debug)]
#[must_use]
pub(crate) struct Loading(());

impl Loading {
    /// Begins a load.
    pub(crate) fn begin() -> Self {
        *loads() += 1;
        Self(())
    }
}

impl Drop for Loading {
    fn drop(&mut self) {
        *loads() -= 1;
    }
}

impl Jvmti {
    /// Makes `call` alone during start-up. Once the load is over, another agent or the JVM may be using the same data.
    pub(crate) fn in_turn<T>(&self, call: impl FnOnce() -> Result<T>) -> Result<T> {
        if self.vm_kind() == VmKind::Host || !self.phase().is_ok_and(|phase| phase == Phase::ONLOAD) {
            return call();
        }
        let loads = loads();
        if *loads == 0 {
            let message = "`Agent::load` has returned and the JVM is still starting; \
                           use properties and search paths in `load`, or once the JVM is live";
            return Err(Error::with_code(ErrorCode::WRONG_PHASE, message));
        }
        call()
    }
}
