//! Keeps a listener's panics from its caller, which may be a native method of the JVM's.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::{Backend, Happening, Observer};
use crate::diagnostics::panics::{catch_drop, describe};
use crate::diagnostics::report::report;

pub(super) struct Contained<O> {
    /// `None` only while it is dropped.
    observer: Option<O>,
    is_on: AtomicBool,
}

impl<O> Contained<O> {
    pub(super) fn new(observer: O) -> Self {
        Self { observer: Some(observer), is_on: true.into() }
    }

    #[cold]
    fn switch_off(&self, payload: Box<dyn std::any::Any + Send>) {
        let panic = describe(payload);
        if self.is_on.swap(false, Relaxed) {
            report(format_args!("observer `{}` is switched off: it {panic}", std::any::type_name::<O>()));
        }
    }
}

impl<B: Backend, O: Observer<B>> Observer<B> for Contained<O> {
    fn observe(&self, call: &B::Call<'_>, happening: &Happening<'_>) {
        // One that panicked never runs again, so it cannot see what it left half done.
        if let (Some(observer), true) = (&self.observer, self.is_on.load(Relaxed))
            && let Err(payload) = catch_unwind(AssertUnwindSafe(|| observer.observe(call, happening)))
        {
            self.switch_off(payload);
        }
    }
}

impl<O> Drop for Contained<O> {
    fn drop(&mut self) {
        catch_drop("an observer's destructor", || drop(self.observer.take()));
    }
}
