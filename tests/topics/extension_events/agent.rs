//! Prints the extension events. With the option `required`, it does not load without the virtual thread ones.
#![forbid(unsafe_code)]
use jvmti_agent::prelude::*;

#[jvmti_event]
fn unloaded(event: &ClassUnload) {
    println!("unloaded {:?}", event.name().map(|name| name.to_str()));
}

#[jvmti_event(optional)]
fn mounted(event: &VirtualThreadMount) -> Result<()> {
    println!("virtual mount {}", event.jvmti().thread_name(event.thread())?);
    Ok(())
}

#[jvmti_event(optional)]
fn unmounted(event: &VirtualThreadUnmount) -> Result<()> {
    println!("virtual unmount {}", event.jvmti().thread_name(event.thread())?);
    Ok(())
}

#[jvmti_event]
fn required(_: &VirtualThreadMount) {}

#[derive(Listener)]
struct Strict(Option<required>);

impl Agent for Strict {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        Ok(Self(vm.options().flag("required").then_some(required {})))
    }
}

export_agent!(unloaded, mounted, unmounted, Strict);
