//! The back end's state: what is asked for. `reconcile` brings the JVM in line with it.
#![forbid(unsafe_code)]

use std::fmt;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

use arc_swap::{ArcSwap, ArcSwapOption};
use jni::objects::JClass;

use super::hooks::need::Need;
use super::hooks::selection::Selection;
use super::hooks::sites::{SiteRef, Sites};
use super::hooks::thread_state::ThreadState;
use super::woven::ledger::Ledger;
use super::woven::wanted::Wanted;
use crate::{GlobalRef, Jvmti, MethodId, PerThread, Result, WeakRef};

/// Instrumentation on a real JVM, through JVMTI alone.
///
/// The stubs level weaves the methods that handlers select, so a listener that is added by hand hears of no others.
pub struct HotSpot {
    pub(super) jvmti: Jvmti,
    pub(super) sites: Sites,
    pub(super) selections: ArcSwap<Vec<Arc<Selection>>>,
    pub(super) woven: ArcSwap<Wanted>,
    pub(super) ledger: Ledger,
    /// Classes that were woven in case they were subtypes, and are not. The lock is never held over a call to the JVM.
    pub(super) wrong_guesses: Mutex<Vec<(WeakRef<JClass<'static>>, String)>>,
    /// Whether there has been such a class, which may yet be prepared.
    pub(super) has_guessed_wrong: AtomicBool,
    pub(super) is_interpreting: AtomicBool,
    pub(super) reports_allocations: AtomicBool,
    /// Counts the times that the interpreter has begun to follow calls. In between, it misses their ends.
    pub(super) period: AtomicUsize,
    pub(super) methods_left_alone: AtomicUsize,
    pub(super) classes_left_alone: AtomicUsize,
    /// A test's VM has no code to change: the test posts what that code would.
    pub(super) is_scripted: AtomicBool,
    /// Once it is defined.
    pub(super) probe_class: OnceLock<GlobalRef<JClass<'static>>>,
    /// Whether a line has ever been marked as spent there.
    pub(super) has_spent_lines: AtomicBool,
    threads: ArcSwapOption<PerThread<ThreadState>>,
}

impl HotSpot {
    pub(super) fn new(jvmti: Jvmti) -> Self {
        Self {
            jvmti,
            sites: Sites::new(),
            selections: ArcSwap::default(),
            woven: ArcSwap::default(),
            ledger: Ledger::default(),
            wrong_guesses: Mutex::default(),
            has_guessed_wrong: false.into(),
            is_interpreting: false.into(),
            reports_allocations: false.into(),
            period: 0.into(),
            methods_left_alone: 0.into(),
            classes_left_alone: 0.into(),
            is_scripted: false.into(),
            probe_class: OnceLock::new(),
            has_spent_lines: false.into(),
            threads: ArcSwapOption::empty(),
        }
    }

    /// How many selected methods have been left alone. [`Subscription::left_alone`](crate::Subscription::left_alone) names them.
    pub fn methods_left_alone(&self) -> usize {
        self.methods_left_alone.load(Relaxed)
    }

    /// How many classes have been left alone as a whole.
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

    /// The site that a frame of this method reports to, if it has stubs that are `enough`.
    ///
    /// A frame that runs an earlier version of the method counts as not woven.
    pub(super) fn running_site(
        &self,
        method: MethodId,
        enough: impl Fn(&Need) -> bool,
    ) -> Result<Option<SiteRef>> {
        let jvmti = &self.jvmti;
        if jvmti.is_method_obsolete(method)? {
            return Ok(None);
        }
        let found = jvmti.with_jni(|env| {
            self.ledger.find(
                jvmti,
                &jvmti.method_declaring_class(env, method)?,
                &jvmti.method_name(method)?,
                &self.sites,
            )
        })?;
        Ok(found.filter(|(_, need)| enough(need)).map(|(site, _)| site))
    }

    /// Only `reconcile` calls this and the next, so they take turns.
    pub(super) fn keep_thread_state(&self) -> Result<()> {
        if self.threads.load().is_none() {
            self.threads.store(Some(Arc::new(PerThread::new(&self.jvmti)?)));
        }
        Ok(())
    }

    pub(super) fn drop_thread_state(&self) {
        self.threads.store(None);
    }

    pub(super) fn with_thread<T>(&self, f: impl FnOnce(&mut ThreadState) -> T) -> Option<T> {
        self.threads.load().as_ref()?.with(f).ok()
    }
}

impl fmt::Debug for HotSpot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HotSpot").finish_non_exhaustive()
    }
}
