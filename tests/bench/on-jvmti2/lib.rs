//! The modes `count` and `names`, on jvmti2.

use jvmti2::*;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

struct Counter {
    by_name: bool,
    events: AtomicU64,
}

fn is_leaf(ti: &Env<'_>, method: JMethodID) -> Result<bool> {
    let name = ti.get_method_name(method)?.0;
    let class = ti.get_class_signature(&ti.get_method_declaring_class(method)?)?.0;
    Ok(class.as_cstr() == c"LCalls;" && name.as_cstr() == c"leaf")
}

impl EventHandler for Counter {
    fn method_entry(&self, ti: &Env<'_>, _: &mut jni::EnvUnowned<'_>, _: &JThread<'_>, method: JMethodID) {
        if !self.by_name || is_leaf(ti, method).unwrap_or(false) {
            self.events.fetch_add(1, Relaxed);
        }
    }

    fn vm_death(&self, _: &Env<'_>, _: &mut jni::EnvUnowned<'_>) {
        println!("events={}", self.events.load(Relaxed));
    }
}

fn load(ti: &mut Env<'_>, mode: Option<&std::ffi::CStr>) -> Result<()> {
    ti.add_capabilities(&Capabilities::new().can_generate_method_entry_events())?;
    let counter = Counter { by_name: mode == Some(c"names"), events: AtomicU64::new(0) };
    std::mem::forget(ti.install_event_handler(counter)?);
    ti.set_event_notification_mode(EventMode::Enable, Event::VmDeath, None)?;
    ti.set_event_notification_mode(EventMode::Enable, Event::MethodEntry, None)
}

agent_onload!(load);
