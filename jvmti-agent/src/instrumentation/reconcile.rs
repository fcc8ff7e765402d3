//! Brings the JVM in line with all that the back end has been asked for.
#![forbid(unsafe_code)]

use std::cell::Cell;
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use jvmti_core::__private::IgnorePoison;
use jvmti_core::instrumentation::{Backend, Level};

use super::hooks::call::Call;
use super::hooks::nesting::Nesting;
use super::hooks::selection::Selection;
use super::interpreted::classes::{Deoptimized, Watches};
use super::interpreted::sources::{self, EventSource};
use super::woven::weaver::Weaver;
use super::{Engine, EngineState, HotSpot, breakpoints};
use crate::env::detaching::Stage;
use crate::env::polling::{BRIEFLY, lock_within};
use crate::env::slow_path;
use crate::env::state::{EnvState, env_state};
use crate::env::thread_flags::ThreadFlag;
use crate::notification::attached;
use crate::notification::subscribers::can_subscribe_here;
use crate::report::report;
use crate::subscriptions::deferred;
use crate::{Capabilities, Error, EventId, MethodId, Result, Subscription};

thread_local! {
    /// Whether this thread will settle when its batch ends, and whether it must then look again.
    static BATCH: Cell<Option<bool>> = const { Cell::new(None) };
}

/// What the JVM does now.
#[derive(Default)]
pub(super) struct Applied {
    weaver: Weaver,
    follows_calls: bool,
    event_sources: HashMap<EventSource, Vec<Subscription>>,
    watches: HashMap<EventId, Watches>,
    deoptimized: Vec<(Arc<Selection>, Deoptimized)>,
    allocations: Option<Subscription>,
}

impl HotSpot {
    /// Runs `changes`, and settles once for all of them. That includes what handlers change in the events it causes.
    pub(super) fn batch(&self, changes: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        struct End;

        impl Drop for End {
            fn drop(&mut self) {
                BATCH.set(None);
            }
        }

        if BATCH.replace(Some(true)).is_some() {
            return changes();
        }
        if !can_subscribe_here(&self.jvmti) {
            BATCH.set(None);
            return Err(Error::msg("instrumentation cannot be changed in an event without JNI"));
        }
        let _end = End;
        let settle = || {
            // Changes that fail half-way have still changed something.
            let changed = changes();
            // Before the live phase there are no classes; `VmLive` settles again.
            while BATCH.replace(Some(false)) == Some(true) && env_state(&self.jvmti) == EnvState::Live {
                let EngineState { engine, applied } = self.jvmti.local_storage()?;
                let Some(mut applied) = self.take_turn(applied) else {
                    let engine: &'static Engine = engine;
                    deferred::run(&self.jvmti, move || engine.backend().settle_late());
                    break;
                };
                let _guard = slow_path::SlowPathGuard::begin();
                self.apply(engine, &mut applied)?;
            }
            changed
        };
        attached(&self.jvmti, Box::new(settle))
    }

