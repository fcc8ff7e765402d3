//! Samples both kinds of time as often as it can, names each frame, and keeps weaving and restoring a hot class.
#![forbid(unsafe_code)]

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::thread;
use std::time::Duration;

use jvmti_agent::prelude::*;

#[derive(Default)]
struct Stress(Mutex<BTreeMap<String, u64>>);

#[jvmti_listener]
impl Stress {
    #[jvmti_event(cpu = "100us")]
    fn running(&self, event: &StackSampled) {
        self.count(event);
    }

    #[jvmti_event(wall = "5ms")]
    fn existing(&self, event: &StackSampled) {
        self.count(event);
    }

    fn count(&self, event: &StackSampled) {
        // The class may be gone by now.
        event.frames().iter().take(8).for_each(|frame| drop(event.jvmti().method_name(frame.method())));
        let _ = event.jvmti().describe_frames(event.frames().get(..1).unwrap_or_default());
        let outcome = event.failure().map_or("walked".to_owned(), |failure| format!("{failure:?}"));
        *self.0.lock().unwrap().entry(outcome).or_default() += 1;
    }

    #[jvmti_event]
    fn live(&self, event: &VmLive) -> Result<()> {
        let weave = |jvmti: &Jvmti| loop {
            let woven =
                jvmti.subscribe_methods(Methods::matching("Turmoil$Hot.twice")?, |_: &MethodEntered| {})?;
            thread::sleep(Duration::from_millis(50));
            drop(woven);
            thread::sleep(Duration::from_millis(400));
        };
        event.jvmti().spawn_thread("weaver", weave).map(drop)
    }

    #[jvmti_event]
    fn ended(&self, _: &VmDeath) {
        self.0.lock().unwrap().iter().for_each(|(outcome, count)| println!("{outcome}={count}"));
    }
}

impl Agent for Stress {
    fn load(_: &mut Load<'_>) -> Result<Self> {
        Ok(Self::default())
    }
}

export_agent!(Stress);
