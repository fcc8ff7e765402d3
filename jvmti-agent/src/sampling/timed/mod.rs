//! A sampler on HotSpot and Linux, and its thread, which hands the samples to the handler.
#![deny(unsafe_code)]

mod known_methods;
mod old_code;
mod other_threads;
mod releases;
mod roster;
#[allow(unsafe_code)]
mod signal;
mod wall;

use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use jvmti_core::__private::IgnorePoison;

use self::known_methods::KnownMethods;
use self::old_code::OldCode;
use self::other_threads::OtherThreads;
use self::roster::{Roster, bare_sample};
use self::signal::Ring;
use self::wall::Wall;
use super::{Handler, Sampler};
use crate::events::SampleFailure;
use crate::report::report_failure;
use crate::{Error, Jvmti, Result, Subscription, VmKind};

/// The most frames in a sample, as `StackSampled::frames` says.
const MAX_DEPTH: usize = 1024;
/// The longest and the shortest time between two deliveries.
const ROUND: [Duration; 2] = [Duration::from_millis(100), Duration::from_millis(5)];

/// Refuses a JVM that cannot be sampled. It works in any phase.
pub(super) fn prepare(jvmti: &Jvmti) -> Result<()> {
    if jvmti.vm_kind() != VmKind::HotSpot {
        return Err(Error::msg(format_args!("sampling needs HotSpot, and this VM is {:?}", jvmti.vm_kind())));
    }
    signal::prepare(jvmti)?;
    old_code::record_inlining(jvmti);
    Ok(())
}

/// Starts the timers and the thread, in the live phase.
pub(super) fn begin(sampler: &Arc<Sampler>) -> Result<()> {
    let jvmti = &sampler.jvmti;
    jvmti.with_jni(|env| signal::install(jvmti, env))?;
    let (methods, mut subscriptions) = KnownMethods::follow(jvmti)?;
    let roster = Arc::new(Roster::new(sampler.sampling, Ring::lease()));
    subscriptions.extend(roster.follow(jvmti, sampler.only.as_deref())?);
    let mut state = sampler.state.lock().ignore_poison();
    let Some(handler) = state.handler.take() else { return Ok(()) };
    state.thread = Some(None);
    drop(state);
    let work = Work { sampler: Arc::clone(sampler), handler, roster, methods, subscriptions };
    jvmti.spawn_thread("jvmti-sampler", move |jvmti| work.run(jvmti)).map(drop)
}

struct Work {
    sampler: Arc<Sampler>,
    handler: Handler,
    roster: Arc<Roster>,
    methods: Arc<KnownMethods>,
    subscriptions: Vec<Subscription>,
}

impl Work {
    fn run(self, jvmti: &Jvmti) -> Result<()> {
        let (sampling, deliver) = (self.sampler.sampling, &*self.handler);
        self.sampler.state.lock().ignore_poison().thread = Some(Some(thread::current().id()));
        let mut wall = sampling.is_wall.then(|| Wall::new(sampling.interval));
        let mut others = (!sampling.is_wall && self.sampler.only.is_none()).then(OtherThreads::new);
        let mut old_code = OldCode::survey(jvmti);
        let round = (sampling.interval * 10).clamp(ROUND[1], ROUND[0]);
        let mut next_round = Instant::now() + round;
        loop {
            let mut is_last =
                self.sleep_until(wall.as_ref().map_or(next_round, |wall| wall.next_tick().min(next_round)));
            match &mut wall {
                Some(wall) if is_last => wall.finish_sweep(jvmti, deliver),
                Some(wall) => wall.tick(jvmti, &self.roster, deliver),
                None => {}
            }
            if !is_last && Instant::now() < next_round {
                continue;
            }
            next_round = Instant::now() + round;
            if let Err(error) = signal::check_handlers() {
                report_failure(format_args!("sampling has stopped: {error}"));
                is_last = true;
            }
            is_last |= self.sampler.only.is_some() && self.roster.is_empty();
            if let Some(others) = &mut others {
                others.visit(&self.roster, if is_last { Duration::ZERO } else { sampling.interval }, deliver);
            }
            if is_last {
                self.roster.close();
            }
            // The frame deletes the references of the threads that have ended.
            jvmti.with_jni(|_| Ok(()))?;
            self.drain(jvmti, &mut old_code);
            wall.iter_mut().for_each(|wall| wall.settle(&self.roster, is_last, deliver));
            if is_last {
                return Ok(());
            }
            // Another library's sampler may have ended.
            old_code::record_inlining(jvmti);
            old_code.replace_if_due(jvmti);
        }
    }

    fn drain(&self, jvmti: &Jvmti, old_code: &mut OldCode) {
        // Taken first, so that all of their samples are in the ring.
        let ended = self.roster.take_ended();
        let mut named = Vec::new();
        self.roster.ring.drain(&mut |walked| {
            let Some(thread) = self.roster.find(walked.thread) else { return };
            if !named.contains(&walked.thread) {
                named.push(walked.thread);
                thread.update_name(jvmti);
            }
            old_code.count(walked.pc);
            let frames = self.methods.checked(walked.frames);
            (self.handler)(thread.sample(walked.state, frames, walked.failure, walked.weight));
        });
        self.roster.forget(&ended);
        let lost = [
            (self.roster.ring.take_lost(), SampleFailure::Overflow),
            (self.roster.take_missed(), SampleFailure::Missed),
        ];
        for (weight, failure) in lost.into_iter().filter(|&(weight, _)| weight > 0) {
            (self.handler)(bare_sample("any thread".into(), Some(failure), weight));
        }
    }

    /// Says whether the sampler is to stop.
    fn sleep_until(&self, time: Instant) -> bool {
        let (state, wait) =
            (self.sampler.state.lock().ignore_poison(), time.saturating_duration_since(Instant::now()));
        self.sampler
            .changed
            .wait_timeout_while(state, wait, |state| !state.is_stopping)
            .ignore_poison()
            .0
            .is_stopping
    }
}

/// However the thread ends, or fails to start.
impl Drop for Work {
    fn drop(&mut self) {
        self.roster.close();
        self.handler = Arc::new(drop);
        if self.sampler.jvmti.is_dying() {
            self.subscriptions.drain(..).for_each(Subscription::keep);
        }
        self.subscriptions.clear();
        self.sampler.state.lock().ignore_poison().thread = None;
        self.sampler.changed.notify_all();
    }
}
