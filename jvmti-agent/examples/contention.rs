//! Reports at exit where threads waited for `synchronized` locks, longest first.
#![forbid(unsafe_code)]
use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use jvmti_agent::{PerThread, prelude::*};

struct Contention {
    /// Since when each thread has waited, and for what. A virtual thread may get the lock on another carrier.
    waiting: PerThread<Option<(Instant, String)>>,
    totals: Mutex<HashMap<String, (Duration, u64)>>,
}

impl Agent for Contention {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        Ok(Self { waiting: PerThread::new(vm.jvmti())?, totals: Mutex::default() })
    }
}

#[jvmti_listener]
impl Contention {
    /// The names are looked up here, where the thread has to wait anyway and does not yet hold the lock.
    #[jvmti_event]
    fn blocked(&self, event: &MonitorContendedEnter) -> Result<()> {
        let (jvmti, since) = (event.jvmti(), Instant::now());
        let mut site = jvmti.object_class_name(event.object())?;
        if let Some(frame) = jvmti.stack_trace(event.thread(), 1)?.frames().first() {
            site += &format!(" at {frame}");
        }
        self.waiting.with(|waiting| *waiting = Some((since, site)))
    }

    #[jvmti_event]
    fn entered(&self, _: &MonitorContendedEntered) -> Result<()> {
        if let Some((since, site)) = self.waiting.with(Option::take)? {
            let waited = since.elapsed();
            let mut totals = self.totals.lock()?;
            let (time, count) = totals.entry(site).or_default();
            *time += waited;
            *count += 1;
        }
        Ok(())
    }

    #[jvmti_event]
    fn report(&self, _: &VmDeath) -> Result<()> {
        let mut totals: Vec<_> = self.totals.lock()?.drain().collect();
        totals.sort_by_key(|&(_, total)| Reverse(total));
        for (site, (time, count)) in totals {
            println!("{time:.1?} in {count} waits for {site}");
        }
        Ok(())
    }
}

export_agent!(Contention);
