//! Changes one class on two threads.
#![forbid(unsafe_code)]

#[path = "../steps.rs"]
mod steps;

use std::sync::{Barrier, OnceLock};
use std::thread;
use std::time::Duration;

use jvmti_agent::jni::Env;
use jvmti_agent::jni::objects::JByteArray;
use jvmti_agent::prelude::*;
use jvmti_agent::{GlobalRef, running};

const PROGRAM: &str = "Rivals";

fn show(what: &str, result: Result<()>) {
    println!("{what}: {}", result.map_or_else(|error| error.to_string(), |()| "ok".to_owned()));
}

fn run<'l>(env: &mut Env<'l>, _: JClass<'l>, step: JString<'l>, subject: JObject<'l>) -> Result<()> {
    let (jvmti, bytes) = (running::jvmti()?, env.cast_local::<JByteArray<'_>>(subject)?);
    let (bytes, class) = (env.convert_byte_array(bytes)?, env.find_class(jni_str!("Rivals$Woven"))?);
    let class = jvmti.global_ref(&class)?;
    let retransform = || jvmti.with_jni(|_| jvmti.retransform_classes(&[&class]));
    match step.try_to_string(env)?.as_str() {
        "once" => return retransform(),
        "twice" => return retransform_at_once(&jvmti, &retransform),
        _ => {}
    }
    // The JVM saves the bytes of a class that a hook changes.
    let _woven = jvmti.subscribe_methods(Methods::matching("Rivals$Woven.call")?, |_: &MethodEntered| {})?;
    let repeat = |change: &dyn Fn() -> Result<()>| (0..40).try_for_each(|_| jvmti.with_jni(|_| change()));
    thread::scope(|scope| {
        scope.spawn(|| show("redefined", repeat(&|| jvmti.redefine_classes(&[(&class, &bytes)]))));
        scope.spawn(|| show("retransformed", repeat(&|| jvmti.retransform_classes(&[&class]))));
    });
    Ok(())
}

/// Weaving has the JVM save the bytes. With no hook left, the next retransformation frees them.
fn retransform_at_once(jvmti: &Jvmti, retransform: &(dyn Fn() -> Result<()> + Sync)) -> Result<()> {
    let start = Barrier::new(3);
    let rival = || {
        start.wait();
        retransform()
    };
    let round = |_| {
        drop(jvmti.subscribe_methods(Methods::matching("Rivals$Woven.call")?, |_: &MethodExited| {})?);
        thread::scope(|scope| {
            [(); 3].map(|()| scope.spawn(rival)).into_iter().try_for_each(|it| it.join().unwrap())
        })
    };
    show("retransformed", (0..40).try_for_each(round));
    Ok(())
}

/// One thread is linking `Linked`, and another is loading `Cue`. Both retransform `Linked`.
struct Rivals(OnceLock<GlobalRef<JClass<'static>>>);

impl Agent for Rivals {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        vm.jvmti().add_capabilities(Capabilities::REDEFINE_CLASSES | Capabilities::RETRANSFORM_CLASSES)?;
        Ok(Self(OnceLock::new()))
    }
}

#[jvmti_listener]
impl Rivals {
    #[jvmti_event]
    fn loaded(&self, event: &ClassLoad) -> Result<()> {
        let jvmti = event.jvmti();
        let (what, pause) = match jvmti.class_name(event.class())?.as_str() {
            "Rivals$Linked" => return jvmti.global_ref(event.class()).map(|class| _ = self.0.set(class)),
            "Rivals$Verified" => ("linker", 300),
            "Rivals$Cue" => ("loader", 0),
            _ => return Ok(()),
        };
        jvmti.find_class(PROGRAM)?.call_static("meet", ())?;
        thread::sleep(Duration::from_millis(pause));
        show(what, jvmti.retransform_classes(&[self.0.get().context("it is loaded first")?]));
        Ok(())
    }
}

export_agent!(steps::bind, Rivals);
