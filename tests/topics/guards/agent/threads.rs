//! Threads at awkward moments: blocked, ending, unconstructed and unmounting.

use jvmti_agent::jni::objects::JThrowable;

use super::*;

pub(crate) fn profile_contention(jvmti: &Jvmti) -> Result<()> {
    let name =
        |event: &MonitorContendedEntered| show("waited", event.jvmti().object_class_name(event.object()));
    jvmti.subscribe(name)?.keep();
    Ok(())
}

pub(crate) fn stop<'l>(jvmti: &Jvmti, env: &mut Env<'l>, thread: JObject<'l>) -> Result<()> {
    let stop = env.new_object(jni_str!("java/lang/RuntimeException"), jni_sig!("()V"), &[])?;
    let (stop, thread) = (env.cast_local::<JThrowable<'_>>(stop)?, env.cast_local::<JThread<'_>>(thread)?);
    show(&format!("stop {}", jvmti.thread_name(&thread)?), jvmti.stop_thread(&thread, &stop));
    Ok(())
}

pub(crate) fn states(jvmti: &Jvmti, env: &mut Env<'_>) -> Result<()> {
    let states: Vec<_> =
        jvmti.all_threads(env)?.iter().map(|thread| jvmti.thread_state(thread)).collect::<Result<_>>()?;
    assert!(states.iter().any(|state| state.is_runnable()), "{states:?}");
    Ok(())
}

pub(crate) fn newborn(jvmti: &Jvmti) -> Result<()> {
    let ask = |event: &SampledObjectAlloc| -> Result<()> {
        let jvmti = event.jvmti();
        if jvmti.object_class_name(event.object())? != "java.lang.VirtualThread" {
            return Ok(());
        }
        event.with_jni(|env| {
            let thread = env.as_cast::<JThread<'_>>(event.object())?;
            show("state", jvmti.thread_state(&thread));
            show("stacks", jvmti.stacks(&[&*thread], 8));
            show("subscription", jvmti.subscribe_thread(&thread, |_: &ThreadEnd| {}).map(drop));
            Ok(())
        })
    };
    jvmti.subscribe(ask)?.keep();
    jvmti.set_heap_sampling_interval(0)
}

pub(crate) fn unmount(jvmti: &Jvmti) -> Result<()> {
    let sleep = |event: &VirtualThreadUnmount| {
        show("class", event.jvmti().object_class_name(event.thread()));
        let slept = event.with_jni(|env| {
            env.call_static_method(
                jni_str!("java/lang/Thread"),
                jni_str!("sleep"),
                jni_sig!("(J)V"),
                &[1_i64.into()],
            )?;
            Ok(())
        });
        show("sleep", slept);
    };
    jvmti.subscribe(sleep)?.keep();
    Ok(())
}
