//! Makes changes that are valid Java, but that HotSpot does not expect.
#![forbid(unsafe_code)]

#[path = "../steps.rs"]
mod steps;

use std::cell::Cell;

use jvmti_agent::jni::objects::JByteArray;
use jvmti_agent::jni::{Env, JValue};
use jvmti_agent::prelude::*;
use jvmti_agent::running;

const PROGRAM: &str = "Invariants";

fn show(what: &str, result: Result<()>) {
    println!("{what}: {}", result.map_or_else(|error| error.to_string(), |()| "ok".to_owned()));
}

fn run<'l>(env: &mut Env<'l>, _: JClass<'l>, step: JString<'l>, subject: JObject<'l>) -> Result<()> {
    let jvmti = &running::jvmti()?;
    match step.try_to_string(env)?.as_str() {
        "boxes" => boxes(jvmti)?,
        "attach" => attach(jvmti)?,
        "privileged" => privileged(jvmti)?,
        "undefined" => undefined(jvmti)?,
        "weave" => {
            jvmti.add_capabilities(Capabilities::REDEFINE_CLASSES | Capabilities::RETRANSFORM_CLASSES)?;
            jvmti.subscribe_methods(Methods::matching("Invariants$Woven")?, |_: &MethodEntered| {})?.keep();
        }
        "redefine" => {
            let bytes = env.cast_local::<JByteArray<'_>>(subject)?;
            let (bytes, class) =
                (env.convert_byte_array(bytes)?, env.find_class(jni_str!("Invariants$Woven"))?);
            show("redefine", jvmti.redefine_classes(&[(&class, &bytes)]));
        }
        other => show(other, jvmti.retransform_classes(&[&env.cast_local::<JClass<'_>>(subject)?])),
    }
    Ok(())
}

fn boxes(jvmti: &Jvmti) -> Result<()> {
    let change = |event: &MethodEntered| -> Result<()> {
        match event.arguments()?.next().map(|argument| argument.value()) {
            Some(JValue::Int(-1001)) => show("null box", event.return_early(None::<&str>)),
            Some(JValue::Int(-1002)) => {
                let other = event.jvmti().find_class("java.lang.Integer")?.call_static("valueOf", 7)?;
                show("other box", event.return_early(&other));
            }
            Some(JValue::Object(_)) => show("null for text", event.return_early(None::<&str>)),
            _ => {}
        }
        Ok(())
    };
    let methods = Methods::matching("java.lang.Integer.valueOf")?.with_arguments().with_changes();
    jvmti.subscribe_methods(methods, change)?.keep();
    Ok(())
}

fn privileged(jvmti: &Jvmti) -> Result<()> {
    fn context(jvmti: &Jvmti) -> Result<()> {
        jvmti.find_class("java.security.AccessController")?.call_static("getContext", ()).map(drop)
    }

    let methods =
        || Methods::matching("java.security.AccessController.*Privileged|java.lang.ref.Reference.reach*");
    jvmti.subscribe_methods(methods()?, |event: &MethodEntered| context(event.jvmti()))?.keep();
    jvmti.subscribe_methods(methods()?, |event: &MethodExited| context(event.jvmti()))?.keep();
    jvmti.subscribe_methods(methods()?, |event: &MethodUnwound| context(event.jvmti()))?.keep();
    jvmti.subscribe_methods(methods()?, |event: &LineReached| context(event.jvmti()))?.keep();
    Ok(())
}

fn undefined(jvmti: &Jvmti) -> Result<()> {
    fn try_out(jvmti: &Jvmti, when: &str, class: &JClass<'_>) -> Result<()> {
        if jvmti.class_name(class)? == "Invariants$Late" {
            show(when, jvmti.value(class)?.call("getName", ()).map(drop));
            if when != "loaded" {
                show(when, jvmti.value(class)?.static_field("count").map(drop));
                show(when, jvmti.retransform_classes(&[class]));
            }
        }
        Ok(())
    }

    let added = |event: &MethodEntered| {
        let Some(JValue::Object(class)) = event.arguments()?.next().map(|argument| argument.value()) else {
            return Ok(());
        };
        event.with_jni(|env| try_out(event.jvmti(), "added", &*env.as_cast::<JClass<'_>>(class)?))
    };
    jvmti.add_capabilities(Capabilities::RETRANSFORM_CLASSES)?;
    jvmti
        .subscribe_methods(Methods::matching("java.lang.ClassLoader.addClass")?.with_arguments(), added)?
        .keep();
    jvmti.subscribe(|event: &ClassLoad| try_out(event.jvmti(), "loaded", event.class()))?.keep();
    Ok(())
}

fn attach(jvmti: &Jvmti) -> Result<()> {
    thread_local!(static IS_ATTACHING: Cell<bool> = const { Cell::new(false) });

    let interfere = |event: &MethodEntered| {
        if IS_ATTACHING.take() {
            show("JNI", event.with_jni(|_| Ok(())));
            show("throw", event.throw_new(jni_str!("java/lang/IllegalStateException"), "no"));
        }
    };
    let methods = Methods::matching("java.lang.Thread.<init>")?.with_changes();
    let _subscription = jvmti.subscribe_methods(methods, interfere)?;
    let use_jni = |event: &MethodEntered| event.with_jni(|_| Ok(()));
    let _quiet = jvmti.subscribe_methods(Methods::matching("java.lang.Thread.<init>")?, use_jni)?;
    std::thread::scope(|scope| {
        scope.spawn(|| {
            IS_ATTACHING.set(true);
            show("attach", jvmti.with_jni(|_| Ok(())));
        });
    });
    Ok(())
}

export_agent!(steps::bind);
