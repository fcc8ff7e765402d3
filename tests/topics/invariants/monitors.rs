//! Asks for a monitor's usage while a thread attaches, or is about to.

use std::sync::Once;

use jvmti_agent::jni::Env;
use jvmti_agent::prelude::*;

use super::show;

/// Returns once a thread has begun to ask, which it does until it is refused.
pub(crate) fn keep_asking(jvmti: &Jvmti, object: &JObject<'_>) -> Result<()> {
    jvmti.add_capabilities(Capabilities::GET_MONITOR_INFO)?;
    let (object, (asked, has_asked)) = (jvmti.global_ref(object)?, std::sync::mpsc::sync_channel(1));
    jvmti.spawn_thread("asks", move |jvmti| {
        loop {
            match jvmti.with_jni(|env| jvmti.monitor_usage(env, &object).map(drop)) {
                Ok(()) => _ = asked.try_send(()),
                refused => break show("usage", refused),
            }
        }
        Ok(())
    })?;
    Ok(has_asked.recv()?)
}

pub(crate) fn ask_from_start(event: &VmInit) -> Result<()> {
    keep_asking(event.jvmti(), event.thread())
}

/// Keeps that thread at its end until the other agent has stopped asking.
pub(crate) fn hold_main(event: &ThreadEnd) -> Result<()> {
    let jvmti = event.jvmti();
    let has_name = |thread: &JThread<'_>, name| jvmti.thread_name(thread).is_ok_and(|found| found == name);
    while has_name(event.thread(), "main")
        && jvmti.with_jni(|env| Ok(jvmti.all_threads(env)?.iter().any(|thread| has_name(thread, "asks"))))?
    {
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    Ok(())
}

pub(crate) fn ask_during_attach(event: &MethodExited) -> Result<()> {
    static FIRST: Once = Once::new();

    let (jvmti, own) = (event.jvmti(), JThread::null());
    if jvmti.thread_name(&own)? == "Attached Rust thread" {
        let ask = |env: &mut Env<'_>| {
            let object = env.new_string("any")?;
            jvmti.monitor_usage(env, &object).map(drop)
        };
        FIRST.call_once(|| show("usage", jvmti.with_jni(ask)));
    }
    Ok(())
}
