//! Changes to frames that HotSpot does not survive, beside their harmless neighbours.
#![deny(unsafe_code)]

mod moments;
mod places;
#[path = "../../steps.rs"]
mod steps;

use std::fmt::Debug;

use jvmti_agent::jni::Env;
use jvmti_agent::prelude::*;
use jvmti_agent::running;

const PROGRAM: &str = "Places";

fn run<'l>(env: &mut Env<'l>, _: JClass<'l>, step: JString<'l>, subject: JObject<'l>) -> Result<()> {
    let jvmti = &running::jvmti()?;
    match step.try_to_string(env)?.as_str() {
        "frames" => places::arm(jvmti, env),
        "describe" => places::describe(env, &subject),
        "exits" => places::throw_at_exit(jvmti, env),
        "unfinished variable" => {
            show("unfinished", jvmti.set_local(&JThread::null(), 1, 0, JValue::Object(&subject)));
            Ok(())
        }
        "unfinished result" => return_from_given(jvmti, env, jvmti.value(&subject)?),
        other => Err(Error::msg(format!("there is no step {other}"))),
    }
}

fn return_from_given(jvmti: &Jvmti, env: &mut Env<'_>, result: JavaValue) -> Result<()> {
    let give = move |event: &Breakpoint| {
        show("unfinished", event.jvmti().force_early_return(event.thread(), result.as_jvalue()));
    };
    jvmti.subscribe(give)?.keep();
    for method in jvmti.class_methods(&env.find_class(jni_str!("Unfinished"))?)? {
        if jvmti.method_name(method)?.name() == "given" {
            jvmti.set_breakpoint(method, 2)?;
        }
    }
    Ok(())
}

fn show(what: &str, result: Result<impl Debug>) {
    match result {
        Ok(value) => println!("{what}: {value:?}"),
        Err(error) => println!("{what}: {error}"),
    }
}

#[derive(Listener)]
struct Frames(Option<moments::Moments>);

impl Agent for Frames {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        if vm.options().flag("moments") {
            return Ok(Self(Some(Agent::load(vm)?)));
        }
        vm.jvmti().subscribe(places::patch)?.keep();
        vm.jvmti().add_capabilities(places::NEEDED | Capabilities::SIGNAL_THREAD)?;
        Ok(Self(None))
    }
}

export_agent!(steps::bind, Frames);
