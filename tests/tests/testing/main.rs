//! `jvmti_agent::testing`, used as an agent's author would. No JVM runs.

/// An agent that starts as its default.
macro_rules! default_agent {
    ($($agent:ty),*) => {$(
        impl jvmti_agent::Agent for $agent {
            fn load(_: &mut jvmti_agent::Load<'_>) -> jvmti_agent::Result<Self> {
                Ok(Self::default())
            }
        }
    )*};
}

mod compiled;
mod components;
mod composition;
mod events;
mod extensions;
mod hooks;
mod life;
mod methods;
mod misuse;
mod operation;
mod other_vms;
mod raw;
mod samples;
mod state;
mod threads;

use std::sync::{Arc, Mutex};

#[derive(Clone, Debug, Default)]
struct Log(Arc<Mutex<Vec<String>>>);

impl Log {
    fn add(&self, line: impl ToString) {
        self.0.lock().unwrap().push(line.to_string());
    }

    fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}
