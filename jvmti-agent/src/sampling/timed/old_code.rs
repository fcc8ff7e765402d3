//! Code that was compiled while nothing was sampled. It knows its place in the source only at safepoints, so its
//! samples go to the wrong inlined method. Where it is hot, its class is retransformed, and the JVM compiles it anew.

use std::collections::{BTreeMap, HashMap};
use std::mem;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use jvmti_core::__private::IgnorePoison;

use super::signal;
use crate::env::state::EnvState;
use crate::events::CompiledMethodLoad;
use crate::instrumentation::instrumentation;
use crate::report::report;
use crate::subscriptions::listen;
use crate::{Capabilities, Error, EventId, Jvmti, MethodId, Result};

/// The time until the first replacement. Each later one waits twice as long, since each pauses the application.
const FIRST_WAIT: Duration = Duration::from_millis(500);
/// Code is hot if its class has at least two samples, and one in this many.
const HOT: usize = 200;

/// By where it starts: where it ends, and its method.
type Code = BTreeMap<usize, (usize, MethodId)>;

static IS_UNSURVEYED: AtomicBool = AtomicBool::new(false);
/// Whether the compilers record inlining only because this library has asked for it.
static HAS_ASKED: AtomicBool = AtomicBool::new(false);
static SAMPLERS: AtomicUsize = AtomicUsize::new(0);
/// Never held over a call into the JVM.
static CODE: Mutex<Code> = Mutex::new(BTreeMap::new());
/// What was not old when the last sampler ended, so that the next does not replace it again. As `CODE`.
static PRECISE: Mutex<Code> = Mutex::new(BTreeMap::new());

pub(super) fn record_inlining(jvmti: &Jvmti) {
    if signal::record_inlining(jvmti, true) {
        HAS_ASKED.store(true, Relaxed);
        IS_UNSURVEYED.store(jvmti.env_state() == EnvState::Live, Relaxed);
    }
}

pub(super) struct OldCode {
    jvmti: Jvmti,
    /// Since the last replacement.
    hits: HashMap<usize, usize>,
    samples: usize,
    wait: Duration,
    since: Instant,
}

impl OldCode {
    /// The first of the samplers that run together lists the code.
    pub(super) fn survey(jvmti: &Jvmti) -> Self {
        SAMPLERS.fetch_add(1, Relaxed);
        record_inlining(jvmti);
        if IS_UNSURVEYED.swap(false, Relaxed) {
            let precise = mem::take(&mut *PRECISE.lock().ignore_poison());
            list(jvmti).map_or_else(give_up, |all| *CODE.lock().ignore_poison() = without(all, &precise));
        }
        Self {
            jvmti: jvmti.clone(),
            hits: HashMap::new(),
            samples: 0,
            wait: FIRST_WAIT,
            since: Instant::now(),
        }
    }

    pub(super) fn count(&mut self, pc: usize) {
        self.samples += 1;
        if let Some((&start, _)) =
            CODE.lock().ignore_poison().range(..=pc).next_back().filter(|(_, code)| pc < code.0)
        {
            *self.hits.entry(start).or_default() += 1;
        }
    }

    pub(super) fn replace_if_due(&mut self, jvmti: &Jvmti) {
        if self.since.elapsed() < self.wait || self.hits.values().sum::<usize>() < 2 {
            return;
        }
        let (hits, least) = (mem::take(&mut self.hits), (mem::take(&mut self.samples) / HOT).max(2));
        if let (Err(error), false) = (replace(jvmti, &hits, least), jvmti.is_dying()) {
            give_up(error);
        }
        (self.wait, self.since) = (self.wait.saturating_mul(2), Instant::now());
    }
}

/// The last sampler turns the recording off again, unless another profiler may have come to rely on it.
impl Drop for OldCode {
    fn drop(&mut self) {
        let is_last = SAMPLERS.fetch_sub(1, Relaxed) == 1;
        if !is_last
            || self.jvmti.is_dying()
            || !HAS_ASKED.load(Relaxed)
            || signal::is_there_another_profiler()
        {
            return;
        }
        // Where code cannot be listed, the next sampler could not mend what is compiled from now on.
        let Ok(all) = list(&self.jvmti) else { return };
        if SAMPLERS.load(Relaxed) == 0 {
            let old = mem::take(&mut *CODE.lock().ignore_poison());
            *PRECISE.lock().ignore_poison() = without(all, &old);
            HAS_ASKED.store(false, Relaxed);
            signal::record_inlining(&self.jvmti, false);
        }
    }
}

fn without(mut all: Code, other: &Code) -> Code {
    all.retain(|start, code| other.get(start) != Some(code));
    all
}

fn give_up(error: Error) {
    CODE.lock().ignore_poison().clear();
    report(format_args!(
        "samples of code that was compiled earlier may name the wrong inlined method: {error}"
    ));
}

/// In an environment of its own, so that the agent's handlers do not hear of it. That is used again, since each
/// event of a busy JVM may go on visiting those that were disposed of.
fn list(jvmti: &Jvmti) -> Result<Code> {
    /// Only samplers' threads take this lock.
    static SIDE: Mutex<Option<Jvmti>> = Mutex::new(None);

    if !signal::release().is_some_and(|release| release.can_list_code()) {
        return Err(Error::msg("listing it can crash a JDK before 8u382"));
    }
    let mut kept = SIDE.lock().ignore_poison();
    let side = kept.take().map_or_else(|| jvmti.side_environment(Capabilities::NONE), Ok)?;
    let side = &*kept.insert(side);
    let found = Arc::new(Mutex::new(BTreeMap::new()));
    let adding = Arc::clone(&found);
    let listed = listen(side, move |event: &CompiledMethodLoad| {
        let end = event.code_address().saturating_add(event.code_size());
        adding.lock().ignore_poison().insert(event.code_address(), (end, event.method()));
    });
    let listed = listed.and_then(|_listening| side.generate_events(EventId::COMPILED_METHOD_LOAD));
    side.give_back(Capabilities::GENERATE_COMPILED_METHOD_LOAD_EVENTS)?;
    listed.map(|()| mem::take(&mut *found.lock().ignore_poison()))
}

fn replace(jvmti: &Jvmti, hits: &HashMap<usize, usize>, least: usize) -> Result<()> {
    let methods = {
        let code = CODE.lock().ignore_poison();
        Vec::from_iter(hits.iter().filter_map(|(start, &hits)| Some((code.get(start)?.1, hits))))
    };
    let mut classes = HashMap::<String, (MethodId, usize)>::new();
    for (method, hits) in methods {
        // A class that has been unloaded has no name, and no code.
        if let Ok(name) = jvmti.method_name(method) {
            classes.entry(name.class().to_owned()).or_insert((method, 0)).1 += hits;
        }
    }
    let mut hot = Vec::new();
    for (name, (method, _)) in classes.into_iter().filter(|&(_, (_, hits))| hits >= least) {
        let found = jvmti.with_jni(|env| jvmti.global_ref(&jvmti.method_declaring_class(env, method)?));
        let Ok(class) = found else { continue };
        // Each class is tried once.
        let own = jvmti.class_methods(&class)?;
        CODE.lock().ignore_poison().retain(|_, (_, method)| !own.contains(method));
        if jvmti.is_modifiable_class(&class)? {
            hot.push((class, name));
        }
    }
    if hot.is_empty() { Ok(()) } else { instrumentation(jvmti)?.backend().recompile(jvmti, hot) }
}
