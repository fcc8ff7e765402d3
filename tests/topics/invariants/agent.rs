//! Makes changes that are valid Java, but that HotSpot does not expect.
#![forbid(unsafe_code)]

mod crossed;
mod monitors;
mod shared;
#[path = "../steps.rs"]
mod steps;

use std::cell::Cell;

use jvmti_agent::jni::objects::JByteArray;
use jvmti_agent::jni::{Env, JValue};
use jvmti_agent::prelude::*;
use jvmti_agent::{EventId, running};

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
        "watch" => watch(jvmti, env)?,
        "read" => {
            jvmti.add_capabilities(Capabilities::GENERATE_FIELD_ACCESS_EVENTS)?;
            println!("field: {}", jvmti.value(&subject)?.field("i")?);
        }
        "follow" => shared::follow_attached(jvmti),
        "fetch" => shared::fetch_held(jvmti)?,
        "take" => jvmti.subscribe(take {})?.keep(),
        "modules" => shared::read_at_module_loads(jvmti)?,
        "monitors" => monitors::keep_asking(jvmti, &subject)?,
        "break" => {
            let method = jvmti.class_methods(&env.cast_local::<JClass<'_>>(subject)?)?[0];
            show("break", jvmti.set_breakpoint(method, 0).and_then(|()| jvmti.clear_breakpoint(method, 0)));
        }
        "while loading" => {
            let holder = jvmti.global_ref(&env.cast_local::<JClass<'_>>(subject)?)?;
            let hook = move |event: &ClassFileLoadHook| {
                if event.name() == Some(jni_str!("Invariants$Held")) {
                    show("while loading", event.jvmti().retransform_classes(&[&holder]));
                }
            };
            jvmti.add_capabilities(Capabilities::RETRANSFORM_CLASSES)?;
            jvmti.subscribe(hook)?.keep();
        }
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

fn watch(jvmti: &Jvmti, env: &mut Env<'_>) -> Result<()> {
    for name in [jni_str!("Invariants$Watched"), jni_str!("java/lang/Throwable")] {
        let class = env.find_class(name)?;
        for field in jvmti.class_fields(&class)? {
            jvmti.set_field_access_watch(&class, field).unwrap_or_else(|error| println!("no watch: {error}"));
        }
    }
    Ok(())
}

/// Those for `Thrice` leave an equal of the woven code behind, and end with the code that they began with.
fn retransform_on_cue(event: &ClassPrepare) -> Result<()> {
    let jvmti = event.jvmti();
    let again =
        || jvmti.with_jni(|env| jvmti.retransform_classes(&[&env.find_class(jni_str!("Invariants$Woven"))?]));
    match jvmti.class_name(event.class())?.as_str() {
        "Invariants$Unlinked" => jvmti.retransform_classes(&[event.class()]).map(|()| println!("inner: ok")),
        "Invariants$Twice" => again().and_then(|()| again()),
        "Invariants$Thrice" => {
            let _woven =
                jvmti.subscribe_methods(Methods::matching("Invariants$Woven")?, |_: &MethodEntered| {})?;
            again()
        }
        _ => Ok(()),
    }
}

fn throw_at_exit(event: &MethodExit) -> Result<()> {
    let method = event.jvmti().method_name(event.method())?;
    if method.class() == "Invariants$Watched" && method.name().ends_with("Block") {
        show(method.name(), event.throw_new(jni_str!("java/lang/IllegalStateException"), "no"));
    }
    Ok(())
}

/// Leaves its watches and their event behind.
fn watch_and_give_back(event: &ClassPrepare) -> Result<()> {
    let jvmti = event.jvmti();
    if jvmti.class_name(event.class())? == "Invariants$Twice" {
        jvmti.subscribe(|_: &FieldAccess| println!("heard a read"))?.keep();
        event.with_jni(|env| {
            let class = env.find_class(jni_str!("Invariants$Watched"))?;
            jvmti
                .class_fields(&class)?
                .into_iter()
                .try_for_each(|field| jvmti.set_field_access_watch(&class, field))
        })?;
        jvmti.relinquish_capabilities(Capabilities::GENERATE_FIELD_ACCESS_EVENTS)?;
    }
    Ok(())
}

#[jvmti_event(methods = "Invariants.take")]
fn take(_: &MethodEntered, text: Option<String>) {
    println!("took {text:?}");
}

/// The parts of two agents in one JVM, such as `forces` beside `reads`, and `breaks` beside `retransforms`.
struct Roles;

impl Agent for Roles {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        if vm.options().flag("forces") {
            vm.jvmti().add_capabilities(Capabilities::FORCE_EARLY_RETURN)?;
        } else {
            vm.skip(EventId::FIELD_ACCESS);
        }
        if !vm.options().flag("reads") {
            vm.skip(EventId::METHOD_ENTRY);
        } else {
            vm.jvmti().add_capabilities(Capabilities::ACCESS_LOCAL_VARIABLES)?;
        }
        if vm.options().flag("breaks") {
            vm.jvmti().add_capabilities(
                Capabilities::GENERATE_BREAKPOINT_EVENTS | Capabilities::RETRANSFORM_CLASSES,
            )?;
        }
        if vm.options().flag("retransforms") {
            vm.jvmti().add_capabilities(Capabilities::RETRANSFORM_CLASSES)?;
            vm.jvmti().subscribe(retransform_on_cue)?.keep();
        }
        let is_left = vm.options().flag("left");
        if let Some(how) = vm.options().get("crosses") {
            crossed::cross(vm.jvmti(), how, is_left)?;
        }
        if let Some(what) = vm.options().get("cue") {
            shared::on_cue(vm.jvmti(), what)?;
        }
        if vm.options().flag("gives_back") {
            vm.jvmti().add_capabilities(Capabilities::GENERATE_FIELD_ACCESS_EVENTS)?;
            vm.jvmti().relinquish_capabilities(Capabilities::GENERATE_FIELD_ACCESS_EVENTS)?;
            vm.jvmti().subscribe(watch_and_give_back)?.keep();
        }
        if vm.options().flag("throws") {
            vm.jvmti().subscribe(throw_at_exit)?.keep();
        }
        if vm.options().flag("keeps_asking") {
            vm.jvmti().subscribe(monitors::ask_from_start)?.keep();
        }
        if vm.options().flag("holds_main") {
            vm.jvmti().subscribe(monitors::hold_main)?.keep();
        }
        if vm.options().flag("asks") {
            vm.jvmti().add_capabilities(Capabilities::GET_MONITOR_INFO)?;
            vm.jvmti()
                .subscribe_methods(
                    Methods::matching("java.lang.Thread.<init>")?,
                    monitors::ask_during_attach,
                )?
                .keep();
        }
        Ok(Self)
    }
}

#[jvmti_listener]
impl Roles {
    #[jvmti_event]
    fn forces(&self, event: &FieldAccess) -> Result<()> {
        let (jvmti, method) = (event.jvmti(), event.jvmti().method_name(event.method())?);
        if method.class() == "Invariants$Watched" {
            let field = jvmti.field_name(event.field_class(), event.field())?;
            show(&format!("force at {field}"), jvmti.force_early_return(event.thread(), JValue::Int(40)));
        }
        Ok(())
    }

    #[jvmti_event]
    fn reads(&self, event: &MethodEntry) -> Result<()> {
        let jvmti = event.jvmti();
        if jvmti.method_name(event.method())?.to_string() != "Invariants$Watched.entered" {
            return Ok(());
        }
        let this = event.with_jni(|env| jvmti.value(&jvmti.local(env, event.thread(), 0, 0)?))?;
        for name in ["label", "total", "z", "b", "c", "s", "i", "j", "f", "d", "text"] {
            println!("field: {}", this.field(name)?);
        }
        // Its message is read from the exception.
        show("fail", this.call("fail", ()).map(drop));
        println!("class: {}", this.call("getClass", ())?.call("getName", ())?);
        Ok(())
    }
}

export_agent!(steps::bind, Roles);
