//! Code that was compiled before sampling first began. It knows its place in the source only at safepoints, so its
//! samples go to the wrong inlined method. Where it is hot, its class is retransformed, and the JVM compiles it anew.

use std::collections::{BTreeMap, HashMap};
use std::mem;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use jvmti_core::__private::IgnorePoison;

use super::signal;
use crate::events::CompiledMethodLoad;
use crate::functions::system::environments::release;
use crate::instrumentation::instrumentation;
use crate::report::report;
use crate::subscriptions::listen;
use crate::{Capabilities, Error, EventId, Jvmti, MethodId, Result};

/// The time until the first replacement. Each later one waits twice as long, since each pauses the application.
const FIRST_WAIT: Duration = Duration::from_millis(500);
/// Code is hot if its class has at least two samples, and one in this many.
const HOT: usize = 200;

static IS_UNSURVEYED: AtomicBool = AtomicBool::new(false);
/// By where it starts: where it ends, and its method. Never held over a call into the JVM.
static CODE: Mutex<BTreeMap<usize, (usize, MethodId)>> = Mutex::new(BTreeMap::new());

pub(super) fn note_that_it_exists() {
    IS_UNSURVEYED.store(true, Relaxed);
}

pub(super) struct OldCode {
    /// Since the last replacement.
    hits: HashMap<usize, usize>,
    samples: usize,
    wait: Duration,
    since: Instant,
}

impl OldCode {
    /// The first sampler in a process lists the code.
    pub(super) fn survey(jvmti: &Jvmti) -> Self {
        if IS_UNSURVEYED.swap(false, Relaxed) {
            list(jvmti).unwrap_or_else(give_up);
        }
        Self { hits: HashMap::new(), samples: 0, wait: FIRST_WAIT, since: Instant::now() }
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

fn give_up(error: Error) {
    CODE.lock().ignore_poison().clear();
    report(format_args!(
        "samples of code that was compiled earlier may name the wrong inlined method: {error}"
    ));
}

/// In an environment of its own, so that the agent's handlers do not hear of it.
fn list(jvmti: &Jvmti) -> Result<()> {
    if !signal::release().is_some_and(|release| release.can_list_code()) {
        return Err(Error::msg("listing it can crash a JDK before 8u382"));
    }
    let side = jvmti.side_environment(Capabilities::GENERATE_COMPILED_METHOD_LOAD_EVENTS)?;
    let found = Arc::new(Mutex::new(BTreeMap::new()));
    let adding = Arc::clone(&found);
    let listed = listen(&side, move |event: &CompiledMethodLoad| {
        let end = event.code_address().saturating_add(event.code_size());
        adding.lock().ignore_poison().insert(event.code_address(), (end, event.method()));
    });
    let listed = listed.and_then(|_listening| side.generate_events(EventId::COMPILED_METHOD_LOAD));
    release(&side);
    *CODE.lock().ignore_poison() = mem::take(&mut found.lock().ignore_poison());
    listed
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