    /// A thread that loads or links a class gives up after a second. It may do so for another agent's retransformation,
    /// which the thread whose turn it is may be waiting for, in a handler of that agent. One that has pinned a
    /// class takes no turn, since it could neither weave nor restore that.
    fn take_turn<'a>(&self, applied: &'a Mutex<Applied>) -> Option<MutexGuard<'a, Applied>> {
        if self.jvmti.is_pinning_class() {
            return None;
        }
        lock_within(Duration::ZERO, applied).or_else(|| {
            match ThreadFlag::Linking.is_current() || self.jvmti.may_be_loading_class() {
                true => lock_within(BRIEFLY, applied),
                false => Some(applied.lock().ignore_poison()),
            }
        })
    }

    /// For a thread that has given up its turn. A detach settles for itself.
    fn settle_late(&self) {
        let is_wanted = || !self.jvmti.has_reached(Stage::Undoing) && !self.jvmti.is_dying();
        if is_wanted()
            && let Err(error) = self.settle()
            && is_wanted()
        {
            report(format_args!("cannot change the instrumentation: {error}"));
        }
    }

    /// Each new source of events starts before the old one stops, so that no call falls between the two.
    fn apply(&self, engine: &'static Engine, applied: &mut Applied) -> Result<()> {
        let (selections, is_interpreted) =
            (self.selections.load_full(), engine.level() == Level::Interpreter);
        if (is_interpreted || !selections.is_empty()) && self.jvmti.is_scripted() {
            self.is_scripted.store(true, Relaxed);
        }
        if self.is_scripted.load(Relaxed) {
            return Ok(());
        }
        self.apply_allocations(&mut applied.allocations)?;
        let interpreted = |kind| is_interpreted && engine.has_listeners(kind);
        let event_sources = [
            (EventSource::Methods, is_interpreted),
            (EventSource::Steps, interpreted(EventId::LOCATION_MOVED)),
            (EventSource::Reads, interpreted(EventId::FIELD_READ)),
            (EventSource::Writes, interpreted(EventId::FIELD_WRITTEN)),
            (EventSource::Catches, interpreted(EventId::EXCEPTION_CAUGHT)),
            (
                EventSource::Breakpoints,
                !is_interpreted && engine.has_listeners(EventId::LOCATION_MOVED) && self.can_break(),
            ),
        ];
        let follows_calls = sources::CALL_KINDS.into_iter().any(interpreted);
        if follows_calls && !applied.follows_calls {
            self.period.fetch_add(1, Relaxed);
        }
        let stops_following = std::mem::replace(&mut applied.follows_calls, follows_calls) && !follows_calls;
        for (source, _) in event_sources.into_iter().filter(|(_, is_wanted)| *is_wanted) {
            if let Entry::Vacant(entry) = applied.event_sources.entry(source) {
                entry.insert(source.subscribe(engine)?);
            }
        }
        self.is_interpreting.fetch_or(is_interpreted, Relaxed);
        for kind in [EventId::FIELD_READ, EventId::FIELD_WRITTEN] {
            match (interpreted(kind), applied.watches.remove(&kind)) {
                (true, earlier) => _ = applied.watches.insert(kind, Watches::set(engine, kind, earlier)?),
                (false, watches) => watches.map_or(Ok(()), |watches| watches.clear(&self.jvmti))?,
            }
        }
        let woven: Vec<_> = selections
            .iter()
            .filter(|selection| selection.is_woven() && (!is_interpreted || selection.is_hook()))
            .cloned()
            .collect();
        let is_stale =
            |(old, _): &mut (Arc<Selection>, _)| !selections.iter().any(|new| Arc::ptr_eq(new, old));
        for (_, stale) in applied.deoptimized.extract_if(.., is_stale).collect::<Vec<_>>() {
            stale.release(engine)?;
        }
        applied.weaver.apply(engine, woven)?;
        for selection in selections.iter().filter(|selection| selection.is_deoptimized()) {
            if !applied.deoptimized.iter().any(|(old, _)| Arc::ptr_eq(old, selection)) {
                applied
                    .deoptimized
                    .push((Arc::clone(selection), Deoptimized::new(engine, Arc::clone(selection))?));
            }
        }
        self.is_interpreting.store(is_interpreted, Relaxed);
        applied.event_sources.retain(|source, _| event_sources.contains(&(*source, true)));
        if stops_following {
            selections.iter().filter_map(|selection| selection.nesting.as_ref()).for_each(Nesting::restart);
        }
        if selections.is_empty() && !is_interpreted {
            self.drop_thread_state();
            applied.weaver.stop_following_threads();
        }
        Ok(())
    }

    fn can_break(&self) -> bool {
        self.jvmti.capabilities().is_ok_and(|held| held.contains(Capabilities::GENERATE_BREAKPOINT_EVENTS))
    }
}

impl Backend for HotSpot {
    type Call<'a> = Call<'a>;

    fn set_level(&self, level: Level) -> Result<()> {
        if level != Level::Interpreter {
            return Ok(());
        }
        let taken = self.jvmti.add_capabilities(sources::CAPABILITIES);
        taken.map_err(|error| error.context("the interpreter level is not possible"))
    }

    fn set_deoptimized(&self, method: MethodId, is_deoptimized: bool) -> Result<()> {
        self.jvmti.add_capabilities(Capabilities::GENERATE_BREAKPOINT_EVENTS)?;
        breakpoints::set_deoptimized(&self.jvmti, method, is_deoptimized)
    }

    fn set_allocations_instrumented(&self, is_instrumented: bool) -> Result<()> {
        self.ask_for_allocations(is_instrumented)
    }

    fn first_listener(&self, kind: EventId) -> Result<()> {
        match kind {
            EventId::FIELD_READ => self.jvmti.add_capabilities(Capabilities::GENERATE_FIELD_ACCESS_EVENTS),
            EventId::FIELD_WRITTEN => {
                self.jvmti.add_capabilities(Capabilities::GENERATE_FIELD_MODIFICATION_EVENTS)
            }
            // Another listener may raise the level later, when this can no longer be had.
            EventId::LOCATION_MOVED => self.jvmti.add_capabilities(Capabilities::GENERATE_SINGLE_STEP_EVENTS),
            _ => Ok(()),
        }
    }

    fn settle(&self) -> Result<()> {
        self.batch(&mut || Ok(()))
    }
}
