//! Calls the functions on classes, their members and the JVM's settings. Each check prints `passed NAME`.
#![forbid(unsafe_code)]

mod changes;
mod members;
mod modules;
mod settings;
mod types;

use std::fmt::Debug;
use std::panic::{AssertUnwindSafe, catch_unwind};

use jvmti_agent::jni::Env;
use jvmti_agent::jni::strings::JNIString;
use jvmti_agent::prelude::*;
use jvmti_agent::{ErrorCode, FieldId};

#[derive(Listener)]
struct Classes(Checks, changes::Changes, settings::Replay);

impl Agent for Classes {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        vm.jvmti()
            .add_capabilities(Capabilities::GET_SOURCE_DEBUG_EXTENSION | Capabilities::RETRANSFORM_CLASSES)?;
        settings::at_load(vm.jvmti())?;
        Ok(Self(Checks, changes::Changes, settings::Replay))
    }
}

export_agent!(Classes);

type Check = fn(&Jvmti, &mut Env<'_>) -> Result<()>;

const CHECKS: &[(&str, Check)] = &[
    ("classes", types::classes),
    ("odd classes", types::odd_classes),
    ("loaders", types::loaders),
    ("class files", types::class_files),
    ("objects", types::objects),
    ("methods", members::methods),
    ("fields", members::fields),
    ("stale ids", members::stale_ids),
    ("modules", modules::modules),
    ("redefinition", changes::redefinition),
    ("prefixes", changes::prefixes),
    ("breakpoints and watches", changes::breakpoints_and_watches),
    ("capabilities", settings::capabilities),
    ("properties", settings::properties),
    ("search", settings::search),
    ("settings", settings::settings),
    ("generated events", settings::generated_events),
];

struct Checks;

#[jvmti_listener]
impl Checks {
    #[jvmti_event]
    fn init(&self, event: &VmInit) {
        for (name, check) in CHECKS {
            let run = || {
                event.with_jni(|env| {
                    env.ensure_local_capacity(100)?;
                    check(event.jvmti(), env)
                })
            };
            match catch_unwind(AssertUnwindSafe(run)) {
                Ok(Ok(())) => println!("passed {name}"),
                Ok(Err(error)) => println!("failed {name}: {error}"),
                Err(panic) => println!("failed {name}: {:?}", panic.downcast_ref::<String>()),
            }
        }
    }
}

#[track_caller]
fn refused<T: Debug>(result: Result<T>, code: ErrorCode, text: &str) {
    let error = result.expect_err(text);
    assert!(
        error.code() == Some(code) && error.to_string().contains(text),
        "expected {code:?} and `{text}`: {error}"
    );
}

fn find<'l>(env: &mut Env<'l>, name: &str) -> Result<JClass<'l>> {
    Ok(env.find_class(JNIString::new(name))?)
}

/// Calls a method of `Subjects`.
fn subject<'l>(env: &mut Env<'l>, method: &str) -> Result<JObject<'l>> {
    let class = find(env, "Subjects")?;
    Ok(env.call_static_method(class, JNIString::new(method), jni_sig!("()Ljava/lang/Object;"), &[])?.l()?)
}

fn subject_class<'l>(env: &mut Env<'l>, method: &str) -> Result<JClass<'l>> {
    let class = subject(env, method)?;
    Ok(env.cast_local::<JClass<'_>>(class)?)
}

fn method(jvmti: &Jvmti, class: &JClass<'_>, name: &str) -> Result<MethodId> {
    let is_it = |&id: &MethodId| jvmti.method_name(id).is_ok_and(|found| found.name() == name);
    jvmti.class_methods(class)?.into_iter().find(is_it).ok_or_else(|| Error::msg(format!("no method {name}")))
}

fn field(jvmti: &Jvmti, class: &JClass<'_>, name: &str) -> Result<FieldId> {
    let is_it = |&id: &FieldId| jvmti.field_name(class, id).is_ok_and(|found| found == name);
    jvmti.class_fields(class)?.into_iter().find(is_it).ok_or_else(|| Error::msg(format!("no field {name}")))
}

fn names(jvmti: &Jvmti, classes: &[JClass<'_>]) -> Result<Vec<String>> {
    classes.iter().map(|class| jvmti.class_name(class)).collect()
}
