//! Stays in `ObjectFree` while another thread subscribes, unsubscribes and detaches.
#![forbid(unsafe_code)]

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread::sleep;
use std::time::{Duration, Instant};

use jvmti_agent::events::Detach;
use jvmti_agent::prelude::*;

static IS_FREEING: AtomicBool = AtomicBool::new(false);
static HAS_DETACHED: AtomicBool = AtomicBool::new(false);

fn wait_for(what: &str, is_done: impl Fn() -> bool) {
    let start = Instant::now();
    while !is_done() {
        assert!(start.elapsed() < Duration::from_secs(60), "no {what}");
        sleep(Duration::from_millis(1));
    }
}

struct Frees;

impl Agent for Frees {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        vm.jvmti().add_capabilities(Capabilities::TAG_OBJECTS)?;
        Ok(Self)
    }
}

#[jvmti_listener]
impl Frees {
    #[jvmti_event]
    fn started(&self, event: &VmInit) -> Result<()> {
        let jvmti = event.jvmti();
        let frees = jvmti.subscribe(|_: &ObjectFree| {
            IS_FREEING.store(true, SeqCst);
            wait_for("detach", || HAS_DETACHED.load(SeqCst));
        })?;
        event.with_jni(|env| jvmti.set_tag(&env.new_string("garbage")?.into(), 1))?;
        jvmti.force_garbage_collection()?;
        wait_for("ObjectFree", || IS_FREEING.load(SeqCst));

        let collections = jvmti.subscribe(|_: &GarbageCollectionFinish| println!("collected"))?;
        jvmti.force_garbage_collection()?;
        drop((collections, frees));
        jvmti.force_garbage_collection()?;
        jvmti.detach();
        wait_for("detach", || HAS_DETACHED.load(SeqCst));
        println!("detached");
        Ok(())
    }

    #[jvmti_event]
    fn detached(&self, _: &Detach) {
        HAS_DETACHED.store(true, SeqCst);
    }
}

export_agent!(Frees);
