//! Uses the breakpoints and the method ids of classes that are then redefined or unloaded.
#![forbid(unsafe_code)]

#[path = "../steps.rs"]
mod steps;

use std::collections::VecDeque;
use std::sync::Mutex;
use std::thread::sleep;
use std::time::Duration;

use jvmti_agent::jni::Env;
use jvmti_agent::jni::objects::{JByteArray, JObjectArray};
use jvmti_agent::prelude::*;
use jvmti_agent::{ErrorCode, MethodId, Subscription, running};

const PROGRAM: &str = "Unloading";

/// The newest is last.
static IDS: Mutex<VecDeque<MethodId>> = Mutex::new(VecDeque::new());

fn run<'l>(env: &mut Env<'l>, _: JClass<'l>, step: JString<'l>, subject: JObject<'l>) -> Result<()> {
    let (jvmti, step) = (&running::jvmti()?, step.try_to_string(env)?);
    match step.as_str() {
        "redefine" => {
            let pair = env.cast_local::<JObjectArray<'_>>(subject)?;
            let (class, bytes) = (pair.get_element(env, 0)?, pair.get_element(env, 1)?);
            let bytes = env.convert_byte_array(env.cast_local::<JByteArray<'_>>(bytes)?)?;
            jvmti.redefine_classes(&[(&env.cast_local::<JClass<'_>>(class)?, &bytes)])
        }
        "assign" => {
            let frames = jvmti.stack_trace(&JThread::null(), 9)?;
            let depth = frames.frames().iter().position(|frame| frame.method().name() == "accept");
            let assigned =
                jvmti.set_local(&JThread::null(), depth.context("no frame")?, 1, JValue::Object(&subject));
            println!("assigned: {}", assigned.map_or_else(|error| error.to_string(), |()| "ok".into()));
            Ok(())
        }
        "dump" => dump(jvmti, env),
        "dump when exhausted" => {
            let on_exhausted = |event: &ResourceExhausted| event.with_jni(|env| dump(event.jvmti(), env));
            jvmti.subscribe(on_exhausted).map(Subscription::keep)
        }
        "exit" => std::process::exit(0),
        "look up" => look_up(jvmti),
        _ => on_class(jvmti, &step, &env.cast_local::<JClass<'_>>(subject)?),
    }
}

fn dump(jvmti: &Jvmti, env: &mut Env<'_>) -> Result<()> {
    for thread in jvmti.all_threads(env)? {
        println!("{}", jvmti.stack_trace(&thread, 9)?);
    }
    Ok(())
}

fn on_class(jvmti: &Jvmti, step: &str, class: &JClass<'_>) -> Result<()> {
    let methods = jvmti.class_methods(class)?;
    if step == "keep" {
        let mut ids = IDS.lock()?;
        ids.push_back(methods[0]);
        let excess = ids.len().saturating_sub(2000);
        ids.drain(..excess);
        return Ok(());
    }
    let is_long = |method: &&MethodId| jvmti.bytecodes(**method).is_ok_and(|code| code.len() > 20);
    let method = *methods.iter().find(is_long).context("no method is long")?;
    let last = *jvmti.method_location(method)?.context("it has no code")?.end();
    match step {
        "set" => jvmti.set_breakpoint(method, last),
        "clear" => jvmti.clear_breakpoint(method, last),
        _ => {
            let hook =
                jvmti.subscribe_methods(Methods::matching("Version1.accept")?, |_: &MethodEntered| {})?;
            println!("left alone: {}", hook.left_alone().len());
            Ok(())
        }
    }
}

/// Asks each id once, late, and goes on using the latest classes. It ends once enough of both outcomes were seen.
fn look_up(jvmti: &Jvmti) -> Result<()> {
    let (mut held, mut found, mut gone) = (VecDeque::new(), 0, 0);
    while found < 200 || gone < 200 {
        sleep(Duration::from_millis(1));
        let mut ids = IDS.lock()?;
        let index = (found + gone) * 997 % ids.len().max(1);
        let Some(method) = ids.remove(index) else { continue };
        drop(ids);
        match jvmti.with_jni(|env| jvmti.global_ref(&jvmti.method_declaring_class(env, method)?)) {
            Err(error) if error.code() == Some(ErrorCode::INVALID_METHODID) => gone += 1,
            class => {
                held.push_front((class?, method));
                found += 1;
            }
        }
        held.truncate(40);
        for (class, method) in &held {
            assert!(jvmti.class_methods(class)?.contains(method));
        }
    }
    println!("looked up");
    Ok(())
}

#[derive(Listener)]
struct Unloading;

impl Agent for Unloading {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        let wanted = Capabilities::GENERATE_BREAKPOINT_EVENTS
            | Capabilities::ACCESS_LOCAL_VARIABLES
            | Capabilities::REDEFINE_CLASSES
            | Capabilities::RETRANSFORM_CLASSES;
        vm.jvmti().add_capabilities(wanted).map(|()| Self)
    }
}

export_agent!(steps::bind, Unloading);
