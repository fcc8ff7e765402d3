//! Handlers that fail many times, or on many threads at once.

use std::sync::Barrier;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use jvmti_agent::prelude::*;

use crate::is_method;

pub(crate) struct Crowd {
    all_inside: Barrier,
    seen: AtomicU64,
}

#[jvmti_listener]
impl Crowd {
    pub(crate) fn new() -> Self {
        Self { all_inside: Barrier::new(8), seen: AtomicU64::new(0) }
    }

    /// A ninth call, which would mean that the handler stayed on, never gets past the barrier.
    #[jvmti_event]
    fn panics(&self, event: &MethodEntry) {
        if is_method(event.jvmti(), event.method(), "Crowd", "work") {
            self.all_inside.wait();
            panic!("all at once");
        }
    }

    #[jvmti_event]
    fn neighbour(&self, event: &MethodEntry) {
        self.seen.fetch_add(is_method(event.jvmti(), event.method(), "Crowd", "work").into(), Relaxed);
    }

    #[jvmti_event]
    fn report(&self, _: &VmDeath) {
        println!("seen={}", self.seen.load(Relaxed));
    }
}

#[derive(Default)]
pub(crate) struct Errors(AtomicU64);

#[jvmti_listener]
impl Errors {
    #[jvmti_event]
    fn fails(&self, event: &MethodEntry) -> Result<()> {
        if is_method(event.jvmti(), event.method(), "Crowd", "work") {
            return Err(Error::msg(format!("error {}", self.0.fetch_add(1, Relaxed) + 1)));
        }
        Ok(())
    }

    #[jvmti_event]
    fn report(&self, _: &VmDeath) {
        println!("seen={}", self.0.load(Relaxed));
    }
}
