//! Raw monitors. An id is a number that is never used again, so a stale one is refused.
#![forbid(unsafe_code)]

use std::collections::{HashMap, VecDeque};
use std::ptr;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};
use std::time::Duration;

use super::arguments::{Name, Out};
use super::environment::Environment;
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
        let mut state = self.released.wait_while(state, is_busy).unwrap_or_else(PoisonError::into_inner);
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

impl<V: Vm> Environment<V> {
    fn monitor(&self, id: jrawMonitorID) -> Status<Arc<Monitor>> {
        lock(&self.shared().monitors.by_id).get(&id.addr()).cloned().ok_or(ErrorCode::INVALID_MONITOR)
    }

    pub(super) fn create_monitor(&self, _: Name, out: Out<jrawMonitorID>) -> Status {
        let monitors = &self.shared().monitors;
        let id = monitors.last_id.fetch_add(1, Ordering::Relaxed) + 1;
        lock(&monitors.by_id).insert(id, Arc::default());
        out.put(ptr::without_provenance_mut(id))
    }

    pub(super) fn destroy_monitor(&self, id: jrawMonitorID) -> Status {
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

    pub(super) fn enter_monitor(&self, id: jrawMonitorID) -> Status {
        let monitor = self.monitor(id)?;
        monitor.acquire(lock(&monitor.state), 1)
    }

    pub(super) fn exit_monitor(&self, id: jrawMonitorID) -> Status {
        let monitor = self.monitor(id)?;
        let mut state = monitor.owned()?;
        state.entries -= 1;
        if state.entries == 0 {
            monitor.release(&mut state);
        }
        Ok(())
    }

    pub(super) fn wait(&self, id: jrawMonitorID, millis: jlong) -> Status {
        let (monitor, me) = (self.monitor(id)?, thread::current().id());
        let mut state = monitor.owned()?;
        state.waiters.push_back(me);
        let entries = monitor.release(&mut state);
        let is_waiting = |state: &mut State| state.waiters.contains(&me);
        let mut state = if millis > 0 {
            let limit = Duration::from_millis(millis.unsigned_abs());
            monitor
                .notified
                .wait_timeout_while(state, limit, is_waiting)
                .unwrap_or_else(PoisonError::into_inner)
                .0
        } else {
            monitor.notified.wait_while(state, is_waiting).unwrap_or_else(PoisonError::into_inner)
        };
        state.waiters.retain(|waiter| *waiter != me);
        monitor.acquire(state, entries)
    }

    pub(super) fn notify(&self, id: jrawMonitorID) -> Status {
        let monitor = self.monitor(id)?;
        monitor.owned()?.waiters.pop_front();
        monitor.notified.notify_all();
        Ok(())
    }

    pub(super) fn notify_all(&self, id: jrawMonitorID) -> Status {
        let monitor = self.monitor(id)?;
        monitor.owned()?.waiters.clear();
        monitor.notified.notify_all();
        Ok(())
    }
}
