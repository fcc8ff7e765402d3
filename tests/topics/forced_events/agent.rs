//! Has the JVM send its compiled methods again, and collect garbage.
#![forbid(unsafe_code)]

#[path = "../steps.rs"]
mod steps;

use std::cell::Cell;
use std::fmt::Debug;

use jvmti_agent::jni::Env;
use jvmti_agent::prelude::*;
use jvmti_agent::running;
use jvmti_agent::{EventId, RawMonitor, Version};

const PROGRAM: &str = "Forced";

thread_local! {
    static HAS_SEEN_HOT: Cell<bool> = const { Cell::new(false) };
}

type Collected = RawMonitor<(Version, i64)>;

fn show(what: &str, result: Result<impl Debug>) {
    match result {
        Ok(value) => println!("{what}: {value:?}"),
        Err(error) => println!("{what}: {error}"),
    }
}

fn run<'l>(_: &mut Env<'l>, _: JClass<'l>, _: JString<'l>, _: JObject<'l>) -> Result<()> {
    let jvmti = &running::jvmti()?;
    jvmti.enable_event(EventId::COMPILED_METHOD_LOAD, None)?;
    jvmti.generate_events(EventId::COMPILED_METHOD_LOAD)?;
    jvmti.disable_event(EventId::COMPILED_METHOD_LOAD, None)?;
    show("replayed", Ok(HAS_SEEN_HOT.get()));
    jvmti.enable_event(EventId::GARBAGE_COLLECTION_FINISH, None)?;
    let before = jvmti.time()?;
    jvmti.force_garbage_collection()?;
    jvmti.disable_event(EventId::GARBAGE_COLLECTION_FINISH, None)?;
    let (version, time) = *jvmti.local_storage::<Collected>()?.lock()?;
    show("restricted", Ok((version == jvmti.version(), time <= jvmti.time()? && time >= before)));
    Ok(())
}

#[jvmti_event(manual)]
fn compiled(event: &CompiledMethodLoad) -> Result<()> {
    if event.jvmti().method_name(event.method())?.name() == "hot" {
        HAS_SEEN_HOT.set(true);
    }
    Ok(())
}

#[jvmti_event(manual)]
fn collected(event: &GarbageCollectionFinish) -> Result<()> {
    let jvmti = event.jvmti();
    if jvmti.local_storage::<Collected>().is_ok() {
        return Ok(());
    }
    jvmti.set_local_storage(jvmti.raw_monitor("collected", (jvmti.version(), jvmti.time()?))?)
}

export_agent!(steps::bind, compiled, collected);
