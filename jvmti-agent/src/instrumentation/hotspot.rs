//! The back end: it records what is asked for, and leaves the JVM to `settling`.
#![forbid(unsafe_code)]

use std::collections::BTreeSet;
use std::fmt;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use arc_swap::ArcSwap;
use jni::objects::JThrowable;
use jvmti_core::instrumentation::{Backend, Level};

use super::call::Call;
use super::classes::set_breakpoints;
use super::constructors::Open;
use super::interpreter;
use super::reconcile::Applied;
use super::selection::Selection;
use super::sites::Sites;
use crate::report::report;
use crate::{Capabilities, Error, ErrorCode, EventId, Jvmti, MethodId, PerThread, Result, WeakRef};

/// Instrumentation on a real JVM, through JVMTI alone.
///
/// The stubs level weaves the methods that handlers select, so a listener that is added by hand hears of no others.
pub struct HotSpot {
    pub(super) jvmti: Jvmti,
    pub(super) sites: Sites,
    pub(super) selections: ArcSwap<Vec<Arc<Selection>>>,
    /// The selections that the load hook weaves.
    pub(super) woven: ArcSwap<Vec<Arc<Selection>>>,
    pub(super) is_interpreting: AtomicBool,
    /// Counts the times that the interpreter has begun to follow calls. In between, it misses their ends.
    pub(super) period: AtomicUsize,
    pub(super) methods_left_alone: AtomicUsize,
    pub(super) classes_left_alone: AtomicUsize,
    /// The methods that have a breakpoint at each instruction, whoever asked.
    pub(super) with_breakpoints: Mutex<BTreeSet<MethodId>>,
    /// A test's VM has no code to change: the test posts what that code would.
    pub(super) is_scripted: AtomicBool,
    threads: OnceLock<PerThread<ThreadState>>,
    /// Held over retransformations. No event's path takes it.
    pub(super) applied: Mutex<Applied>,
}

#[derive(Default)]
pub(super) struct ThreadState {
    pub(super) calls: interpreter::Calls,
    pub(super) thrown: Option<Arc<WeakRef<JThrowable<'static>>>>,
    pub(super) constructors: Vec<Open>,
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

    /// Says what was asked for and not watched.
    pub(super) fn report_at_exit(&self) {
        if self.is_scripted.load(Relaxed) {
            return;
        }
        let selections = self.selections.load();
        for (index, selection) in selections.iter().enumerate() {
            let pattern = selection.methods.pattern();
            let mut alike =
                selections.iter().enumerate().filter(|(_, other)| other.methods.pattern() == pattern);
            if alike.all(|(at, other)| at >= index && !other.has_matched.load(Relaxed)) {
                report(format_args!("the pattern `{pattern}` matched no method"));
            }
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
        self.batch(&mut || Ok(()))
    }
}

impl fmt::Debug for HotSpot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HotSpot").finish_non_exhaustive()
    }
}
