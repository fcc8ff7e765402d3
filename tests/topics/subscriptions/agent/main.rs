//! Subscribes and unsubscribes as the program says, through the native methods of its class `Agent`.
#![forbid(unsafe_code)]

mod basics;
mod books;
mod company;
mod races;

use std::alloc::System;
use std::sync::atomic::Ordering::SeqCst;

use jvmti_agent::jni::Env;
use jvmti_agent::prelude::*;
use jvmti_agent::running;
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

#[derive(Listener)]
struct Cases(Option<basics::Statics>);

impl Agent for Cases {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        let jvmti = vm.jvmti();
        if vm.options().as_str() == "late" {
            println!("late: {:?}", jvmti.subscribe(|_: &MethodEntry| {}).map_err(|error| error.to_string()));
            jvmti.subscribe(basics::Latecomer("attached"))?.keep();
            return Ok(Self(None));
        }
        jvmti.add_capabilities(
            Capabilities::TAG_OBJECTS
                | Capabilities::GENERATE_EXCEPTION_EVENTS
                | Capabilities::GENERATE_METHOD_ENTRY_EVENTS,
        )?;
        if vm.options().as_str() == "company" {
            company::load(jvmti)?;
        }
        let is_basics = vm.options().as_str() == "basics";
        if is_basics {
            basics::load(jvmti)?;
        }
        Ok(Self(is_basics.then_some(basics::Statics)))
    }
}

#[jvmti_event]
fn prepared(event: &ClassPrepare) -> Result<()> {
    if event.jvmti().class_name(event.class())? != "Agent" {
        return Ok(());
    }
    let natives = [
        native_method! { static fn run(command: JString, target: JObject) },
        native_method! { static fn count(what: JString) -> jlong },
    ];
    event.jvmti().register_natives(event.class(), &natives)
}

export_agent!(Cases, prepared);

fn run<'l>(env: &mut Env<'l>, _: JClass<'l>, command: JString<'l>, target: JObject<'l>) -> Result<()> {
    let (jvmti, command) = (running::jvmti()?, command.to_string());
    let (verb, name) = command.split_once(' ').unwrap_or((&command, ""));
    match verb {
        "show" => println!("{name}: {}", books::take_notes().join(", ")),
        "drop" => books::end(name),
        "tag" => jvmti.set_tag(&target, 1)?,
        "own" => races::own(&jvmti, name, &target)?,
        _ => {
            let thread = env.cast_local::<JThread<'_>>(target)?;
            let thread = (!thread.is_null()).then_some(&thread);
            match verb {
                "race" => races::run(&jvmti, name, thread)?,
                _ => basics::run(&jvmti, verb, name, thread)?,
            }
        }
    }
    Ok(())
}

fn count<'l>(_: &mut Env<'l>, _: JClass<'l>, what: JString<'l>) -> Result<i64> {
    Ok(match what.to_string().as_str() {
        "bytes" => ALLOCATOR.stats().bytes_allocated as i64 - ALLOCATOR.stats().bytes_deallocated as i64,
        "listeners" => books::LISTENERS.load(SeqCst),
        "strays" => books::STRAYS.load(SeqCst),
        "notes" => books::notes() as i64,
        "steady" => races::STEADY.load(SeqCst),
        "passing" => races::PASSING.load(SeqCst),
        "freed" => races::FREED.load(SeqCst),
        other => return Err(Error::msg(format!("unknown count `{other}`"))),
    })
}

/// Subscribes for `thread`, or for all.
fn subscribe<Kind>(
    jvmti: &Jvmti,
    thread: Option<&JThread<'_>>,
    listener: impl jvmti_agent::IntoListener<Kind>,
) -> Result<Subscription> {
    match thread {
        Some(thread) => jvmti.subscribe_thread(thread, listener),
        None => jvmti.subscribe(listener),
    }
}

fn is_ping(event: &Exception) -> bool {
    event.jvmti().object_class_name(event.exception()).is_ok_and(|name| name == "Agent$Ping")
}
