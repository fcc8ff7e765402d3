//! The Java threads of one sampler, each with its timer.

use std::collections::HashMap;
use std::mem;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use jni::Env;
use jni::objects::JThread;
use jvmti_core::__private::IgnorePoison;

use super::signal::{self, JavaThread, RingLease, Tid, Timer};
use crate::events::sampled::Sample;
use crate::events::{SampleFailure, ThreadEnd, ThreadStart};
use crate::report::report;
use crate::subscriptions::listen;
use crate::{Error, Frame, GlobalRef, Jvmti, Result, Sampling, Subscription, ThreadState};

/// A timer fires at a tick of the kernel's, and those are at most this far apart.
const TICK: Duration = Duration::from_millis(10);

pub(super) struct Roster {
    sampling: Sampling,
    /// Never held over a handler or a call into the JVM.
    state: Mutex<State>,
    /// Last, so that it outlives the timers.
    pub(super) ring: RingLease,
}

#[derive(Default)]
struct State {
    running: HashMap<Tid, Arc<Watched>>,
    /// By their timers' numbers. It also has those that have ended and still have samples in the ring.
    all: HashMap<u64, Arc<Watched>>,
    ended: Vec<u64>,
    /// Time that ended threads have run since their last samples. The next new thread takes it over, so that
    /// threads which each run for less than an interval get their share between them.
    unsampled: u64,
    missed: u64,
    /// The time that threads have had as Java threads, which they no longer are.
    departed: HashMap<Tid, u64>,
    has_failed: bool,
    is_closed: bool,
}

pub(super) struct Watched {
    pub(super) java_thread: JavaThread,
    pub(super) object: Arc<GlobalRef<JThread<'static>>>,
    pub(super) timer: Timer,
    name: Mutex<Arc<str>>,
}

impl Roster {
    pub(super) fn new(sampling: Sampling, ring: RingLease) -> Self {
        Self { sampling, state: Mutex::default(), ring }
    }

    /// Watches one thread, or all from now on.
    pub(super) fn follow(
        self: &Arc<Self>,
        jvmti: &Jvmti,
        only: Option<&JThread<'_>>,
    ) -> Result<Vec<Subscription>> {
        let (starting, ending) = (Arc::clone(self), Arc::clone(self));
        let mut subscriptions =
            vec![listen(jvmti, move |_: &ThreadEnd| ending.remove(signal::current_tid()))?];
        if let Some(only) = only {
            jvmti.with_jni(|env| self.add_running(jvmti, env, only))?;
            let refusal = "only a platform thread that is running can be sampled; a virtual one shows in its carrier's samples";
            return if self.is_empty() { Err(Error::msg(refusal)) } else { Ok(subscriptions) };
        }
        subscriptions.push(listen(jvmti, move |event: &ThreadStart| {
            signal::unblock();
            let current = JavaThread::current().map(|own| (own, signal::current_tid()));
            // It fails only where the JVM is ending.
            let _ = current.map(|(own, tid)| starting.add(event.jvmti(), event.thread(), own, tid));
        })?);
        jvmti.with_jni(|env| {
            jvmti.all_threads(env)?.iter().try_for_each(|thread| self.add_running(jvmti, env, thread))
        })?;
        Ok(subscriptions)
    }

    fn add_running(&self, jvmti: &Jvmti, env: &mut Env<'_>, thread: &JThread<'_>) -> Result<()> {
        let mut find = || JavaThread::of(env, thread);
        let Some(java_thread) = find()? else { return Ok(()) };
        let tid = java_thread.tid();
        // The JVM clears the field before it frees the thread.
        if find()? == Some(java_thread) {
            // One that ends meanwhile has no name.
            let _ = self.add(jvmti, thread, java_thread, tid);
        }
        Ok(())
    }

