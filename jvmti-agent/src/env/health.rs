//! The handlers that are off against the agent's will.

use std::fmt;
use std::sync::{Arc, Mutex, Weak};

use jvmti_core::__private::IgnorePoison;

use super::Jvmti;

/// A handler that does not run. It displays as the message that says so, with the cause.
#[derive(Clone, Debug)]
pub struct HandlerOff {
    pub(crate) name: String,
    pub(crate) cause: String,
}

impl HandlerOff {
    /// Such as `Counter::entered`.
    pub fn name(&self) -> &str {
        &self.name
    }
}

impl fmt::Display for HandlerOff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "handler `{}` is switched off: {}", self.name, self.cause)
    }
}

/// Each entry belongs to its listener, and goes with it. Any event may take the lock.
#[derive(Default)]
pub(crate) struct Health(Mutex<Vec<Weak<HandlerOff>>>);

impl Jvmti {
    /// The exported and subscribed handlers that a panic has switched off, and the `optional` ones that were left out.
    ///
    /// Messages about failures go to standard error, one line each, after the agent crate's name. With the cargo
    /// feature `log`, they go to the logger that the agent has set up, under the target `jvmti_agent`: failures as
    /// errors, and the rest as warnings. One that the logger does not take still goes to standard error, and the
    /// cause of a failed load goes to both.
    pub fn handlers_off(&self) -> Vec<HandlerOff> {
        let all = self.0.health.0.lock().ignore_poison();
        all.iter().filter_map(|off| off.upgrade().as_deref().cloned()).collect()
    }

    /// It is listed for as long as the result lives.
    #[must_use]
    pub(crate) fn list_as_off(&self, off: HandlerOff) -> Arc<HandlerOff> {
        let (off, mut all) = (Arc::new(off), self.0.health.0.lock().ignore_poison());
        all.retain(|other| other.strong_count() > 0);
        all.push(Arc::downgrade(&off));
        off
    }
}
