//! Uses that HotSpot does not survive, beside their harmless neighbours. `Guards.run` picks a step.
#![forbid(unsafe_code)]

mod frames;
mod heap;
mod threads;

use std::fmt::Debug;

use jvmti_agent::jni::Env;
use jvmti_agent::prelude::*;
use jvmti_agent::{NativeMethod, running};

const RUN: NativeMethod = native_method! { static fn run(step: JString, subject: JObject) };

fn run<'l>(env: &mut Env<'l>, _: JClass<'l>, step: JString<'l>, subject: JObject<'l>) -> Result<()> {
    let jvmti = &running::jvmti()?;
    match step.try_to_string(env)?.as_str() {
        "frames" => frames::arm(jvmti, env),
        "describe" => frames::describe(env, &subject),
        "exits" => frames::throw_at_exit(jvmti, env),
        "crowd" => crowd(jvmti),
        "mirrors" => heap::mirrors(jvmti, env),
        "fillers" => heap::fillers(jvmti, env),
        "pools" => heap::pools(jvmti, env),
        "contention" => threads::profile_contention(jvmti),
        "stop" => threads::stop(jvmti, env, subject),
        "states" => threads::states(jvmti, env),
        "newborn" => threads::newborn(jvmti),
        "unmount" => threads::unmount(jvmti),
        other => Err(Error::msg(format!("there is no step {other}"))),
    }
}

/// Each of many handlers for one method says its number.
fn crowd(jvmti: &Jvmti) -> Result<()> {
    for number in 0..100 {
        let say = move |_: &MethodEntered| println!("handler {number}");
        jvmti.subscribe_methods(Methods::matching("Guards.work")?, say)?.keep();
    }
    Ok(())
}

fn show(what: &str, result: Result<impl Debug>) {
    match result {
        Ok(value) => println!("{what}: {value:?}"),
        Err(error) => println!("{what}: {error}"),
    }
}

struct Guards;

impl Agent for Guards {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        let jvmti = vm.jvmti();
        // Anything more would switch the archived heap off.
        let mut needed = Capabilities::TAG_OBJECTS | Capabilities::SIGNAL_THREAD;
        if vm.options().flag("frames") {
            needed |= frames::NEEDED;
            jvmti.subscribe(frames::patch)?.keep();
        }
        jvmti.add_capabilities(needed)?;
        Ok(Self)
    }
}

#[jvmti_listener]
impl Guards {
    #[jvmti_event]
    fn prepared(&self, event: &ClassPrepare) -> Result<()> {
        if event.jvmti().class_name(event.class())? != "Guards" {
            return Ok(());
        }
        event.jvmti().register_natives(event.class(), &[RUN])
    }
}

export_agent!(Guards);
