//! Registers native methods, and tries each way in which one may not fit.

use jvmti_agent::NativeMethod;
use jvmti_agent::jni::Env;
use jvmti_agent::prelude::*;

use crate::collections::tag;
use crate::{run, show};

pub(crate) const UNBOUND: NativeMethod = native_method! { static fn unbound() -> jint, fn = one };
const STATIC_INSTANCE: NativeMethod = native_method! { static fn one() -> jint, name = "instance" };

fn one<'l>(_: &mut Env<'l>, _: impl AsRef<JObject<'l>>) -> Result<i32> {
    Ok(1)
}

fn twice<'l>(_: &mut Env<'l>, _: JClass<'l>, x: i32) -> Result<i32> {
    Ok(2 * x)
}

fn receiver<'l>(_: &mut Env<'l>, this: impl Into<JObject<'l>>) -> Result<JObject<'l>> {
    Ok(this.into())
}

pub(crate) struct Natives;

#[jvmti_listener]
impl Natives {
    #[jvmti_event]
    fn loaded(&self, event: &ClassLoad) -> Result<()> {
        if event.jvmti().class_name(event.class())? == "State$Lazy" {
            show("unprepared", event.jvmti().register_natives(event.class(), &[UNBOUND]));
        }
        Ok(())
    }

    #[jvmti_event]
    fn prepared(&self, event: &ClassPrepare) -> Result<()> {
        let register = |methods: &[NativeMethod]| event.jvmti().register_natives(event.class(), methods);
        match event.jvmti().class_name(event.class())?.as_str() {
            "State" => register(&[
                native_method! { static fn run(name: JString) },
                native_method! { static fn tag(object: JObject) },
            ]),
            "State$Lazy" => {
                for (what, misfit) in [
                    ("as static", STATIC_INSTANCE),
                    ("as instance", native_method! { fn unbound() -> jint, fn = one }),
                    ("descriptor", native_method! { static fn twice() -> jint, fn = one }),
                    ("not native", native_method! { static fn plain() -> jint, fn = one }),
                    ("inherited", native_method! { fn hash_code() -> jint, fn = one }),
                    ("return type", native_method! { static fn boxed() -> java.lang.Integer, fn = receiver }),
                ] {
                    show(what, register(&[UNBOUND, misfit]));
                }
                show("null class", event.jvmti().register_natives(&JClass::null(), &[]));
                register(&[
                    native_method! { static fn twice(x: jint) -> jint },
                    native_method! { fn receiver() -> JObject, name = "self" },
                ])
            }
            _ => Ok(()),
        }
    }

    #[jvmti_event]
    fn bound(&self, event: &NativeMethodBind) {
        // Methods have no names in the primordial phase.
        match event.jvmti().method_name(event.method()).map(|method| method.to_string()).as_deref() {
            Ok("State$Lazy.self") => {
                let misfit = native_method! { static fn receiver() -> JObject };
                show("rebind as static", event.set_implementation(&misfit));
            }
            Ok("State$Lazy.twice") => {
                fn instance<'l>(_: &mut Env<'l>, _: JObject<'l>, x: i32) -> Result<i32> {
                    Ok(x)
                }
                show(
                    "rebind as instance",
                    event.set_implementation(&native_method! { fn instance(x: jint) -> jint }),
                );
            }
            _ => {}
        }
    }
}
