//! Native methods of the JDK and of the program, made to return 7.

use jvmti_agent::NativeMethod;
use jvmti_agent::prelude::*;

use crate::{Way, show};

const TOTAL_MEMORY: NativeMethod = native_method! { fn total_memory() -> jlong };

fn total_memory<'l>(_: &mut jni::Env<'l>, _: JObject<'l>) -> Result<i64> {
    Ok(7)
}

pub(crate) struct Natives(pub(crate) Way);

#[jvmti_listener]
impl Natives {
    #[jvmti_event]
    fn init(&self, event: &VmInit) -> Result<()> {
        event.with_jni(|env| {
            for name in [jni_str!("java/lang/Runtime"), jni_str!("Replaced")] {
                show(&name.to_str(), self.0.register(event.jvmti(), &env.find_class(name)?, TOTAL_MEMORY));
            }
            Ok(())
        })
    }

    #[jvmti_event]
    fn bound(&self, event: &NativeMethodBind) {
        // Methods have no names in the primordial phase.
        let name = event.jvmti().method_name(event.method());
        if name.is_ok_and(|method| method.to_string() == "java.lang.Runtime.freeMemory") {
            show("freeMemory", self.0.bind(event, &TOTAL_MEMORY));
        }
    }
}
