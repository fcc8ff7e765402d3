//! Stops and interrupts threads at awkward moments.
#![deny(unsafe_code)]

mod in_handlers;
mod in_hooks;
mod monitors;
#[path = "../../steps.rs"]
mod steps;

use std::fmt::Debug;
use std::sync::Mutex;
use std::time::Duration;

use jvmti_agent::EventId;
use jvmti_agent::jni::Env;
use jvmti_agent::jni::objects::JThrowable;
use jvmti_agent::prelude::*;
use jvmti_agent::running;

const PROGRAM: &str = "Stops";

static INTERRUPTS: Mutex<Option<Subscription>> = Mutex::new(None);

fn run<'l>(env: &mut Env<'l>, _: JClass<'l>, step: JString<'l>, subject: JObject<'l>) -> Result<()> {
    let jvmti = &running::jvmti()?;
    match step.try_to_string(env)?.as_str() {
        "stopped" => in_handlers::in_exception(jvmti),
        "ending" => in_handlers::in_thread_end(jvmti),
        "starting" => in_handlers::in_thread_start(jvmti),
        "sample" => sample(jvmti, &env.cast_local::<JThread<'_>>(subject)?),
        "hold" => stop_suspended(jvmti, env, subject),
        "loading" => in_handlers::in_class_load(jvmti),
        "retransform" => jvmti.retransform_classes(&[&env.cast_local::<JClass<'_>>(subject)?]),
        "list" => {
            let names = jvmti
                .class_loader_classes(env, Some(&subject))?
                .into_iter()
                .map(|class| jvmti.class_name(&class));
            show(
                "late is whole",
                names.collect::<Result<Vec<_>>>().map(|names| names.contains(&"Stops$Late".to_owned())),
            );
            Ok(())
        }
        "forced" => in_handlers::during_forced_return(jvmti),
        "hooks" => jvmti.subscribe(in_hooks::InHooks).map(Subscription::keep),
        "thrown" => in_handlers::after_throw(jvmti),
        "service" => in_handlers::without_jni(jvmti),
        "contention" => profile_contention(jvmti),
        "stop" => stop(jvmti, env, subject),
        "try" => try_to_stop(jvmti, env, &subject),
        "force" => force(jvmti, &env.cast_local::<JThread<'_>>(subject)?),
        "freeing" => in_handlers::after_freeing(jvmti),
        "capabilities" => {
            show("can suspend", jvmti.capabilities().map(|held| held.contains(Capabilities::SUSPEND)));
            Ok(())
        }
        "call" => jvmti.with_jni(|env| {
            env.call_method(&subject, jni_str!("run"), jni_sig!("()V"), &[])?;
            Ok(())
        }),
        "linger" => loop {
            std::thread::park();
        },
        "entered" => jvmti.subscribe_thread(&JThread::null(), throw_at_entry).map(Subscription::keep),
        "steps" => await_end_of_steps(jvmti),
        "interrupt" => interrupt_at_each_entry(jvmti, &env.cast_local::<JThread<'_>>(subject)?),
        "interrupted" => {
            drop(INTERRUPTS.lock()?.take());
            Ok(())
        }
        "nothing" => Ok(()),
        other => monitors::arm(jvmti, other),
    }
}

fn show(what: &str, result: Result<impl Debug>) {
    match result {
        Ok(value) => println!("{what}: {value:?}"),
        Err(error) => println!("{what}: {error}"),
    }
}

fn profile_contention(jvmti: &Jvmti) -> Result<()> {
    let name =
        |event: &MonitorContendedEntered| show("waited", event.jvmti().object_class_name(event.object()));
    jvmti.subscribe(name)?.keep();
    Ok(())
}

fn throw_at_entry(event: &MethodEntry) -> Result<()> {
    if event.jvmti().method_name(event.method())?.name() == "entered" {
        show("thrown", event.throw_new(jni_str!("java/lang/RuntimeException"), "the agent's"));
    }
    Ok(())
}

/// Another thread gives the capability back, once the last step is over.
fn await_end_of_steps(jvmti: &Jvmti) -> Result<()> {
    while jvmti.capabilities()?.contains(Capabilities::GENERATE_SINGLE_STEP_EVENTS) {
        std::thread::sleep(Duration::from_millis(1));
    }
    println!("no steps are left");
    Ok(())
}

fn stop<'l>(jvmti: &Jvmti, env: &mut Env<'l>, thread: JObject<'l>) -> Result<()> {
    jvmti.add_capabilities(Capabilities::SIGNAL_THREAD)?;
    let stop = env.new_object(jni_str!("java/lang/RuntimeException"), jni_sig!("()V"), &[])?;
    let (stop, thread) = (env.cast_local::<JThrowable<'_>>(stop)?, env.cast_local::<JThread<'_>>(thread)?);
    show(&format!("stop {}", jvmti.thread_name(&thread)?), jvmti.stop_thread(&thread, &stop));
    Ok(())
}

fn stop_suspended<'l>(jvmti: &Jvmti, env: &mut Env<'l>, thread: JObject<'l>) -> Result<()> {
    jvmti.add_capabilities(Capabilities::SUSPEND)?;
    let thread = env.cast_local::<JThread<'_>>(thread)?;
    let error = in_handlers::new_error(jvmti)?;
    jvmti.suspend_thread(&thread)?;
    show(&format!("held {}", jvmti.thread_name(&thread)?), jvmti.stop_thread(&thread, &error));
    jvmti.resume_thread(&thread)
}

/// As a sampler does that resumes a thread whoever has suspended it.
fn sample(jvmti: &Jvmti, thread: &JThread<'_>) -> Result<()> {
    jvmti.add_capabilities(Capabilities::SUSPEND)?;
    while jvmti.thread_state(thread)?.is_alive() {
        _ = jvmti.resume_thread(thread);
        std::thread::sleep(Duration::from_micros(20));
    }
    Ok(())
}

#[allow(unsafe_code, reason = "this is the test of the unchecked function")]
fn force(jvmti: &Jvmti, sleeper: &JThread<'_>) -> Result<()> {
    // SAFETY: the sleeper only parks.
    show("forced", unsafe { jvmti.stop_thread_unchecked(sleeper, &*in_handlers::new_error(jvmti)?) });
    Ok(())
}

/// Clears the `AtomicReference` if the thread in it has been sent a stop.
fn try_to_stop(jvmti: &Jvmti, env: &mut Env<'_>, unsent: &JObject<'_>) -> Result<()> {
    let thread = env.call_method(unsent, jni_str!("get"), jni_sig!(() -> JObject), &[])?.l()?;
    let stop = env.new_object(jni_str!("java/lang/RuntimeException"), jni_sig!("()V"), &[])?;
    let (stop, thread) = (env.cast_local::<JThrowable<'_>>(stop)?, env.cast_local::<JThread<'_>>(thread)?);
    if jvmti.stop_thread(&thread, &stop).is_ok() {
        env.call_method(unsent, jni_str!("set"), jni_sig!((JObject) -> void), &[(&JObject::null()).into()])?;
    }
    Ok(())
}

/// For a virtual thread the JVM calls `interrupt`, whose entry must not come back to the handler.
fn interrupt_at_each_entry(jvmti: &Jvmti, sleeper: &JThread<'_>) -> Result<()> {
    let sleeper = jvmti.global_ref(sleeper)?;
    let interrupt = move |event: &MethodEntry| event.jvmti().interrupt_thread(&sleeper);
    let subscription = jvmti.subscribe_thread(&JThread::null(), interrupt)?;
    *INTERRUPTS.lock()? = Some(subscription);
    Ok(())
}

#[derive(Listener)]
struct Stops;

impl Agent for Stops {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        if vm.options().flag("late") {
            return Ok(Self);
        }
        let jvmti = vm.jvmti();
        jvmti.add_capabilities(
            in_handlers::NEEDED
                | Capabilities::TAG_OBJECTS
                | Capabilities::RETRANSFORM_CLASSES
                | Capabilities::GENERATE_METHOD_ENTRY_EVENTS,
        )?;
        if jvmti.version().jdk() >= 21 {
            jvmti.add_capabilities(Capabilities::SUPPORT_VIRTUAL_THREADS)?;
        }
        Ok(Self)
    }
}

#[jvmti_event]
fn started(event: &VmInit) {
    println!("starting: {:?}", in_handlers::stop_self(event.jvmti()));
}

#[jvmti_event]
fn died(event: &VmDeath) -> Result<()> {
    in_handlers::stop_self_unchecked(event.jvmti())
}

export_agent!(steps::bind, Stops, started, died);
