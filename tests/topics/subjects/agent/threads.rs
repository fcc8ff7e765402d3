//! Threads at awkward moments: ending, unconstructed and unmounting.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use super::*;
use jvmti_agent::ErrorCode;

pub(crate) fn states(jvmti: &Jvmti, env: &mut Env<'_>) -> Result<()> {
    let states: Vec<_> =
        jvmti.all_threads(env)?.iter().map(|thread| jvmti.thread_state(thread)).collect::<Result<_>>()?;
    assert!(states.iter().any(|state| state.is_runnable()), "{states:?}");
    Ok(())
}

pub(crate) fn usage(jvmti: &Jvmti, env: &mut Env<'_>, object: &JObject<'_>) -> Result<()> {
    jvmti.add_capabilities(Capabilities::GET_MONITOR_INFO)?;
    let usage = jvmti.monitor_usage(env, object)?;
    usage.waiters().iter().chain(usage.owner()).try_for_each(|thread| jvmti.thread_name(thread).map(drop))
}

pub(crate) fn stopping(jvmti: &Jvmti, thread: &JThread<'_>) -> Result<()> {
    jvmti.add_capabilities(Capabilities::SUSPEND)?;
    let mut asked = 0;
    while asked < 300 {
        jvmti.suspend_thread(thread)?;
        match jvmti.notify_frame_pop(thread, 0).map_err(|error| error.code()) {
            Ok(()) | Err(Some(ErrorCode::DUPLICATE)) => asked += 1,
            // It has yet to start.
            Err(Some(ErrorCode::NO_MORE_FRAMES | ErrorCode::OPAQUE_FRAME)) => {}
            Err(other) => panic!("{other:?}"),
        }
        jvmti.resume_thread(thread)?;
        std::thread::sleep(std::time::Duration::from_micros(200));
    }
    jvmti.relinquish_capabilities(Capabilities::SUSPEND)
}

pub(crate) fn detach(jvmti: &Jvmti, thread: &JThread<'_>) -> Result<()> {
    jvmti.add_capabilities(Capabilities::SUSPEND)?;
    jvmti.detach();
    while jvmti.capabilities()?.contains(Capabilities::SUSPEND) {
        std::thread::yield_now();
    }
    println!("still suspended: {}", jvmti.thread_state(thread)?.is_suspended());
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

pub(crate) fn await_suspension(jvmti: &Jvmti, thread: &JThread<'_>) -> Result<()> {
    while !jvmti.thread_state(thread)?.is_suspended() {
        std::thread::yield_now();
    }
    Ok(())
}

/// The thread cannot leave its carrier from a handler, and HotSpot ends each attempt with another mount.
pub(crate) fn remount(jvmti: &Jvmti) -> Result<()> {
    let depth = AtomicUsize::new(0);
    let give_way = move |event: &VirtualThreadMount| {
        println!("mounted at depth {}", depth.fetch_add(1, SeqCst));
        let given = event.with_jni(|env| {
            env.call_static_method(jni_str!("java/lang/Thread"), jni_str!("yield"), jni_sig!("()V"), &[])?;
            Ok(())
        });
        depth.fetch_sub(1, SeqCst);
        given
    };
    jvmti.subscribe(give_way).map(Subscription::keep)
}
