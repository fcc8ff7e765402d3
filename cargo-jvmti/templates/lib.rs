//! A JVM agent that reports threads as they start. Try it:
//!
//! ```sh
//! cargo jvmti run --options prefix=worker -- java/Main.java
//! ```
#![forbid(unsafe_code)]

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use jvmti_agent::prelude::*;

struct Threads {
    prefix: String,
    count: AtomicU64,
}

impl Agent for Threads {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        let prefix = vm.options().get("prefix").unwrap_or("").to_owned();
        Ok(Self {
            prefix,
            count: AtomicU64::new(0),
        })
    }
}

// A handler's parameter selects its event. `cargo jvmti events` lists them.
#[jvmti_listener]
impl Threads {
    #[jvmti_event]
    fn started(&self, event: &ThreadStart) {
        // The JVM's first threads start before it can give names.
        let Ok(name) = event.jvmti().thread_name(event.thread()) else {
            return;
        };
        if name.starts_with(&self.prefix) {
            self.count.fetch_add(1, Relaxed);
            println!("started {name}");
        }
    }

    #[jvmti_event]
    fn report(&self, _: &VmDeath) {
        println!("threads: {}", self.count.load(Relaxed));
    }
}

export_agent!(Threads);

#[cfg(test)]
mod tests {
    use super::*;
    use jvmti_agent::testing::TestVm;

    #[test]
    fn counts_threads_with_the_prefix() -> Result<()> {
        let vm = TestVm::new();
        let threads = vm.load::<Threads>("prefix=worker")?;
        vm.start();

        vm.thread_start(vm.thread("worker-1"));
        vm.thread_start(vm.thread("timer"));

        assert_eq!(threads.count.load(Relaxed), 1);
        Ok(())
    }
}
