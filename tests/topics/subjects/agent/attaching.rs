//! Calls that some JDKs cannot take for a thread that is attached, or while it is.

use std::thread;

use super::*;

pub(crate) const NEEDED: Capabilities = Capabilities::GET_MONITOR_INFO;

pub(crate) fn visit(jvmti: &Jvmti) -> Result<()> {
    let _starts = jvmti.subscribe(|event: &ThreadStart| {
        let usage = event.with_jni(|env| event.jvmti().monitor_usage(env, event.thread()).map(drop));
        println!("usage of {}: {}", event.jvmti().thread_name(event.thread())?, usage.is_ok());
        Ok::<_, Error>(())
    })?;
    let _samples =
        (jvmti.version().jdk() >= 11).then(|| jvmti.subscribe(|_: &SampledObjectAlloc| {})).transpose()?;
    let follow =
        || jvmti.with_jni(|_| jvmti.subscribe_thread(&JThread::null(), |_: &ClassLoad| {}).map(drop));
    println!("followed: {}", thread::scope(|scope| scope.spawn(follow).join()).unwrap().is_ok());
    let force = || jvmti.with_jni(|_| jvmti.force_early_return(&JThread::null(), JValue::Void));
    println!("forced: {}", thread::scope(|scope| scope.spawn(force).join()).unwrap().unwrap_err());
    let disguised = || {
        jvmti.with_jni(|env| {
            let (current, name) = (jvmti.current_thread(env)?, env.new_string("other")?);
            env.call_method(
                &current,
                jni_str!("setName"),
                jni_sig!((JString) -> void),
                &[JValue::Object(&name)],
            )?;
            jvmti.relinquish_capabilities(Capabilities::GENERATE_SAMPLED_OBJECT_ALLOC_EVENTS)?;
            println!("disguised: {}", jvmti.subscribe_thread(&current, |_: &ClassLoad| {}).is_ok());
            Ok(())
        })
    };
    thread::scope(|scope| scope.spawn(disguised).join()).unwrap()?;
    // This goes through the state of every thread.
    jvmti.subscribe(|_: &FramePop| {}).and(jvmti.subscribe(|_: &FieldAccess| {})).map(drop)
}
