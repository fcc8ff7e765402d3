//! The listeners that come and go.

use std::sync::Mutex;

use jvmti_agent::prelude::*;
use jvmti_agent::{GlobalRef, WeakRef};

use crate::counts::count;

pub(crate) fn exceptions(jvmti: &Jvmti) -> Result<Subscription> {
    jvmti.subscribe(|event: &Exception| -> Result<()> {
        let jvmti = event.jvmti();
        // The tags lead to `ObjectFree`, also while nothing listens to it.
        jvmti.set_tag(event.exception(), 1)?;
        if jvmti.object_class_name(event.exception())? == "java.lang.IllegalStateException" {
            assert!(!jvmti.frames(event.thread(), 16)?.is_empty());
            count("exceptions");
        }
        Ok(())
    })
}

pub(crate) fn monitors(jvmti: &Jvmti) -> Result<Subscription> {
    jvmti.subscribe(|_: &MonitorContendedEnter| count("contentions"))
}

/// Each new thread gets a subscription that only its end removes.
pub(crate) fn new_threads(jvmti: &Jvmti) -> Result<Subscription> {
    jvmti.subscribe(NewThreads)
}

struct NewThreads;

#[jvmti_listener]
impl NewThreads {
    #[jvmti_event]
    fn started(&self, event: &ThreadStart) -> Result<()> {
        // Others, such as carriers, would last.
        if event.jvmti().thread_name(event.thread())?.starts_with("Thread-") {
            event
                .jvmti()
                .subscribe_thread(event.thread(), |_: &Exception| count("new_thread_events"))?
                .keep();
        }
        Ok(())
    }

    #[jvmti_event(optional)]
    fn started_virtual(&self, event: &VirtualThreadStart) -> Result<()> {
        event
            .jvmti()
            .subscribe_thread(event.thread(), |_: &Exception| count("virtual_thread_events"))?
            .keep();
        Ok(())
    }
}

/// Sends a running thread to the interpreter.
pub(crate) fn old_thread(jvmti: &Jvmti) -> Result<Subscription> {
    jvmti.with_jni(|env| {
        for thread in jvmti.all_threads(env)? {
            // Most of the others are short-lived, and may have ended.
            if jvmti.thread_name(&thread).is_ok_and(|name| name == "calls") {
                return jvmti.subscribe_thread(&thread, |_: &MethodEntry| count("old_thread_events"));
            }
        }
        Err(Error::msg("there is no thread `calls`"))
    })
}

pub(crate) fn code(jvmti: &Jvmti) -> Result<Subscription> {
    jvmti.subscribe(|_: &CompiledMethodLoad| count("compilations"))
}

pub(crate) fn collections(jvmti: &Jvmti) -> Result<Subscription> {
    jvmti.subscribe(Collections::default())
}

#[derive(Default)]
struct Collections {
    inner: Mutex<Option<Subscription>>,
}

#[jvmti_listener]
impl Collections {
    /// Subscribes and unsubscribes where both must be deferred.
    #[jvmti_event]
    fn paused(&self, event: &GarbageCollectionStart) -> Result<()> {
        *self.inner.lock()? = Some(event.jvmti().subscribe(|_: &ThreadEnd| count("deferred_events"))?);
        Ok(())
    }

    #[jvmti_event]
    fn resumed(&self, _: &GarbageCollectionFinish) {
        count("pauses");
    }

    #[jvmti_event]
    fn freed(&self, event: &ObjectFree) {
        assert_eq!(event.tag(), 1);
        count("frees");
    }
}

/// The tracer has woven the same methods.
pub(crate) fn methods(jvmti: &Jvmti) -> Result<Subscription> {
    jvmti.subscribe_methods(Methods::matching("Traced*")?, Calls(PerThread::new(jvmti)?))
}

struct Calls(PerThread<LastReceiver>);

#[derive(Default)]
struct LastReceiver(Option<(GlobalRef<JObject<'static>>, WeakRef<JObject<'static>>)>);

impl Drop for LastReceiver {
    fn drop(&mut self) {
        count("thread_states");
    }
}

#[jvmti_listener]
impl Calls {
    #[jvmti_event]
    fn entered(&self, event: &MethodEntered) -> Result<()> {
        count("entries");
        let Some(this) = event.this()? else { return Ok(()) };
        let references = (event.jvmti().global_ref(this)?, event.jvmti().weak_ref(this)?);
        if let Some((_strong, weak)) = self.0.with(|last| last.0.replace(references))? {
            assert!(weak.upgrade()?.is_some(), "an object with a global reference was collected");
            count("held_objects");
        }
        Ok(())
    }

    #[jvmti_event]
    fn exited(&self, event: &MethodExited) {
        assert_ne!(event.method().name(), "fail");
        count("exits");
    }

    #[jvmti_event]
    fn unwound(&self, event: &MethodUnwound) {
        assert_eq!(event.method().name(), "fail");
        count("unwinds");
    }
}
