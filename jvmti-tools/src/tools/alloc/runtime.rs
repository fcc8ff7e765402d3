//! What `live` needs of `java.lang.Runtime`: the heap's size, and word of the exit while the JVM can still collect.

use jvmti_agent::GlobalRef;
use jvmti_agent::jni::Env;
use jvmti_agent::prelude::*;

/// With garbage.
pub(super) fn heap_in_use(jvmti: &Jvmti) -> Result<i64> {
    jvmti.with_jni(|env| {
        let runtime = runtime(env)?;
        let mut ask = |method| env.call_method(&runtime, method, jni_sig!(() -> long), &[])?.j();
        Ok(ask(jni_str!("totalMemory"))? - ask(jni_str!("freeMemory"))?)
    })
}

/// Calls a function when the JVM begins to shut down, and again before it halts. By `VmDeath` its collector has stopped.
pub(super) struct Shutdown {
    jvmti: Jvmti,
    /// It runs no code: its start is the signal, and the JVM waits for that as for any shutdown hook.
    hook: Option<GlobalRef<JObject<'static>>>,
    announce: Announce,
}

type Announce = Box<dyn Fn(&Jvmti) -> Result<()> + Send + Sync>;

#[jvmti_listener]
impl Shutdown {
    pub(super) fn subscribe(
        jvmti: &Jvmti,
        announce: impl Fn(&Jvmti) -> Result<()> + Send + Sync + 'static,
    ) -> Result<Subscription> {
        let hook = jvmti.with_jni(|env| {
            let name = env.new_string("jvmti-tools exit")?;
            let hook =
                env.new_object(jni_str!("java/lang/Thread"), jni_sig!((JString) -> void), &[(&name).into()])?;
            let (runtime, signature) = (runtime(env)?, jni_sig!((java.lang.Thread) -> void));
            env.call_method(runtime, jni_str!("addShutdownHook"), signature, &[(&hook).into()])?;
            jvmti.global_ref(&hook)
        });
        // A JVM whose heap is full, or which is shutting down already, takes no hook, and is still worth a profile.
        jvmti.subscribe(Self { jvmti: jvmti.clone(), hook: hook.ok(), announce: Box::new(announce) })
    }

    #[jvmti_event]
    fn started(&self, event: &ThreadStart) -> Result<()> {
        let Some(hook) = &self.hook else { return Ok(()) };
        let is_hook = event.with_jni(|env| Ok(env.is_same_object(hook, event.thread())?));
        if is_hook.unwrap_or(false) { (self.announce)(event.jvmti()) } else { Ok(()) }
    }

    /// `Runtime.halt` runs no hooks. Its native method is bound at its first call, which is also its last.
    #[jvmti_event]
    fn bound(&self, event: &NativeMethodBind) -> Result<()> {
        let name = event.jvmti().method_name(event.method());
        let is_halt = name.is_ok_and(|name| name.class() == "java.lang.Shutdown" && name.name() == "halt0");
        if is_halt { (self.announce)(event.jvmti()) } else { Ok(()) }
    }
}

impl Drop for Shutdown {
    fn drop(&mut self) {
        let Some(hook) = &self.hook else { return };
        // This fails only once the JVM is shutting down.
        let _ = self.jvmti.with_jni(|env| {
            let (runtime, signature) = (runtime(env)?, jni_sig!((java.lang.Thread) -> boolean));
            Ok(env
                .call_method(runtime, jni_str!("removeShutdownHook"), signature, &[JValue::Object(hook)])
                .map(drop)?)
        });
    }
}

fn runtime<'l>(env: &mut Env<'l>) -> Result<JObject<'l>> {
    let signature = jni_sig!(() -> java.lang.Runtime);
    Ok(env.call_static_method(jni_str!("java/lang/Runtime"), jni_str!("getRuntime"), signature, &[])?.l()?)
}
