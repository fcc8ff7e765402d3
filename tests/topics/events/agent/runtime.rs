//! The events of `ProvokeRuntime`.

use jvmti_agent::Phase;
use jvmti_agent::jni::{Env, errors};
use jvmti_agent::prelude::*;

const SUBJECT: &str = "ProvokeRuntime$Subject";
const LOCK: &str = "ProvokeRuntime$Lock";

pub(crate) struct Runtime;

#[jvmti_listener]
impl Runtime {
    #[jvmti_event]
    fn vm_start(&self, event: &VmStart) -> Result<()> {
        say!("VMStart {:?}", event.jvmti().phase()?);
        Ok(())
    }

    #[jvmti_event]
    fn vm_init(&self, event: &VmInit) -> Result<()> {
        say!("VMInit {:?} {}", event.jvmti().phase()?, event.jvmti().thread_name(event.thread())?);
        Ok(())
    }

    #[jvmti_event]
    fn vm_death(&self, event: &VmDeath) -> Result<()> {
        say!("VMDeath {:?}", event.jvmti().phase()?);
        Ok(())
    }

    #[jvmti_event]
    fn thread_start(&self, event: &ThreadStart) {
        say!("ThreadStart {}", thread(event.jvmti(), Some(event.thread())));
    }

    #[jvmti_event]
    fn thread_end(&self, event: &ThreadEnd) {
        say!("ThreadEnd {}", thread(event.jvmti(), Some(event.thread())));
    }

    #[jvmti_event(optional)]
    fn virtual_thread_start(&self, event: &VirtualThreadStart) {
        say!("VirtualThreadStart {}", thread(event.jvmti(), Some(event.thread())));
    }

    #[jvmti_event(optional)]
    fn virtual_thread_end(&self, event: &VirtualThreadEnd) {
        say!("VirtualThreadEnd {}", thread(event.jvmti(), Some(event.thread())));
    }

    #[jvmti_event]
    fn class_file(&self, event: &ClassFileLoadHook) -> Result<()> {
        if event.name().is_none_or(|name| name.to_str() != SUBJECT) {
            return Ok(());
        }
        let jvmti = event.jvmti();
        let class_of =
            |object: Option<&JObject<'_>>| object.map(|object| jvmti.object_class_name(object)).transpose();
        say!(
            "ClassFileLoadHook redefined={:?} app_loader={:?} domain={:?}",
            event.class_being_redefined().map(|class| jvmti.class_name(class)).transpose()?,
            class_of(event.loader().map(AsRef::as_ref))?.map(|name| name.ends_with("$AppClassLoader")),
            class_of(event.protection_domain())?,
        );
        say!("class_data {:02x?}", event.class_data());
        event.set_class_data(replace_constant(
            event.class_data(),
            "original text",
            "a longer text, from the agent",
        ))
    }

    #[jvmti_event]
    fn class_load(&self, event: &ClassLoad) -> Result<()> {
        let jvmti = event.jvmti();
        if jvmti.class_name(event.class())? == SUBJECT {
            let prepared = jvmti.class_methods(event.class()).is_ok();
            say!("ClassLoad {} {SUBJECT} prepared={prepared}", thread(jvmti, event.thread()));
        }
        Ok(())
    }

    #[jvmti_event]
    fn class_prepare(&self, event: &ClassPrepare) -> Result<()> {
        let jvmti = event.jvmti();
        if jvmti.class_name(event.class())? == SUBJECT {
            let methods = jvmti.class_methods(event.class())?.len();
            say!("ClassPrepare {} {SUBJECT} methods={methods}", thread(jvmti, event.thread()));
        }
        Ok(())
    }

    #[jvmti_event]
    fn bind(&self, event: &NativeMethodBind) -> Result<()> {
        // Methods have no names that early.
        if event.jvmti().phase()? == Phase::PRIMORDIAL {
            return Ok(());
        }
        let method = event.jvmti().method_name(event.method())?;
        if method.class() != "ProvokeRuntime" {
            return Ok(());
        }
        say!("NativeMethodBind {} {}", thread(event.jvmti(), event.thread()), method.name());
        match method.name() {
            "ownAddress" => say!("bound_address={}", event.address()),
            "language" => {
                event.set_implementation(&native_method! { static fn language() -> jchar, fn = language })?
            }
            _ => {}
        }
        Ok(())
    }

