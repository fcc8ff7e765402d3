//! Checks the functions for threads, frames and monitors at breakpoints in `threads/Threads`, and prints `ok METHOD`
//! for each that passes.
#![deny(unsafe_code)]

mod control;
mod frames;
mod queries;

use std::fmt::{Debug, Display};
use std::panic::{AssertUnwindSafe, catch_unwind};

use jni::Env;
use jni::signature::RuntimeFieldSignature;
use jni::strings::JNIString;
use jvmti_agent::ErrorCode;
use jvmti_agent::prelude::*;

struct Checks;

impl Agent for Checks {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        for capability in [
            Capabilities::SUSPEND,
            Capabilities::SIGNAL_THREAD,
            Capabilities::ACCESS_LOCAL_VARIABLES,
            Capabilities::FORCE_EARLY_RETURN,
            Capabilities::POP_FRAME,
            Capabilities::GET_MONITOR_INFO,
            Capabilities::GET_OWNED_MONITOR_INFO,
            Capabilities::GET_OWNED_MONITOR_STACK_DEPTH_INFO,
            Capabilities::GET_CURRENT_CONTENDED_MONITOR,
            Capabilities::GET_CURRENT_THREAD_CPU_TIME,
            Capabilities::GET_THREAD_CPU_TIME,
        ] {
            vm.jvmti().add_capabilities(capability)?;
        }
        if vm.jvmti().version().jdk() >= 21 {
            vm.jvmti().add_capabilities(Capabilities::SUPPORT_VIRTUAL_THREADS)?;
        }
        Ok(Self)
    }
}

#[jvmti_listener]
impl Checks {
    #[jvmti_event]
    fn prepared(&self, event: &ClassPrepare) -> Result<()> {
        let jvmti = event.jvmti();
        if jvmti.class_name(event.class())? == "Threads" {
            for method in jvmti.class_methods(event.class())? {
                let name = jvmti.method_name(method)?;
                if name.name().starts_with("at") {
                    // Before JDK 17 an object can be returned only at the return instruction.
                    jvmti.set_breakpoint(method, (name.name() == "atTwin").into())?;
                }
            }
        }
        Ok(())
    }

    #[jvmti_event]
    fn popped(&self, event: &FramePop) -> Result<()> {
        println!("popped {}", event.jvmti().method_name(event.method())?);
        Ok(())
    }

    #[jvmti_event]
    fn reached(&self, event: &Breakpoint) -> Result<()> {
        let (jvmti, name) = (event.jvmti(), event.jvmti().method_name(event.method())?);
        let with_jni = |check: fn(&Jvmti, &mut Env<'_>) -> Result<()>| {
            event.with_jni(|env| {
                env.ensure_local_capacity(256)?;
                check(jvmti, env)
            })
        };
        let force = |value| jvmti.force_early_return(event.thread(), value);
        let check = || match name.name() {
            "atThreads" => with_jni(queries::threads),
            "atMonitors" => with_jni(queries::monitors),
            "atStacks" => with_jni(queries::stacks),
            "atTimers" => with_jni(queries::timers),
            "atSuspension" => with_jni(control::suspension),
            "atSignals" => with_jni(control::signals),
            "atVirtual" => with_jni(control::virtual_threads),
            "atOnVirtual" => with_jni(control::on_virtual_thread),
            "atLocals" => with_jni(frames::locals),
            "atNoTable" => with_jni(frames::without_table),
            "atOtherThread" => with_jni(frames::other_thread),
            "atPaused" => with_jni(frames::paused),
            "atPause" => frames::pause(event),
            "atByte" => frames::return_byte(event),
            "atTwin" => frames::return_twin(event),
            "atBoolean" => force(JValue::Bool(true)),
            "atLong" => force(JValue::Long(1 << 40)),
            "atFloat" => force(JValue::Float(1.5)),
            "atDouble" => force(JValue::Double(2.5)),
            _ => force(JValue::Void),
        };
        match catch_unwind(AssertUnwindSafe(check)) {
            Ok(Ok(())) => println!("ok {}", name.name()),
            Ok(Err(error)) => fail(&name, &error),
            Err(panic) => fail(&name, &panic.downcast_ref::<String>().map_or("an assertion", String::as_str)),
        }
        Ok(())
    }
}

/// Ends the JVM, which would wait for ever for what the check was to do.
fn fail(check: &dyn Display, cause: &dyn Display) -> ! {
    eprintln!("{check} failed: {cause}");
    std::process::exit(1)
}

fn field<'l>(env: &mut Env<'l>, name: &str, descriptor: &str) -> Result<JObject<'l>> {
    let signature = RuntimeFieldSignature::from_str(descriptor)?;
    Ok(env.get_static_field(jni_str!("Threads"), JNIString::new(name), signature.field_signature())?.l()?)
}

fn object<'l>(env: &mut Env<'l>, name: &str) -> Result<JObject<'l>> {
    field(env, name, "Ljava/lang/Object;")
}

fn thread<'l>(env: &mut Env<'l>, name: &str) -> Result<JThread<'l>> {
    let thread = field(env, name, "Ljava/lang/Thread;")?;
    Ok(env.cast_local::<JThread<'_>>(thread)?)
}

#[track_caller]
fn refused<T: Debug>(result: Result<T>, code: ErrorCode, text: &str) {
    let error = result.unwrap_err();
    assert!(error.code() == Some(code) && error.to_string().contains(text), "{:?}: {error}", error.code());
}

export_agent!(Checks);
