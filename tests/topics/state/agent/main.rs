//! References, raw monitors, local storage, agent threads and native methods. `State.run` picks a case.
#![forbid(unsafe_code)]

mod collections;
mod monitors;
mod natives;
mod references;
mod threads;

use std::fmt::Debug;

use jvmti_agent::jni::Env;
use jvmti_agent::prelude::*;
use jvmti_agent::running;

use crate::collections::Collections;
use crate::natives::Natives;

fn show(what: &str, result: Result<impl Debug>) {
    match result {
        Ok(value) => println!("{what}: {value:?}"),
        Err(error) => println!("{what}: {:?} {error}", error.code()),
    }
}

fn collect(jvmti: &Jvmti) -> Result<()> {
    jvmti.with_jni(|env| {
        env.call_static_method(jni_str!("java/lang/System"), jni_str!("gc"), jni_sig!("()V"), &[])?;
        Ok(())
    })
}

/// Runs `f` on a thread that the JVM does not know.
fn unattached<T: Send>(f: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| scope.spawn(f).join().unwrap())
}

fn run<'l>(env: &mut Env<'l>, class: JClass<'l>, name: JString<'l>) -> Result<()> {
    let jvmti = &running::jvmti()?;
    match name.try_to_string(env)?.as_str() {
        "collections" => running::listener::<Collections>()?.finish(jvmti),
        "references" => references::lifetimes(jvmti),
        "lookups" => references::lookups(jvmti, &class),
        "monitors" => monitors::live(jvmti),
        "storage" => storage(jvmti),
        "threads" => threads::outcomes(jvmti),
        "panic" => panic!("on purpose"),
        "exception" => Ok(env.throw_new(jni_str!("java/lang/IllegalStateException"), jni_str!("mine"))?),
        other => Err(Error::msg(format_args!("no case `{other}`"))),
    }
}

fn storage(jvmti: &Jvmti) -> Result<()> {
    show("absent", jvmti.local_storage::<u8>());
    jvmti.set_local_storage(7u8)?;
    show("repeated", jvmti.set_local_storage(8u8));
    show("stored", Ok((jvmti.local_storage::<u8>()?, jvmti.local_storage::<&str>()?)));
    show("storage unattached", unattached(|| jvmti.local_storage::<u8>()));
    Ok(())
}

#[derive(Listener)]
struct State {
    natives: Natives,
    collections: Collections,
}

impl Agent for State {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        let jvmti = vm.jvmti();
        show("empty storage", jvmti.local_storage::<&str>());
        jvmti.set_local_storage("from load")?;
        show("thread at load", jvmti.spawn_thread("early", |_| Ok(())));
        show("reference at load", jvmti.global_ref(&JObject::null()));
        monitors::at_load(jvmti)?;
        Ok(Self { natives: Natives, collections: Collections::new(jvmti)? })
    }
}

export_agent!(State);
