//! The hooks, and loads that fail.

use std::sync::Mutex;

use jvmti_agent::prelude::*;

/// The environments of the loads that failed.
static KEPT: Mutex<Vec<Jvmti>> = Mutex::new(Vec::new());

pub(crate) struct Hooks;

impl Agent for Hooks {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        if vm.options().flag("solo") {
            vm.jvmti().add_capabilities(Capabilities::SUSPEND)?;
        }
        for kept in KEPT.lock().unwrap().iter() {
            println!("kept: {}", kept.capabilities().unwrap_err());
        }
        Ok(Self)
    }
}

#[jvmti_listener]
impl Hooks {
    #[jvmti_event]
    fn live(&self, event: &VmLive) -> Result<()> {
        let text = event.with_jni(|env| Ok(env.new_string("live")?.to_string()))?;
        println!("hook {text} attach={}", event.is_attach());
        println!("holds nothing: {}", event.jvmti().capabilities()?.is_empty());
        Ok(())
    }

    #[jvmti_event]
    fn started(&self, event: &ThreadStart) {
        // A thread has no name before the live phase.
        println!("started {}", event.jvmti().thread_name(event.thread()).unwrap_or_default());
    }

    #[jvmti_event]
    fn death(&self, _: &VmDeath) {
        println!("hook death");
    }

    #[jvmti_event]
    fn unload(&self, _: &AgentUnload) {
        println!("hook unload");
    }
}

#[jvmti_event]
pub(crate) fn command(event: &Reattach) -> Result<()> {
    match event.options().value::<String>("say")?.as_deref() {
        Some("error") => return Err(Error::msg("as asked")),
        Some("panic") => panic!("as asked"),
        Some(text) => println!("hook said {}", event.with_jni(|env| Ok(env.new_string(text)?.to_string()))?),
        None => {}
    }
    Ok(())
}

#[jvmti_event]
pub(crate) fn entered(event: &MethodEntry) {
    if event
        .jvmti()
        .method_name(event.method())
        .is_ok_and(|name| name.class() == "Host" && name.name() == "main")
    {
        println!("entered main");
    }
}

#[jvmti_event]
pub(crate) fn breakpoint(_: &Breakpoint) {}

/// Takes a capability that only one environment can have, and then fails where `at` says.
pub(crate) struct Failing {
    at: String,
}

impl Agent for Failing {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        vm.jvmti().add_capabilities(Capabilities::SUSPEND)?;
        if vm.options().flag("keep") {
            KEPT.lock().unwrap().push(vm.jvmti().clone());
        }
        match vm.options().get("at").unwrap_or_default() {
            "load" => Err(Error::msg("no luck in load")),
            at => Ok(Self { at: at.to_owned() }),
        }
    }
}

#[jvmti_listener]
impl Failing {
    #[jvmti_event]
    fn doomed(&self, _: &VmLive) -> Result<()> {
        assert!(self.at != "panic", "no luck at all");
        Err(Error::msg("no luck when live"))
    }

    #[jvmti_event]
    fn started(&self, event: &ThreadStart) {
        // One of the JVM's own threads may start in the moment before the failure.
        if event.jvmti().thread_name(event.thread()).map_or(true, |name| name.starts_with("worker")) {
            println!("ghost thread");
        }
    }

    #[jvmti_event]
    fn death(&self, _: &VmDeath) {
        println!("ghost death");
    }

    #[jvmti_event]
    fn unload(&self, _: &AgentUnload) {
        println!("ghost unload");
    }
}
