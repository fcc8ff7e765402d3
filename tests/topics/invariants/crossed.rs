//! One of two agents for the program `Crossed`. Each makes a change in an event that the other's change has caused.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use jvmti_agent::prelude::*;

fn call(jvmti: &Jvmti, method: &str) -> Result<()> {
    jvmti.find_class("Crossed")?.call_static(method, ()).map(drop)
}

fn retransform(jvmti: &Jvmti, class: &str) -> Result<()> {
    let is_it = |found: &JClass<'_>| jvmti.class_name(found).is_ok_and(|name| name == class);
    jvmti.with_jni(|env| {
        jvmti.retransform_classes(&[&jvmti.loaded_classes(env)?.into_iter().find(is_it).context(class)?])
    })
}

fn weave_late(jvmti: &Jvmti) -> Result<()> {
    call(jvmti, "meet")?;
    let is_done = AtomicBool::new(false);
    let finish = move |event: &MethodEntered| match is_done.swap(true, SeqCst) {
        true => Ok(()),
        false => call(event.jvmti(), "finish"),
    };
    jvmti.subscribe_methods(Methods::matching("Crossed$Late.call")?, finish).map(Subscription::keep)
}

/// `how` names the inner change, and where it is made.
pub(crate) fn cross(jvmti: &Jvmti, how: &str, is_left: bool) -> Result<()> {
    let (own, other) =
        if is_left { ("Crossed$Left", "Crossed$Right") } else { ("Crossed$Right", "Crossed$Left") };
    let (weaves, is_in_loader) = (how != "retransform", how == "loader");
    jvmti.add_capabilities(Capabilities::RETRANSFORM_CLASSES)?;
    let outer = move |event: &ThreadStart| match event.jvmti() {
        jvmti if !jvmti.thread_name(event.thread()).is_ok_and(|name| name == own) => Ok(()),
        jvmti if weaves => {
            jvmti.subscribe_methods(Methods::matching(own)?, |_: &MethodEntered| {}).map(Subscription::keep)
        }
        jvmti => retransform(jvmti, own),
    };
    jvmti.subscribe(outer)?.keep();
    let prepared = move |event: &ClassPrepare| match event.jvmti() {
        jvmti if is_in_loader || jvmti.class_name(event.class())? != other => Ok(()),
        jvmti if weaves => weave_late(jvmti),
        jvmti => {
            call(jvmti, "meet").and_then(|()| retransform(jvmti, own)).and_then(|()| call(jvmti, "finish"))
        }
    };
    jvmti.subscribe(prepared)?.keep();
    let loading = move |event: &MethodEntered| {
        let name = event.jvmti().describe_value(event.arguments()?.next().context("a name")?.value())?;
        let is_cue = is_in_loader && name == format!("\"{other}Child\"");
        if is_cue { weave_late(event.jvmti()) } else { Ok(()) }
    };
    let methods = Methods::matching("java.lang.ClassLoader.loadClass(String)")?.with_arguments();
    jvmti.subscribe_methods(methods, loading).map(Subscription::keep)
}
