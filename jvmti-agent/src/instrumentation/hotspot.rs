//! The back end: what is asked for is only recorded, and `settle` then brings the JVM in line with all of it.
#![forbid(unsafe_code)]

use std::cell::Cell;
use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use arc_swap::ArcSwap;
use jni::objects::JThrowable;
use jvmti_core::__private::subscribers::can_subscribe_here;
use jvmti_core::__private::{Life, attached, life, with_passing_care};
use jvmti_core::instrumentation::{Backend, Level};

use super::call::Call;
use super::classes::{Deoptimized, Watches, set_breakpoints, unless_harmless};
use super::constructors::Open;
use super::interpreter::{self, Feed};
use super::selection::Selection;
use super::sites::Sites;
use super::weaver::Weaver;
use super::{Engine, instrumentation};
use crate::report::report;
use crate::{
    Capabilities, Error, ErrorCode, EventId, Jvmti, MethodId, PerThread, Result, Subscription, WeakRef,
};

thread_local! {
    /// Whether this thread will settle when its batch ends, and whether it must then look again.
    static BATCH: Cell<Option<bool>> = const { Cell::new(None) };
}

/// Instrumentation on a real JVM, through JVMTI alone.
///
/// The stubs level weaves the methods that handlers select, so a listener that is added by hand hears of no others.
pub struct HotSpot {
    pub(super) jvmti: Jvmti,
    pub(super) sites: Sites,
    selections: ArcSwap<Vec<Arc<Selection>>>,
    /// The selections that the load hook weaves.
    pub(super) woven: ArcSwap<Vec<Arc<Selection>>>,
    pub(super) is_interpreting: AtomicBool,
    /// Counts the times that the interpreter has begun to follow calls. In between, it misses their ends.
    pub(super) period: AtomicUsize,
    pub(super) methods_left_alone: AtomicUsize,
    pub(super) classes_left_alone: AtomicUsize,
    /// The methods that have a breakpoint at each instruction, whoever asked.
    with_breakpoints: Mutex<BTreeSet<MethodId>>,
    /// A test's VM has no code to change: the test posts what that code would.
    is_scripted: AtomicBool,
    threads: OnceLock<PerThread<ThreadState>>,
    /// Held over retransformations. No event's path takes it.
    applied: Mutex<Applied>,
}

#[derive(Default)]
pub(super) struct ThreadState {
    pub(super) calls: interpreter::Calls,
    pub(super) thrown: Option<Arc<WeakRef<JThrowable<'static>>>>,
    pub(super) constructors: Vec<Open>,
}

/// What the JVM does now.
#[derive(Default)]
struct Applied {
    weaver: Weaver,
    follows_calls: bool,
    feeds: HashMap<Feed, Vec<Subscription>>,
    watches: HashMap<EventId, Watches>,
    deoptimized: Vec<(Arc<Selection>, Deoptimized)>,
}

impl HotSpot {
    pub(super) fn new(jvmti: Jvmti) -> Self {
        Self {
            jvmti,
            sites: Sites::new(),
            selections: ArcSwap::default(),
            woven: ArcSwap::default(),
            is_interpreting: false.into(),
            period: 0.into(),
            methods_left_alone: 0.into(),
            classes_left_alone: 0.into(),
            with_breakpoints: Mutex::default(),
            is_scripted: false.into(),
            threads: OnceLock::new(),
            applied: Mutex::default(),
        }
    }

    /// How often a selected method was not woven: it would have outgrown a limit of the class file, or its class is
    /// of a newer version than this crate knows.
    pub fn methods_left_alone(&self) -> usize {
        self.methods_left_alone.load(Relaxed)
    }

    /// How often a class that a pattern concerns was malformed, or the JVM refused to retransform it.
    pub fn classes_left_alone(&self) -> usize {
        self.classes_left_alone.load(Relaxed)
    }

    pub(super) fn edit_selections(&self, edit: impl Fn(&mut Vec<Arc<Selection>>)) {
        self.selections.rcu(|old| {
            let mut new = Vec::clone(old);
            edit(&mut new);
            new
        });
    }

    pub(super) fn keep_thread_state(&self) -> Result<()> {
        if self.threads.get().is_none() {
            let threads = PerThread::new(&self.jvmti)?;
            self.threads.get_or_init(|| threads);
        }
        Ok(())
    }

    pub(super) fn with_thread<T>(&self, f: impl FnOnce(&mut ThreadState) -> T) -> Option<T> {
        self.threads.get()?.with(f).ok()
    }

    /// Runs `changes`, and settles once for all of them. That includes what handlers change in the events it causes.
    pub(super) fn batch(&self, changes: impl FnOnce() -> Result<()>) -> Result<()> {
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
        attached(&self.jvmti, || {
            // Changes that fail half-way have still changed something.
            let changed = changes();
            // Before the live phase there are no classes; `VmLive` settles again.
            while BATCH.replace(Some(false)) == Some(true) && life(&self.jvmti) == Life::Live {
                let engine = instrumentation(&self.jvmti)?;
                let mut applied = self.applied.lock().unwrap_or_else(PoisonError::into_inner);
                with_passing_care(|| self.apply(engine, &mut applied))?;
            }
            changed
        })
    }

