//! Agent threads that succeed, fail and panic.

use jvmti_agent::jni::strings::JNIStr;
use jvmti_agent::prelude::*;

use crate::{show, unattached};

pub(crate) fn call(jvmti: &Jvmti, thread: &JThread<'_>, method: &JNIStr) -> Result<()> {
    jvmti.with_jni(|env| Ok(env.call_method(thread, method, jni_sig!("()V"), &[])?.v()?))
}

pub(crate) fn join(jvmti: &Jvmti, thread: &JThread<'_>) -> Result<()> {
    call(jvmti, thread, jni_str!("join"))
}

pub(crate) fn outcomes(jvmti: &Jvmti) -> Result<()> {
    let describe = |jvmti: &Jvmti| {
        let is_daemon = jvmti.with_jni(|env| {
            let thread = JThread::current_thread(env)?;
            Ok(env.call_method(&thread, jni_str!("isDaemon"), jni_sig!("()Z"), &[])?.z()?)
        })?;
        println!("thread {} is a daemon: {is_daemon}", jvmti.thread_name(&JThread::null())?);
        Ok(())
    };
    let thread = unattached(|| jvmti.spawn_thread("crab 🦀", describe))?;
    join(jvmti, &thread)?;
    join(jvmti, &*jvmti.spawn_thread("failing", |_| Err(Error::msg("no luck")))?)?;
    join(jvmti, &*jvmti.spawn_thread("panicking", |_| panic!("thread trouble"))?)?;

    // It is still calling the JVM when that ends.
    let endless = jvmti.spawn_thread("endless", |jvmti| {
        loop {
            jvmti.thread_name(&JThread::null())?;
            std::thread::yield_now();
        }
    })?;
    show("spawned", jvmti.thread_name(&endless));
    Ok(())
}