    fn add(&self, jvmti: &Jvmti, thread: &JThread<'_>, java_thread: JavaThread, tid: Tid) -> Result<()> {
        let (object, name) =
            (Arc::new(jvmti.global_ref(thread)?), Mutex::new(jvmti.thread_name(thread)?.into()));
        let mut state = self.lock();
        if state.is_closed || state.running.get(&tid).is_some_and(|known| known.java_thread == java_thread) {
            return Ok(());
        }
        state.retire(tid, self.sampling);
        match Timer::new(java_thread, tid, &self.ring, self.sampling, state.unsampled) {
            Ok(timer) => {
                let watched = Arc::new(Watched { java_thread, object, timer, name });
                state.all.insert(watched.timer.number(), Arc::clone(&watched));
                state.running.insert(tid, watched);
                state.unsampled = 0;
            }
            Err(error) if signal::cpu_time(tid).is_some() && !mem::replace(&mut state.has_failed, true) => {
                drop(state);
                report(format_args!("some threads are not sampled, since they get no timer: {error}"));
            }
            Err(_) => {}
        }
        Ok(())
    }

    fn remove(&self, tid: Tid) {
        let mut state = self.lock();
        // It stays bounded even if nobody takes them.
        let is_counted = !self.sampling.is_wall && state.departed.len() < 1 << 15;
        if let Some(time) =
            state.running.get(&tid).filter(|_| is_counted).map(|watched| watched.timer.elapsed())
        {
            *state.departed.entry(tid).or_default() += time;
        }
        state.retire(tid, self.sampling);
    }

    /// Ends all timers, and makes no more.
    pub(super) fn close(&self) {
        let mut state = self.lock();
        state.is_closed = true;
        state.missed += mem::take(&mut state.unsampled);
        Vec::from_iter(state.running.keys().copied())
            .into_iter()
            .for_each(|tid| state.retire(tid, self.sampling));
    }

    pub(super) fn is_empty(&self) -> bool {
        self.lock().running.is_empty()
    }

    pub(super) fn has(&self, tid: Tid) -> bool {
        self.lock().running.contains_key(&tid)
    }

    pub(super) fn running(&self) -> Vec<Arc<Watched>> {
        self.lock().running.values().cloned().collect()
    }

    pub(super) fn find(&self, number: u64) -> Option<Arc<Watched>> {
        self.lock().all.get(&number).cloned()
    }

    pub(super) fn take_ended(&self) -> Vec<u64> {
        mem::take(&mut self.lock().ended)
    }

    pub(super) fn forget(&self, ended: &[u64]) {
        let mut state = self.lock();
        ended.iter().for_each(|number| drop(state.all.remove(number)));
    }

    pub(super) fn has_departed(&self, tid: Tid) -> bool {
        self.lock().departed.contains_key(&tid)
    }

    pub(super) fn take_departed(&self) -> HashMap<Tid, u64> {
        mem::take(&mut self.lock().departed)
    }

    /// The time of threads that no timer has reached.
    pub(super) fn take_missed(&self) -> u64 {
        mem::take(&mut self.lock().missed)
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().ignore_poison()
    }
}

impl State {
    fn retire(&mut self, tid: Tid, sampling: Sampling) {
        let Some(watched) = self.running.remove(&tid) else { return };
        let rest = watched.timer.end();
        // A timer that works leaves less than this.
        let usual = (4 * (sampling.interval + TICK)).as_nanos() as u64;
        *(if rest > usual || self.is_closed { &mut self.missed } else { &mut self.unsampled }) += rest;
        if watched.timer.has_fired() {
            self.ended.push(watched.timer.number());
        } else {
            self.all.remove(&watched.timer.number());
        }
    }
}

impl Watched {
    /// Pools rename their threads.
    pub(super) fn update_name(&self, jvmti: &Jvmti) {
        if let Ok(name) = jvmti.thread_name(&self.object) {
            *self.name.lock().ignore_poison() = name.into();
        }
    }

    pub(super) fn sample(
        &self,
        state: ThreadState,
        frames: Arc<[Frame]>,
        failure: Option<SampleFailure>,
        weight: u64,
    ) -> Sample {
        let (thread, thread_name) =
            (Some(Arc::clone(&self.object)), Arc::clone(&self.name.lock().ignore_poison()));
        Sample { thread, thread_name, state, frames, failure, weight }
    }
}

/// A sample without a Java thread.
pub(super) fn bare_sample(thread_name: Arc<str>, failure: Option<SampleFailure>, weight: u64) -> Sample {
    Sample {
        thread: None,
        thread_name,
        state: ThreadState::running(failure.is_none()),
        frames: Arc::new([]),
        failure,
        weight,
    }
}