    #[jvmti_event]
    fn dump(&self, _: &DataDumpRequest) {
        say!("DataDumpRequest received");
    }

    #[jvmti_event]
    fn wait(&self, event: &MonitorWait) {
        if let Some(thread) = on_lock(event.jvmti(), event.thread(), event.object()) {
            say!("MonitorWait {thread} timeout={}", event.timeout());
        }
    }

    #[jvmti_event]
    fn waited(&self, event: &MonitorWaited) {
        if let Some(thread) = on_lock(event.jvmti(), event.thread(), event.object()) {
            say!("MonitorWaited {thread} timed_out={}", event.timed_out());
        }
    }

    #[jvmti_event]
    fn contended_enter(&self, event: &MonitorContendedEnter) {
        if let Some(thread) = on_lock(event.jvmti(), event.thread(), event.object()) {
            say!("MonitorContendedEnter {thread}");
        }
    }

    #[jvmti_event]
    fn contended_entered(&self, event: &MonitorContendedEntered) {
        if let Some(thread) = on_lock(event.jvmti(), event.thread(), event.object()) {
            say!("MonitorContendedEntered {thread}");
        }
    }

    #[jvmti_event]
    fn exhausted(&self, event: &ResourceExhausted) {
        say!(
            "ResourceExhausted flags={} heap={} threads={} throws={} {}",
            event.flags(),
            event.is_heap(),
            event.is_threads(),
            event.throws_out_of_memory(),
            event.description(),
        );
    }

    #[jvmti_event]
    fn collection_start(&self, _: &GarbageCollectionStart) {
        say!("GarbageCollectionStart received");
    }

    #[jvmti_event]
    fn collection_finish(&self, _: &GarbageCollectionFinish) {
        say!("GarbageCollectionFinish received");
    }

    #[jvmti_event]
    fn allocated(&self, event: &VmObjectAlloc) -> Result<()> {
        let jvmti = event.jvmti();
        if jvmti.class_name(event.class())? == "ProvokeRuntime$Reflected[]" {
            let class = jvmti.object_class_name(event.object())?;
            say!("VMObjectAlloc {} {class} size={}", thread(jvmti, event.thread()), event.size());
            jvmti.set_tag(event.object(), -5_000_000_000)?;
        }
        Ok(())
    }

    #[jvmti_event]
    fn freed(&self, event: &ObjectFree) {
        say!("ObjectFree tag={}", event.tag());
    }

    #[jvmti_event(optional)]
    fn sampled(&self, event: &SampledObjectAlloc) -> Result<()> {
        let jvmti = event.jvmti();
        if jvmti.class_name(event.class())? == "ProvokeRuntime$Sampled[]" {
            let class = jvmti.object_class_name(event.object())?;
            say!("SampledObjectAlloc {} {class} size={}", thread(jvmti, Some(event.thread())), event.size());
        }
        Ok(())
    }
}

fn language<'local>(_: &mut Env<'local>, _: JClass<'local>) -> errors::Result<u16> {
    Ok(b'R'.into())
}

/// The JVM's first threads start before it can name them.
fn thread(jvmti: &Jvmti, thread: Option<&JThread<'_>>) -> String {
    thread.and_then(|thread| jvmti.thread_name(thread).ok()).unwrap_or_else(|| "?".to_owned())
}

/// The thread's name, if the monitor is the program's.
fn on_lock(jvmti: &Jvmti, current: &JThread<'_>, object: &JObject<'_>) -> Option<String> {
    jvmti.object_class_name(object).is_ok_and(|class| class == LOCK).then(|| thread(jvmti, Some(current)))
}

/// Swaps one text of the constant pool. Nothing in a class file depends on its length.
fn replace_constant(class: &[u8], old: &str, new: &str) -> Vec<u8> {
    let entry = |text: &str| [&(text.len() as u16).to_be_bytes(), text.as_bytes()].concat();
    let old = entry(old);
    let start =
        class.windows(old.len()).position(|window| window == old).expect("the constant is in the class");
    [&class[..start], &entry(new), &class[start + old.len()..]].concat()
}
