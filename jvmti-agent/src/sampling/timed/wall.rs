//! Wall time. No thread that may be in a blocking call gets a signal, which could make that call fail.
//!
//! The JVM itself walks a thread that waits or runs native code: such a stack does not change on the way to a safepoint.
//! A thread that runs Java is owed its time, and its CPU timer collects that at the next tick on which it is running.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::{Duration, Instant};

use jni::objects::JThread;

use super::roster::{Roster, Watched};
use super::{MAX_DEPTH, signal};
use crate::events::sampled::Sample;
use crate::{Capabilities, Frame, Jvmti, Result, ThreadStack};

/// The most threads whose clocks are read, and whose stacks are asked for, in one tick. The others come in later ticks.
const VISITS: usize = 128;
const WALKS: usize = 16;
/// How long the time of a thread that does not move is gathered in one sample.
const GATHERING: Duration = Duration::from_millis(150);

pub(super) struct Wall {
    interval: Duration,
    next_tick: Instant,
    random: RandomState,
    /// The threads that are still to be visited in this sweep, each of which gets `weight`.
    due: Vec<Arc<Watched>>,
    weight: u64,
    sweep_began: Instant,
    settled: Instant,
    /// By their timers' numbers, with the CPU time that they had before the walk, and the wall time not yet delivered.
    resting: HashMap<u64, (u64, Sample)>,
}

impl Wall {
    pub(super) fn new(interval: Duration) -> Self {
        let (now, random, due, resting) = (Instant::now(), RandomState::new(), Vec::new(), HashMap::new());
        Self {
            interval,
            next_tick: now + interval,
            random,
            due,
            weight: 0,
            sweep_began: now,
            settled: now,
            resting,
        }
    }

    pub(super) fn next_tick(&self) -> Instant {
        self.next_tick
    }

    pub(super) fn tick(&mut self, jvmti: &Jvmti, roster: &Roster, deliver: &dyn Fn(Sample)) {
        let now = Instant::now();
        if now < self.next_tick {
            return;
        }
        if self.due.is_empty() {
            (self.due, self.weight) = (roster.running(), (now - self.sweep_began).as_nanos() as u64);
            self.sweep_began = now;
        }
        self.visit_some(jvmti, deliver);
        // Ticks vary, so that they do not fall in step with the application's own timers.
        let share = 0.5 + (self.random.hash_one(now) >> 11) as f64 / (1_u64 << 53) as f64;
        self.next_tick = Instant::now() + self.interval.mul_f64(share);
    }

    /// Visits the threads that the last sweep has not reached, so that all get the same time.
    pub(super) fn finish_sweep(&mut self, jvmti: &Jvmti, deliver: &dyn Fn(Sample)) {
        while !self.due.is_empty() {
            self.visit_some(jvmti, deliver);
        }
    }

    fn visit_some(&mut self, jvmti: &Jvmti, deliver: &dyn Fn(Sample)) {
        let (own, mut unknown) = (signal::current_tid(), Vec::new());
        for _ in 0..VISITS {
            let Some(thread) = self.due.pop_if(|_| unknown.len() < WALKS) else { break };
            let Some(cpu) = thread.timer.cpu_time().filter(|_| thread.timer.tid() != own) else { continue };
            match self.resting.get_mut(&thread.timer.number()) {
                Some((before, sample)) if *before == cpu => sample.weight += self.weight,
                _ if thread.java_thread.is_at_rest() => unknown.push((thread, cpu)),
                _ => thread.timer.owe(self.weight),
            }
        }
        // Before JDK 16 each request stops all threads, and later only one for several threads does.
        for batch in unknown.chunks(if jvmti.version().jdk() < 16 { WALKS } else { 1 }) {
            let objects: Vec<&JThread<'_>> = batch.iter().map(|(thread, _)| &**thread.object).collect();
            let mut stacks = jvmti.stacks(&objects, MAX_DEPTH).unwrap_or_default().into_iter();
            batch.iter().for_each(|(thread, cpu)| self.note(jvmti, thread, *cpu, stacks.next(), deliver));
        }
    }

    fn note(
        &mut self,
        jvmti: &Jvmti,
        thread: &Watched,
        cpu: u64,
        stack: Option<ThreadStack>,
        deliver: &dyn Fn(Sample),
    ) {
        // One that has gone back to Java meanwhile was stopped at a safepoint, which says little of where its time goes.
        let is_fair = |stack: &ThreadStack| {
            let is_in_java =
                stack.state().is_runnable() && stack.frames().first().is_some_and(|top| top.location() >= 0);
            stack.state().is_alive() && (!is_in_java || thread.timer.cpu_time() == Some(cpu))
        };
        let Some(stack) = stack.filter(is_fair) else { return thread.timer.owe(self.weight) };
        let mounted = mounted_stack(jvmti, &thread.object, stack.frames()).ok().flatten();
        let inner = mounted.as_ref().map_or(&[][..], ThreadStack::frames);
        let frames = inner.iter().chain(stack.frames()).take(MAX_DEPTH).copied().collect();
        thread.update_name(jvmti);
        let sample = thread.sample(mounted.as_ref().unwrap_or(&stack).state(), frames, None, self.weight);
        if let Some((_, earlier @ Sample { weight: 1.., .. })) =
            self.resting.insert(thread.timer.number(), (cpu, sample))
        {
            deliver(earlier);
        }
    }

    /// Delivers what has been gathered, and forgets the threads that have ended.
    pub(super) fn settle(&mut self, roster: &Roster, is_last: bool, deliver: &dyn Fn(Sample)) {
        if is_last || self.settled.elapsed() >= GATHERING {
            self.settled = Instant::now();
            self.resting.retain(|&number, (_, sample)| {
                if sample.weight > 0 {
                    deliver(sample.clone());
                }
                sample.weight = 0;
                roster.find(number).is_some()
            });
        }
    }
}

/// The JVM shows a carrier without the virtual thread that is pinned to it.
fn mounted_stack(jvmti: &Jvmti, carrier: &JThread<'_>, frames: &[Frame]) -> Result<Option<ThreadStack>> {
    let Some(top) = frames.first().filter(|_| jvmti.version().jdk() >= 21) else { return Ok(None) };
    if !["jdk.internal.vm.Continuation", "java.lang.VirtualThread"]
        .contains(&jvmti.method_name(top.method())?.class())
    {
        return Ok(None);
    }
    jvmti.add_capabilities(Capabilities::SUPPORT_VIRTUAL_THREADS)?;
    jvmti.with_jni(|env| {
        let Some(mounted) = jvmti.virtual_thread(env, carrier)? else { return Ok(None) };
        Ok(jvmti.stacks(&[mounted], MAX_DEPTH)?.pop())
    })
}
