//! Threads tag objects and hand over references, which the collector's events drop.

use jvmti_agent::jni::Env;
use jvmti_agent::prelude::*;
use jvmti_agent::{GlobalRef, RawMonitor, WeakRef, running};

use crate::{collect, show};

#[derive(Default)]
struct Shared {
    held: Vec<(GlobalRef<JObject<'static>>, WeakRef<JObject<'static>>)>,
    tagged: u32,
    dropped_in_events: usize,
    freed: u32,
}

pub(crate) struct Collections(RawMonitor<Shared>);

/// Stored by the first collection.
#[derive(Debug)]
struct Seen(#[expect(dead_code, reason = "printed")] &'static str);

pub(crate) fn tag<'l>(_: &mut Env<'l>, _: JClass<'l>, object: JObject<'l>) -> Result<()> {
    let jvmti = &running::jvmti()?;
    jvmti.set_tag(&object, 1)?;
    let references = (jvmti.global_ref(&object)?, jvmti.weak_ref(&object)?);
    let mut shared = running::listener::<Collections>()?.0.lock()?;
    shared.tagged += 1;
    // Every other pair is dropped by this thread instead.
    if shared.tagged % 2 == 0 {
        shared.held.push(references);
    }
    // JVMTI's own notification would stop for a pause here, with the monitor held.
    shared.notify()
}

impl Collections {
    pub(crate) fn new(jvmti: &Jvmti) -> Result<Self> {
        jvmti.add_capabilities(Capabilities::TAG_OBJECTS)?;
        Ok(Self(jvmti.raw_monitor("collections", Shared::default())?))
    }

    pub(crate) fn finish(&self, jvmti: &Jvmti) -> Result<()> {
        // The first drops what is still held, and the second frees it.
        collect(jvmti)?;
        collect(jvmti)?;
        let mut shared = self.0.lock()?;
        while shared.freed < shared.tagged {
            shared.wait(None)?;
        }
        let counts = (shared.tagged, shared.dropped_in_events, shared.freed);
        drop(shared);
        show("tagged, dropped in events, freed", Ok(counts));
        show("seen in a collection", jvmti.local_storage::<Seen>());
        Ok(())
    }

    /// Waits all along, so that the notifications have someone to wake.
    fn watch(&self) -> Result<()> {
        let mut shared = self.0.lock()?;
        while shared.freed < 9000 {
            shared.wait(None)?;
        }
        Ok(())
    }
}

impl Shared {
    fn release(&mut self) {
        self.dropped_in_events += self.held.len();
        self.held.clear();
    }
}

#[jvmti_listener]
impl Collections {
    #[jvmti_event]
    fn initialized(&self, event: &VmInit) -> Result<()> {
        event.jvmti().spawn_thread("watcher", |_| running::listener::<Self>()?.watch()).map(drop)
    }

    #[jvmti_event]
    fn started(&self, event: &GarbageCollectionStart) -> Result<()> {
        let mut shared = self.0.lock()?;
        shared.release();
        assert!(shared.wait(None).is_err());
        shared.notify()?;
        drop(shared);
        let jvmti = event.jvmti();
        if jvmti.local_storage::<Seen>().is_err() {
            let monitor = jvmti.raw_monitor("brief", *jvmti.local_storage::<&str>()?)?;
            jvmti.set_local_storage(Seen(*monitor.lock()?))?;
            assert!(running::jvmti()?.global_ref(&JObject::null()).is_err());
        }
        Ok(())
    }

    #[jvmti_event]
    fn freed(&self, _: &ObjectFree) -> Result<()> {
        let mut shared = self.0.lock()?;
        shared.release();
        shared.freed += 1;
        shared.notify()
    }
}
