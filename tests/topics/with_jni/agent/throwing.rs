//! Throws into the methods of `Thrown`, as their names say.

use jvmti_agent::prelude::*;

pub(crate) struct Throwing;

#[jvmti_listener]
impl Throwing {
    #[jvmti_event]
    fn entry(&self, event: &MethodEntry) -> Result<()> {
        let method = event.jvmti().method_name(event.method())?;
        let class = match method.name() {
            _ if method.class() != "Thrown" => return Ok(()),
            "onEntry" => jni_str!("java/io/IOException"),
            "missingClass" => jni_str!("no/such/Class"),
            "notThrowable" => jni_str!("java/lang/String"),
            "noConstructor" => jni_str!("Thrown$Wordless"),
            "failingConstructor" => jni_str!("Thrown$Failing"),
            _ => return Ok(()),
        };
        event.throw_new(class, "on entry")
    }

    /// What was thrown must outlast a later handler's JNI.
    #[jvmti_event]
    fn later(&self, event: &MethodEntry) -> Result<()> {
        if crate::is_method(event.jvmti(), event.method(), "Thrown", "onEntry") {
            event.with_jni(|env| Ok(env.new_string("later").map(drop)?))?;
        }
        Ok(())
    }

    #[jvmti_event]
    fn exit(&self, event: &MethodExit) -> Result<()> {
        if crate::is_method(event.jvmti(), event.method(), "Thrown", "onExit")
            && !event.was_popped_by_exception()
        {
            event.throw_new(jni_str!("java/io/IOException"), "on exit")?;
        }
        Ok(())
    }
}
