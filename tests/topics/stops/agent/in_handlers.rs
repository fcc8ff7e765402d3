//! A stop that reaches a thread while it is in a handler.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use jvmti_agent::jni::objects::JThrowable;
use jvmti_agent::{GlobalRef, Walk};

use super::*;

pub(crate) const NEEDED: Capabilities = Capabilities::SIGNAL_THREAD
    .union(Capabilities::GENERATE_EXCEPTION_EVENTS)
    .union(Capabilities::FORCE_EARLY_RETURN)
    .union(Capabilities::GENERATE_METHOD_EXIT_EVENTS);

pub(crate) fn new_error(jvmti: &Jvmti) -> Result<GlobalRef<JThrowable<'static>>> {
    jvmti.with_jni(|env| {
        let message = env.new_string("the agent's")?;
        let error =
            env.new_object(jni_str!("java/lang/Error"), jni_sig!((JString) -> void), &[(&message).into()])?;
        jvmti.global_ref(&env.cast_local::<JThrowable<'_>>(error)?)
    })
}

/// Any use of JNI after the stop makes it a pending exception.
pub(crate) fn stop_self(jvmti: &Jvmti) -> Result<()> {
    jvmti.stop_thread(&JThread::null(), &*new_error(jvmti)?)?;
    make_pending(jvmti)
}

/// Stands for another agent's stop, in an event that cannot return with one.
#[allow(unsafe_code, reason = "it plays a C agent")]
pub(crate) fn stop_self_unchecked(jvmti: &Jvmti) -> Result<()> {
    // SAFETY: the stop is dropped, or arrives in the loop of `Stops` that waits for it.
    unsafe { jvmti.stop_thread_unchecked(&JThread::null(), &*new_error(jvmti)?) }?;
    make_pending(jvmti)
}

fn make_pending(jvmti: &Jvmti) -> Result<()> {
    // Up to JDK 11 the stop is queued for the next pause, and a heap walk waits for one.
    jvmti.iterate_over_heap(Some(true), |_| Walk::Abort)?;
    jvmti.with_jni(|_| Ok(()))
}

fn once() -> impl Fn(&Jvmti) -> Result<()> {
    let is_done = AtomicBool::new(false);
    move |jvmti| {
        if is_done.swap(true, SeqCst) {
            return Ok(());
        }
        show("its own", stop_self(jvmti));
        stop_self_unchecked(jvmti)
    }
}

pub(crate) fn in_exception(jvmti: &Jvmti) -> Result<()> {
    let stop = once();
    jvmti.subscribe_thread(&JThread::null(), move |event: &Exception| stop(event.jvmti()))?.keep();
    Ok(())
}

pub(crate) fn in_class_load(jvmti: &Jvmti) -> Result<()> {
    let stop = once();
    let loaded = move |event: &ClassLoad| match event.jvmti().class_name(event.class())?.as_str() {
        "Stops$Late" => stop(event.jvmti()),
        _ => Ok(()),
    };
    jvmti.subscribe(loaded).map(Subscription::keep)
}

pub(crate) fn after_freeing(jvmti: &Jvmti) -> Result<()> {
    let exited = |event: &MethodExit| {
        if event.jvmti().method_name(event.method())?.name() == "freeMemory" {
            show("freed", stop_self(event.jvmti()));
        }
        Ok::<_, Error>(())
    };
    jvmti.subscribe_thread(&JThread::null(), exited).map(Subscription::keep)
}

pub(crate) fn in_thread_end(jvmti: &Jvmti) -> Result<()> {
    jvmti.subscribe_thread(&JThread::null(), |event: &ThreadEnd| stop_self_unchecked(event.jvmti()))?.keep();
    Ok(())
}

pub(crate) fn in_thread_start(jvmti: &Jvmti) -> Result<()> {
    jvmti
        .subscribe(|event: &ThreadStart| show("at its start", stop_self(event.jvmti())))
        .map(Subscription::keep)
}

pub(crate) fn without_jni(jvmti: &Jvmti) -> Result<()> {
    let (error, is_done) = (new_error(jvmti)?, AtomicBool::new(false));
    let _subscription = jvmti.subscribe(move |event: &DynamicCodeGenerated| {
        if !is_done.swap(true, SeqCst) {
            println!("service: {:?}", event.jvmti().stop_thread(&JThread::null(), &error));
        }
    })?;
    jvmti.generate_events(EventId::DYNAMIC_CODE_GENERATED)
}

/// The exit of a forced return comes after the handler that forced it, and before the frame is gone.
pub(crate) fn during_forced_return(jvmti: &Jvmti) -> Result<()> {
    let error = new_error(jvmti)?;
    let entered = |event: &MethodEntry| match event.jvmti().method_name(event.method())?.name() {
        "work" => event.jvmti().force_early_return(event.thread(), JValue::Void),
        _ => Ok(()),
    };
    let exited = move |event: &MethodExit| {
        let jvmti = event.jvmti();
        if jvmti.method_name(event.method())?.name() == "work" {
            let thread = jvmti.global_ref(event.thread())?;
            let stop = || jvmti.with_jni(|_| jvmti.stop_thread(&thread, &error));
            show("from outside", std::thread::scope(|scope| scope.spawn(stop).join().unwrap()));
        }
        Ok::<_, Error>(())
    };
    jvmti.subscribe_thread(&JThread::null(), entered)?.keep();
    jvmti.subscribe_thread(&JThread::null(), exited).map(Subscription::keep)
}

/// Before JDK 17, reporting compiled code holds the loaded classes, and declares those references to JNI.
pub(crate) fn after_throw(jvmti: &Jvmti) -> Result<()> {
    let entered = |event: &MethodEntry| {
        if event.jvmti().method_name(event.method())?.name() != "work" {
            return Ok(());
        }
        event.throw_new(jni_str!("java/lang/Error"), "the agent's")?;
        event.jvmti().generate_events(EventId::COMPILED_METHOD_LOAD)
    };
    jvmti.add_capabilities(Capabilities::GENERATE_COMPILED_METHOD_LOAD_EVENTS)?;
    jvmti.subscribe_thread(&JThread::null(), entered).map(Subscription::keep)
}
