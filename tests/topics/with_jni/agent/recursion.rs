//! A MethodEntry handler that calls the very method that it watches.

use jvmti_agent::prelude::*;

use crate::is_method;

pub(crate) struct Recursion;

#[jvmti_listener]
impl Recursion {
    #[jvmti_event]
    fn describe(&self, event: &MethodEntry) -> Result<()> {
        if !is_method(event.jvmti(), event.method(), "Described", "toString") {
            return Ok(());
        }
        println!("ordinary handler");
        event.with_jni(|env| {
            let object = env.new_object(jni_str!("Described"), jni_sig!("()V"), &[])?;
            env.call_method(&object, jni_str!("toString"), jni_sig!("()Ljava/lang/String;"), &[])?;
            env.call_static_method(jni_str!("Described"), jni_str!("load"), jni_sig!("()V"), &[])?;
            Ok(())
        })
    }

    #[jvmti_event(reentrant)]
    fn watch(&self, event: &MethodEntry) {
        if is_method(event.jvmti(), event.method(), "Described", "toString") {
            println!("reentrant handler");
        }
    }

    #[jvmti_event]
    fn prepare(&self, event: &ClassPrepare) -> Result<()> {
        if event.jvmti().class_name(event.class())? == "Described$ByAgent" {
            println!("class handler");
        }
        Ok(())
    }
}
