//! The back end's state: what is asked for. `reconcile` brings the JVM in line with it.
#![forbid(unsafe_code)]

use std::collections::BTreeSet;
use std::fmt;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

use arc_swap::ArcSwap;

use super::hooks::selection::Selection;
use super::hooks::sites::Sites;
use super::hooks::thread_state::ThreadState;
use crate::report::report;
use crate::{Jvmti, MethodId, PerThread, Result};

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

impl fmt::Debug for HotSpot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HotSpot").finish_non_exhaustive()
    }
}
