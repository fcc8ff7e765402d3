//! An agent's life, from loading to shutdown. `case=NAME` picks the handlers.
#![forbid(unsafe_code)]

mod endings;
mod hooks;
mod limits;
mod manual;
mod per_thread;
mod replay;
mod stored;

use jvmti_agent::prelude::*;

#[derive(Default, Listener)]
struct Cases {
    asks_java: Option<limits::asks_java>,
    breakpoints: Option<hooks::breakpoint>,
    commands: Option<hooks::command>,
    entries: Option<hooks::entered>,
    exhausted: Option<limits::exhausted>,
    failing: Option<hooks::Failing>,
    hooks: Option<hooks::Hooks>,
    lists_code: Option<limits::lists_code>,
    looks_up: Option<limits::LooksUp>,
    manual: Option<manual::Manual>,
    overflow: Option<limits::Overflow>,
    per_thread: Option<per_thread::Values>,
    quit: Option<endings::Quit>,
    replay: Option<replay::Replay>,
    storm: Option<endings::Storm>,
}

impl Agent for Cases {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        let mut cases = Self::default();
        let case = vm.options().value::<String>("case")?.unwrap_or_default();
        match case.as_str() {
            "asks-java" => cases.asks_java = Some(limits::asks_java {}),
            "breakpoints" => cases.breakpoints = Some(hooks::breakpoint {}),
            "commands" => cases.commands = Some(hooks::command {}),
            "entries" => cases.entries = Some(hooks::entered {}),
            "exhausted" => cases.exhausted = Some(limits::exhausted {}),
            "failing" => cases.failing = Some(Agent::load(vm)?),
            "hooks" => {}
            "lists-code" => cases.lists_code = Some(limits::lists_code {}),
            "looks-up" => cases.looks_up = Some(Agent::load(vm)?),
            "manual" => cases.manual = Some(manual::Manual),
            "overflow" => cases.overflow = Some(Agent::load(vm)?),
            "per-thread" => cases.per_thread = Some(Agent::load(vm)?),
            "quit" => cases.quit = Some(Agent::load(vm)?),
            "release" => stored::release(vm.jvmti())?,
            "replay" => cases.replay = Some(replay::Replay),
            "stored" => stored::fail(vm)?,
            "storm" => cases.storm = Some(Agent::load(vm)?),
            other => return Err(Error::msg(format!("unknown case `{other}`"))),
        }
        if matches!(case.as_str(), "commands" | "entries" | "hooks" | "quit") {
            cases.hooks = Some(Agent::load(vm)?);
        }
        Ok(cases)
    }
}

export_agent!(Cases);

/// The command that the program gives by throwing a `Signal`. Any other exception gives an empty one.
fn signal(event: &Exception) -> Result<String> {
    if event.jvmti().object_class_name(event.exception())? != "Signal" {
        return Ok(String::new());
    }
    event.with_jni(|env| Ok(event.exception().get_message(env)?.to_string()))
}

/// Calls `System.exit`.
fn exit(jvmti: &Jvmti, code: i32) -> Result<()> {
    jvmti.with_jni(|env| {
        env.call_static_method(
            jni_str!("java/lang/System"),
            jni_str!("exit"),
            jni_sig!("(I)V"),
            &[code.into()],
        )?;
        Ok(())
    })
}
