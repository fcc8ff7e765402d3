//! What instrumentation keeps for each thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use jni::objects::JThrowable;
use jvmti_core::instrumentation::ShadowStack;

use super::sites::Site;
use crate::{Frame, MethodName, WeakRef};

#[derive(Default)]
pub(crate) struct ThreadState {
    pub(crate) calls: Calls,
    pub(crate) thrown: Option<Arc<WeakRef<JThrowable<'static>>>>,
    pub(crate) constructors: Vec<Open>,
}

/// By name, because a retransformation gives a running frame another id.
pub(crate) type Stack = ShadowStack<Entry, MethodName>;

pub(crate) struct Entry {
    pub(crate) start: i64,
    /// Tells woven code from the method's own.
    pub(crate) length: Option<i64>,
}

/// One thread's calls whose entry the interpreter has reported.
#[derive(Default)]
pub(crate) struct Calls {
    pub(crate) stack: Stack,
    pub(crate) period: usize,
}

/// How many there are, on all threads. While it is zero, no stub looks at its thread's state.
pub(crate) static OPEN: AtomicUsize = AtomicUsize::new(0);

/// A constructor that is inside its `super(..)` or `this(..)`.
pub(crate) struct Open {
    pub(crate) site: &'static Site,
    pub(crate) frame: Frame,
    pub(crate) height: usize,
    pub(crate) start: i64,
}

impl Drop for Open {
    fn drop(&mut self) {
        OPEN.fetch_sub(1, Relaxed);
    }
}