    /// Each new source of events starts before the old one stops, so that no call falls between the two.
    fn apply(&self, engine: &'static Engine, applied: &mut Applied) -> Result<()> {
        let (selections, is_interpreted) =
            (self.selections.load_full(), engine.level() == Level::Interpreter);
        if (is_interpreted || !selections.is_empty()) && self.has_no_jvm() {
            self.is_scripted.store(true, Relaxed);
        }
        if self.is_scripted.load(Relaxed) {
            return Ok(());
        }
        let interpreted = |kind| is_interpreted && engine.has_listeners(kind);
        let feeds = [
            (Feed::Methods, is_interpreted),
            (Feed::Steps, interpreted(EventId::LOCATION_MOVED)),
            (Feed::Reads, interpreted(EventId::FIELD_READ)),
            (Feed::Writes, interpreted(EventId::FIELD_WRITTEN)),
            (Feed::Catches, interpreted(EventId::EXCEPTION_CAUGHT)),
            (
                Feed::Breakpoints,
                !is_interpreted && engine.has_listeners(EventId::LOCATION_MOVED) && self.can_break(),
            ),
        ];
        let follows_calls = interpreter::CALL_KINDS.into_iter().any(interpreted);
        if follows_calls && !applied.follows_calls {
            self.period.fetch_add(1, Relaxed);
        }
        applied.follows_calls = follows_calls;
        for (feed, _) in feeds.into_iter().filter(|(_, is_wanted)| *is_wanted) {
            if let Entry::Vacant(entry) = applied.feeds.entry(feed) {
                entry.insert(feed.subscribe(engine)?);
            }
        }
        self.is_interpreting.fetch_or(is_interpreted, Relaxed);
        for kind in [EventId::FIELD_READ, EventId::FIELD_WRITTEN] {
            match (interpreted(kind), applied.watches.remove(&kind)) {
                (true, Some(watches)) => _ = applied.watches.insert(kind, watches),
                (true, None) => _ = applied.watches.insert(kind, Watches::set(&self.jvmti, kind)?),
                (false, watches) => watches.map_or(Ok(()), |watches| watches.clear(&self.jvmti))?,
            }
        }
        let woven: Vec<_> =
            selections.iter().filter(|selection| !is_interpreted && selection.is_woven()).cloned().collect();
        let rewoven = !self.woven.load().iter().map(Arc::as_ptr).eq(woven.iter().map(Arc::as_ptr));
        let is_stale =
            |(old, _): &mut (Arc<Selection>, _)| !selections.iter().any(|new| Arc::ptr_eq(new, old));
        for (_, stale) in applied.deoptimized.extract_if(.., is_stale).collect::<Vec<_>>() {
            stale.release(engine)?;
        }
        let weaving = applied.weaver.apply(engine, woven);
        // A retransformation clears the breakpoints of its classes, and moves their instructions.
        if rewoven {
            let methods = self.with_breakpoints.lock().unwrap_or_else(PoisonError::into_inner);
            methods
                .iter()
                .try_for_each(|&method| unless_harmless(set_breakpoints(&self.jvmti, method, true)))?;
        }
        weaving?;
        for selection in selections.iter().filter(|selection| selection.is_deoptimized()) {
            if !applied.deoptimized.iter().any(|(old, _)| Arc::ptr_eq(old, selection)) {
                applied
                    .deoptimized
                    .push((Arc::clone(selection), Deoptimized::new(engine, Arc::clone(selection))?));
            }
        }
        self.is_interpreting.store(is_interpreted, Relaxed);
        applied.feeds.retain(|feed, _| feeds.contains(&(*feed, true)));
        Ok(())
    }

    fn has_no_jvm(&self) -> bool {
        self.jvmti.with_jni(|_| Ok(())).is_err_and(|error| error.code() == Some(ErrorCode::NOT_AVAILABLE))
    }

    fn can_break(&self) -> bool {
        self.jvmti.capabilities().is_ok_and(|held| held.contains(Capabilities::GENERATE_BREAKPOINT_EVENTS))
    }

    /// Says what was asked for and not watched.
    pub(super) fn report_at_exit(&self) {
        if self.is_scripted.load(Relaxed) {
            return;
        }
        let selections = self.selections.load();
        let pattern_where = |has_matched| -> BTreeSet<_> {
            let these =
                selections.iter().filter(|selection| selection.has_matched.load(Relaxed) == has_matched);
            these.map(|selection| selection.methods.pattern()).collect()
        };
        for pattern in pattern_where(false).difference(&pattern_where(true)) {
            report(format_args!("the pattern `{pattern}` matched no method"));
        }
        let (methods, classes) = (self.methods_left_alone(), self.classes_left_alone());
        if methods + classes > 0 {
            report(format_args!(
                "not watched, because they could not be rewritten: {methods} methods and {classes} classes"
            ));
        }
    }
}

impl Backend for HotSpot {
    type Call<'a> = Call<'a>;

    fn set_level(&self, level: Level) -> Result<()> {
        if level != Level::Interpreter {
            return Ok(());
        }
        let taken = self.jvmti.add_capabilities(interpreter::CAPABILITIES);
        taken.map_err(|error| error.context("the interpreter level is not possible"))
    }

    fn set_deoptimized(&self, method: MethodId, is_deoptimized: bool) -> Result<()> {
        self.jvmti.add_capabilities(Capabilities::GENERATE_BREAKPOINT_EVENTS)?;
        let mut methods = self.with_breakpoints.lock().unwrap_or_else(PoisonError::into_inner);
        set_breakpoints(&self.jvmti, method, is_deoptimized)?;
        _ = if is_deoptimized { methods.insert(method) } else { methods.remove(&method) };
        Ok(())
    }

    fn set_allocations_instrumented(&self, _: bool) -> Result<()> {
        Err(Error::msg(format_args!(
            "HotSpot cannot report every allocation: {}; handle `SampledObjectAlloc`",
            ErrorCode::NOT_AVAILABLE
        )))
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
        self.batch(|| Ok(()))
    }
}

impl fmt::Debug for HotSpot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HotSpot").finish_non_exhaustive()
    }
}
