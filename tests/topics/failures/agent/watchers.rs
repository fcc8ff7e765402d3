//! Listeners of one method, and a native method, that fail or are many.

use jvmti_agent::instrumentation::{Call, Happening, HotSpot, Observer, instrumentation};
use jvmti_agent::jni::Env;
use jvmti_agent::prelude::*;
use jvmti_agent::{EventId, EventMask, running};

#[jvmti_event]
pub(crate) fn bind(event: &ClassPrepare) -> Result<()> {
    if event.jvmti().class_name(event.class())? != "Watched" {
        return Ok(());
    }
    let natives = [
        native_method! { static fn run(step: JString, subject: JObject) },
        native_method! { static fn unprintable() -> jlong },
    ];
    event.jvmti().register_natives(event.class(), &natives)
}

fn run<'l>(env: &mut Env<'l>, _: JClass<'l>, step: JString<'l>, _: JObject<'l>) -> Result<()> {
    let jvmti = &running::jvmti()?;
    if step.try_to_string(env)? == "crowd" { crowd(jvmti) } else { observe(jvmti) }
}

struct Panicking;

impl Observer<HotSpot> for Panicking {
    fn observe(&self, _: &Call<'_>, _: &Happening<'_>) {
        panic!("lost");
    }
}

fn observe(jvmti: &Jvmti) -> Result<()> {
    instrumentation(jvmti)?.add_listener(Panicking, EventMask::of(EventId::METHOD_ENTERED))?;
    let methods = Methods::matching("Watched.watched")?;
    jvmti.subscribe_methods(methods, |_: &MethodEntered| println!("heard"))?.keep();
    Ok(())
}

/// Each of many handlers for one method says its number.
fn crowd(jvmti: &Jvmti) -> Result<()> {
    for number in 0..100 {
        let say = move |_: &MethodEntered| println!("handler {number}");
        jvmti.subscribe_methods(Methods::matching("Watched.watched")?, say)?.keep();
    }
    Ok(())
}

/// An error that panics when it is shown, and whose panic panics when it is dropped.
struct Unprintable;

struct Undroppable;

impl std::fmt::Display for Unprintable {
    fn fmt(&self, _: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::panic::panic_any(Undroppable)
    }
}

impl From<jni::errors::Error> for Unprintable {
    fn from(_: jni::errors::Error) -> Self {
        Self
    }
}

impl Drop for Undroppable {
    fn drop(&mut self) {
        panic!("dropped")
    }
}

fn unprintable<'l>(_: &mut Env<'l>, _: JClass<'l>) -> Result<i64, Unprintable> {
    Err(Unprintable)
}
