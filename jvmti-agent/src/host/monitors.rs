//! Raw monitors. An id is a number that is never used again, so a stale one is refused.
#![forbid(unsafe_code)]

use std::collections::{HashMap, HashSet, VecDeque};
use std::ptr;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::thread::{self, ThreadId};
use std::time::Duration;

use jvmti_core::__private::IgnorePoison;

use super::Environment;
use super::{Status, Vm, lock};
use crate::ErrorCode;
use crate::sys::{jlong, jrawMonitorID};

#[derive(Default)]
pub(super) struct Monitors {
    last_id: AtomicUsize,
    by_id: Mutex<HashMap<usize, Arc<Monitor>>>,
}

impl Monitors {
    pub(super) fn outstanding(&self) -> usize {
        lock(&self.by_id).len()
    }
}

/// The VM's threads that have been interrupted. Both locks come after a monitor's.
#[derive(Default)]
pub(super) struct Interrupts {
    pending: Mutex<HashSet<super::ThreadId>>,
    waits: Mutex<HashMap<super::ThreadId, Arc<Monitor>>>,
}

impl Interrupts {
    pub(super) fn send(&self, thread: super::ThreadId) {
        lock(&self.pending).insert(thread);
        let waited_on = lock(&self.waits).get(&thread).cloned();
        if let Some(monitor) = waited_on {
            // With this lock, the waiter is not between its test and its sleep.
            let _state = lock(&monitor.state);
            monitor.notified.notify_all();
        }
    }

    pub(super) fn is_pending(&self, thread: super::ThreadId) -> bool {
        lock(&self.pending).contains(&thread)
    }

    pub(super) fn take(&self, thread: super::ThreadId) -> bool {
        lock(&self.pending).remove(&thread)
    }
}

#[derive(Default)]
struct Monitor {
    state: Mutex<State>,
    released: Condvar,
    notified: Condvar,
}

#[derive(Default)]
struct State {
    owner: Option<ThreadId>,
    entries: usize,
    /// Those who have not been notified yet.
    waiters: VecDeque<ThreadId>,
    is_destroyed: bool,
}

impl Monitor {
    fn owned(&self) -> Status<MutexGuard<'_, State>> {
        let state = lock(&self.state);
        if state.owner == Some(thread::current().id()) {
            Ok(state)
        } else {
            Err(ErrorCode::NOT_MONITOR_OWNER)
        }
    }

    fn acquire(&self, state: MutexGuard<'_, State>, entries: usize) -> Status {
        let me = thread::current().id();
        let is_busy = |state: &mut State| state.owner.is_some_and(|owner| owner != me);
        let mut state = self.released.wait_while(state, is_busy).ignore_poison();
        if state.is_destroyed {
            return Err(ErrorCode::INVALID_MONITOR);
        }
        state.owner = Some(me);
        state.entries += entries;
        Ok(())
    }

    /// Gives how often the owner had entered.
    fn release(&self, state: &mut State) -> usize {
        state.owner = None;
        self.released.notify_one();
        std::mem::take(&mut state.entries)
    }
}

#[allow(missing_docs, reason = "each is the JVMTI function of its name")]
impl<V: Vm> Environment<V> {
    fn monitor(&self, id: jrawMonitorID) -> Status<Arc<Monitor>> {
        lock(&self.shared().monitors.by_id).get(&id.addr()).cloned().ok_or(ErrorCode::INVALID_MONITOR)
    }

    pub fn create_raw_monitor(&self, _name: String) -> Status<jrawMonitorID> {
        let monitors = &self.shared().monitors;
        let id = monitors.last_id.fetch_add(1, Ordering::Relaxed) + 1;
        lock(&monitors.by_id).insert(id, Arc::default());
        Ok(ptr::without_provenance_mut(id))
    }

    pub fn destroy_raw_monitor(&self, id: jrawMonitorID) -> Status {
        let monitor = self.monitor(id)?;
        let mut state = lock(&monitor.state);
        if state.owner.is_some_and(|owner| owner != thread::current().id()) {
            return Err(ErrorCode::NOT_MONITOR_OWNER);
        }
        *state = State { is_destroyed: true, ..State::default() };
        monitor.released.notify_all();
        monitor.notified.notify_all();
        lock(&self.shared().monitors.by_id).remove(&id.addr());
        Ok(())
    }

    pub fn raw_monitor_enter(&self, id: jrawMonitorID) -> Status {
        let monitor = self.monitor(id)?;
        monitor.acquire(lock(&monitor.state), 1)
    }

    pub fn raw_monitor_exit(&self, id: jrawMonitorID) -> Status {
        let monitor = self.monitor(id)?;
        let mut state = monitor.owned()?;
        state.entries -= 1;
        if state.entries == 0 {
            monitor.release(&mut state);
        }
        Ok(())
    }

    pub fn raw_monitor_wait(&self, id: jrawMonitorID, millis: jlong) -> Status {
        let (monitor, me) = (self.monitor(id)?, thread::current().id());
        let (thread, interrupts) = (self.vm().current_thread(), &self.events().owner().interrupts);
        let mut state = monitor.owned()?;
        lock(&interrupts.waits).extend(thread.map(|id| (id, Arc::clone(&monitor))));
        state.waiters.push_back(me);
        let entries = monitor.release(&mut state);
        let is_waiting = |state: &mut State| {
            state.waiters.contains(&me) && !thread.is_some_and(|id| interrupts.is_pending(id))
        };
        let mut state = if millis > 0 {
            let limit = Duration::from_millis(millis.unsigned_abs());
            monitor.notified.wait_timeout_while(state, limit, is_waiting).ignore_poison().0
        } else {
            monitor.notified.wait_while(state, is_waiting).ignore_poison()
        };
        state.waiters.retain(|waiter| *waiter != me);
        thread.inspect(|id| drop(lock(&interrupts.waits).remove(id)));
        monitor.acquire(state, entries)?;
        if thread.is_some_and(|id| interrupts.take(id)) { Err(ErrorCode::INTERRUPT) } else { Ok(()) }
    }

    pub fn raw_monitor_notify(&self, id: jrawMonitorID) -> Status {
        let monitor = self.monitor(id)?;
        monitor.owned()?.waiters.pop_front();
        monitor.notified.notify_all();
        Ok(())
    }

    pub fn raw_monitor_notify_all(&self, id: jrawMonitorID) -> Status {
        let monitor = self.monitor(id)?;
        monitor.owned()?.waiters.clear();
        monitor.notified.notify_all();
        Ok(())
    }
}
