//! The modes `count` and `names`, on jvmti-bindings.

use jvmti_bindings::prelude::*;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

#[derive(Default)]
struct Counter {
    by_name: AtomicBool,
    events: AtomicU64,
}

fn enable(ti: &Jvmti) -> Result<(), jvmti::jvmtiError> {
    ti.add_capabilities_with(|wanted| wanted.set_can_generate_method_entry_events(true))?;
    ti.set_default_agent_callbacks()?;
    ti.enable_events_global(&[jvmti::JVMTI_EVENT_METHOD_ENTRY])
}

fn is_leaf(ti: &Jvmti, event: &MethodEvent) -> Result<bool, jvmti::jvmtiError> {
    // SAFETY: the method is executing, so its id and its class are valid.
    unsafe {
        let name = ti.get_method_name(event.method())?.0;
        let class = ti.get_class_signature(ti.get_method_declaring_class(event.method())?)?.0;
        Ok(class == "LCalls;" && name == "leaf")
    }
}

impl Agent for Counter {
    fn on_load(&self, context: AgentLoadContext<'_>) -> jni::jint {
        self.by_name.store(matches!(context.options_str(), Ok(Some(mode)) if mode == "names"), Relaxed);
        let Ok(ti) = context.vm().jvmti() else { return jni::JNI_ERR };
        enable(&ti).map_or(jni::JNI_ERR, |()| jni::JNI_OK)
    }

    fn method_entry(&self, context: CallbackContext<'_>, event: MethodEvent) {
        if !self.by_name.load(Relaxed) || is_leaf(context.jvmti(), &event) == Ok(true) {
            self.events.fetch_add(1, Relaxed);
        }
    }

    fn on_unload(&self, _: AgentUnloadContext<'_>) {
        println!("events={}", self.events.load(Relaxed));
    }
}

export_agent!(Counter);
