//! A listener that is now the event's  only one, and now one of two.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use jvmti_agent::prelude::*;

static STEADY: AtomicU64 = AtomicU64::new(0);
static PASSING: AtomicU64 = AtomicU64::new(0);
static OTHER: Mutex<Option<Subscription>> = Mutex::new(None);

/// Counts the calls of `Calls.leaf`.
struct Leaves(&'static AtomicU64);

#[jvmti_listener]
impl Leaves {
    #[jvmti_event]
    fn entered(&self, event: &MethodEntry) -> Result<()> {
        let jvmti = event.jvmti();
        if jvmti.method_name(event.method())?.name() != "leaf" {
            return Ok(());
        }
        let count = self.0.fetch_add(1, Relaxed);
        if std::ptr::eq(self.0, &STEADY) && count.is_multiple_of(50) {
            let other = match count / 50 % 4 {
                0 => Some(jvmti.subscribe(Leaves(&PASSING))?),
                2 => Some(jvmti.subscribe(|_: &MethodEntry| _ = PASSING.fetch_add(1, Relaxed))?),
                _ => None,
            };
            *OTHER.lock()? = other;
        }
        Ok(())
    }
}

pub(crate) fn load(jvmti: &Jvmti) -> Result<()> {
    jvmti.subscribe(Leaves(&STEADY))?.keep();
    let report = |_: &VmDeath| println!("steady={} passing={}", STEADY.load(Relaxed), PASSING.load(Relaxed));
    jvmti.subscribe(report).map(Subscription::keep)
}
