//! A thread that an agent starts.

use std::fmt;

use super::Status;
use crate::sys::jint;

/// The work of a thread that an agent starts. It keeps the host alive.
pub struct AgentThread {
    pub(super) priority: jint,
    pub(super) body: Box<dyn FnOnce() -> Status + Send>,
}

impl AgentThread {
    /// The priority that the agent asked for, from 1 to 10.
    pub fn priority(&self) -> jint {
        self.priority
    }

    /// Dispatches ThreadStart, runs the agent's function, and dispatches ThreadEnd.
    ///
    /// Call it on the new thread, once [`Vm::current_thread`](super::Vm::current_thread) knows that. Otherwise it is `UNATTACHED_THREAD`.
    pub fn run(self) -> Status {
        (self.body)()
    }
}

impl fmt::Debug for AgentThread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AgentThread").field("priority", &self.priority).finish_non_exhaustive()
    }
}
