//! An event that the program has the agent switch on and off.

use jvmti_agent::EventId;
use jvmti_agent::prelude::*;

pub(crate) struct Manual;

#[jvmti_listener]
impl Manual {
    #[jvmti_event]
    fn switch(&self, event: &Exception) -> Result<()> {
        let switch = match crate::signal(event)?.as_str() {
            "on" => Jvmti::enable_event,
            "off" => Jvmti::disable_event,
            _ => return Ok(()),
        };
        event.with_jni(|env| {
            let target =
                env.get_field(event.exception(), jni_str!("target"), jni_sig!("Ljava/lang/Thread;"))?.l()?;
            let target = env.cast_local::<JThread<'_>>(target)?;
            switch(event.jvmti(), EventId::METHOD_ENTRY, (!target.is_null()).then_some(&target))
        })
    }

    #[jvmti_event(manual)]
    fn entered(&self, event: &MethodEntry) -> Result<()> {
        let method = event.jvmti().method_name(event.method())?;
        if method.class() == "Switches" && method.name() == "mark" {
            println!("seen");
        }
        Ok(())
    }
}
