//! What instrumentation keeps for each thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use jni::objects::JThrowable;

use super::carried::Waiting;
use crate::{Frame, MethodName, WeakRef};

#[derive(Default)]
pub(crate) struct ThreadState {
    pub(crate) calls: Calls,
    pub(crate) thrown: Option<Arc<WeakRef<JThrowable<'static>>>>,
    /// Where `thrown` was thrown.
    pub(crate) throw_frame: Option<Frame>,
    pub(crate) constructors: Vec<Open>,
    pub(crate) carried: Waiting,
}

/// A call whose entry the interpreter has reported.
pub(crate) struct Entry {
    /// By name, because a retransformation gives a running frame another id.
    pub(crate) method: MethodName,
    pub(crate) start: i64,
    /// Tells woven code from the method's own.
    pub(crate) length: Option<i64>,
    /// Woven code reports its end.
    pub(crate) is_handed_over: bool,
}

/// One thread's entries. Within a period each has its end, so they pair without a look at the stack.
#[derive(Default)]
pub(crate) struct Calls {
    pub(crate) stack: Vec<Entry>,
    pub(crate) period: usize,
}

/// How many there are, on all threads. While it is zero, no stub looks at its thread's state.
pub(crate) static OPEN: AtomicUsize = AtomicUsize::new(0);

/// A constructor that is inside its `super(..)` or `this(..)`, or was ended by it.
pub(crate) struct Open {
    /// The number of its site.
    pub(crate) site: usize,
    /// Where that call is.
    pub(crate) location: u16,
    /// When it was made.
    pub(crate) called: i64,
    pub(crate) start: i64,
}

impl Drop for Open {
    fn drop(&mut self) {
        OPEN.fetch_sub(1, Relaxed);
    }
}
