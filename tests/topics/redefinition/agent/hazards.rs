//! The steps of `Harmed`, each of which prints its outcome.

use std::sync::Mutex;

use jvmti_agent::NativeMethod;
use jvmti_agent::prelude::*;

static SUBSCRIPTIONS: Mutex<Vec<Subscription>> = Mutex::new(Vec::new());

const NATIVES: [NativeMethod; 4] = [
    native_method! { fn my_hash_code() -> jint, name = "my_hashCode", fn = seven },
    native_method! { fn myhash_code() -> jint, name = "myhashCode", fn = seven },
    native_method! { static fn my_own() -> jint, name = "my_own", fn = static_seven },
    native_method! { static fn b_wrapped() -> jint, name = "b_wrapped", fn = static_seven },
];

fn seven<'l>(_: &mut jni::Env<'l>, _: JObject<'l>) -> Result<i32> {
    Ok(7)
}

fn static_seven<'l>(_: &mut jni::Env<'l>, _: JClass<'l>) -> Result<i32> {
    Ok(7)
}

pub(crate) fn take(jvmti: &Jvmti, step: &str, class: &JClass<'_>) -> Result<()> {
    jvmti.add_capabilities(Capabilities::REDEFINE_CLASSES | Capabilities::SET_NATIVE_METHOD_PREFIX)?;
    let keep = |subscription| SUBSCRIPTIONS.lock().unwrap().push(subscription);
    let result = match step.split_once(' ').unwrap_or((step, "")) {
        ("redefine", file) => jvmti.redefine_classes(&[(class, &read(file)?)]),
        ("retransform", _) => jvmti.retransform_classes(&[class]),
        ("answer", file) => answer(jvmti, file.to_owned()).map(keep),
        ("weave", _) => jvmti.subscribe_methods(Methods::matching("T.go")?, |_: &MethodExited| {}).map(keep),
        ("unsubscribe", _) => SUBSCRIPTIONS.lock()?.pop().map(drop).context("there is no subscription"),
        ("prefix", prefix) => jvmti.set_native_method_prefix(Some(prefix)),
        ("prefixes", prefixes) => jvmti.set_native_method_prefixes(&Vec::from_iter(prefixes.split(' '))),
        ("bind", name) => {
            let native = NATIVES.iter().find(|native| format!("{native:?}").contains(name));
            jvmti.register_natives(class, &[*native.context("there is no such method")?])
        }
        _ => return Err(Error::msg(format!("there is no step {step}"))),
    };
    show(step, result);
    Ok(())
}

/// Gives the file for `T` in each load hook.
fn answer(jvmti: &Jvmti, file: String) -> Result<Subscription> {
    jvmti.subscribe(move |event: &ClassFileLoadHook| {
        if event.name().is_some_and(|name| name.to_str() == "T") {
            show(&format!("hook {file}"), event.set_class_data(read(&file)?));
        }
        Ok::<_, Error>(())
    })
}

fn read(file: &str) -> Result<Vec<u8>> {
    Ok(std::fs::read(std::path::Path::new(&std::env::var("FILES")?).join(file))?)
}

fn show(what: &str, result: Result<()>) {
    println!("{what}: {}", result.map_or_else(|error| error.to_string(), |()| "done".to_owned()));
}
