//! Code that was compiled while nothing was sampled. It knows its place in the source only at safepoints, so its
//! samples go to the wrong inlined method. Where it is hot, it is discarded, and the JVM compiles it anew.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::mem;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use jvmti_core::__private::IgnorePoison;

use super::signal;
use crate::env::state::EnvState;
use crate::events::CompiledMethodLoad;
use crate::report::report;
use crate::subscriptions::listen;
use crate::{Capabilities, Error, EventId, Jvmti, MethodId, Result};

/// The time until the first replacement. Each later one waits twice as long, since each has the compilers work.
const FIRST_WAIT: Duration = Duration::from_millis(500);
/// A method is hot once its old code has had so many samples.
const HOT: usize = 2;
/// How many methods one replacement has at most.
const BATCH: usize = 50;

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
    /// The samples in old code.
    hits: HashMap<MethodId, usize>,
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
            with_side(jvmti, list)
                .map_or_else(give_up, |all| *CODE.lock().ignore_poison() = without(all, &precise));
        }
        Self { jvmti: jvmti.clone(), hits: HashMap::new(), wait: FIRST_WAIT, since: Instant::now() }
    }

    pub(super) fn count(&mut self, pc: usize) {
        if let Some((_, &(_, method))) =
            CODE.lock().ignore_poison().range(..=pc).next_back().filter(|(_, code)| pc < code.0)
        {
            *self.hits.entry(method).or_default() += 1;
        }
    }

    pub(super) fn replace_if_due(&mut self, jvmti: &Jvmti) {
        if self.since.elapsed() < self.wait {
            return;
        }
        let mut hot = Vec::from_iter(self.hits.keys().copied().filter(|method| self.hits[method] >= HOT));
        if hot.is_empty() {
            return;
        }
        hot.sort_by_key(|method| Reverse(self.hits[method]));
        hot.truncate(BATCH);
        self.hits.retain(|method, _| !hot.contains(method));
        if let (Err(error), false) = (replace(jvmti, &hot), jvmti.is_dying()) {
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
        let Ok(all) = with_side(&self.jvmti, list) else { return };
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

/// Lends an environment whose events the agent's handlers do not hear of. It is used again, since each event of a busy
/// JVM may go on visiting those that were disposed of.
fn with_side<T>(jvmti: &Jvmti, work: impl FnOnce(&Jvmti) -> Result<T>) -> Result<T> {
    /// Only samplers' threads take this lock.
    static SIDE: Mutex<Option<Jvmti>> = Mutex::new(None);

    let mut kept = SIDE.lock().ignore_poison();
    let side = kept.take().map_or_else(|| jvmti.side_environment(Capabilities::NONE), Ok)?;
    work(kept.insert(side))
}

fn list(side: &Jvmti) -> Result<Code> {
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

/// Each method is tried once, by whichever sampler comes first.
fn replace(jvmti: &Jvmti, hot: &[MethodId]) -> Result<()> {
    let taken = HashSet::<MethodId>::from_iter(
        (CODE.lock().ignore_poison().extract_if(.., |_, (_, method)| hot.contains(method)))
            .map(|(_, (_, method))| method),
    );
    with_side(jvmti, |side| taken.into_iter().try_for_each(|method| signal::deoptimize(jvmti, side, method)))
}
