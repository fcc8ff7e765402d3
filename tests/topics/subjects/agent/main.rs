//! Asks about classes, threads and objects that are unfinished, gone, or never meant to be seen.
#![forbid(unsafe_code)]

mod attaching;
mod compiled;
mod heap;
mod insides;
mod odd;
mod races;
#[path = "../../steps.rs"]
mod steps;
mod threads;
mod weak;

use std::fmt::Debug;

use jvmti_agent::EventId;
use jvmti_agent::jni::Env;
use jvmti_agent::prelude::*;
use jvmti_agent::running;

const PROGRAM: &str = "Subjects";

fn run<'l>(env: &mut Env<'l>, _: JClass<'l>, step: JString<'l>, subject: JObject<'l>) -> Result<()> {
    let (jvmti, step) = (&running::jvmti()?, step.try_to_string(env)?);
    match step.as_str() {
        "mirrors" => heap::mirrors(jvmti, env),
        "fillers" => heap::fillers(jvmti, env),
        "pools" => heap::pools(jvmti, env),
        "watched" => races::read_watched(jvmti, env),
        "descriptor" => {
            let other = env.cast_local::<JThread<'_>>(subject)?;
            races::watch_descriptor(jvmti, env, &other)
        }
        "watch value" => {
            let other = env.cast_local::<JThread<'_>>(subject)?;
            races::watch_value(jvmti, env, &other)
        }
        "toggle value" => {
            let other = env.cast_local::<JThread<'_>>(subject)?;
            races::toggle_value(jvmti, env, &other)
        }
        "message" | "breakpoint" | "changing" => {
            let other = env.cast_local::<JThread<'_>>(subject)?;
            compiled::run(jvmti, env, &step, &other)
        }
        "following" => compiled::follow_inside(jvmti),
        "follow" => races::follow_reads(jvmti, env, &subject),
        "follow JDK" => races::follow("java.util.BitSet.isEmpty", jvmti),
        "watches" => {
            let class = env.find_class(jni_str!("Subjects$Narrow"))?;
            races::watch_checks(jvmti, env, &class)
        }
        "elsewhere" => heap::held_elsewhere(jvmti, env),
        "await" => threads::await_suspension(jvmti, &env.cast_local::<JThread<'_>>(subject)?),
        "contended" => heap::allocate_when_contended(jvmti),
        "tool" => insides::call_native_of_tool(jvmti),
        "accessor" => insides::change_accessors(jvmti),
        "usage" => threads::usage(jvmti, env, &subject),
        "states" => threads::states(jvmti, env),
        "suspend" => jvmti.suspend_thread(&JThread::null()),
        "resume" => {
            // It may be running, or have ended.
            _ = jvmti.resume_thread(&env.cast_local::<JThread<'_>>(subject)?);
            Ok(())
        }
        "resume all" => jvmti.resume_all_virtual_threads(&[]),
        "event ids" => races::event_ids(jvmti),
        "follow code" => races::code_ids(jvmti, &env.cast_local::<JClass<'_>>(subject)?),
        "report code" => jvmti.generate_events(EventId::COMPILED_METHOD_LOAD),
        "newborn" => threads::newborn(jvmti),
        "unmount" => threads::unmount(jvmti),
        "remount" => threads::remount(jvmti),
        _ => jvmti.with_jni(|env| match step.as_str() {
            "weak" => weak::cleared(jvmti, env),
            "midway" => weak::cleared_midway(jvmti, env),
            "attaching" => attaching::visit(jvmti),
            "local" => races::local(jvmti, env),
            "break" => races::set_first_breakpoint(jvmti, &env.cast_local::<JClass<'_>>(subject)?),
            "clear" => races::clear_from_outside(jvmti, &env.cast_local::<JClass<'_>>(subject)?),
            "ids" => races::ids(jvmti, env),
            "redefine" => races::redefine(jvmti, env, subject),
            "instances" | "heap" | "references" => races::walk(jvmti, env, &step),
            "frames" => races::frames(jvmti, &env.cast_local::<JThread<'_>>(subject)?),
            "stopping" => threads::stopping(jvmti, &env.cast_local::<JThread<'_>>(subject)?),
            "detach" => threads::detach(jvmti, &env.cast_local::<JThread<'_>>(subject)?),
            "fickle" => odd::fickle(jvmti, &env.cast_local::<JThread<'_>>(subject)?),
            "threads" => {
                let thread = env.cast_local::<JThread<'_>>(subject)?;
                odd::thread(jvmti, env, &thread)
            }
            "classes" => {
                let class = env.cast_local::<JClass<'_>>(subject)?;
                odd::class(jvmti, env, &class)
            }
            other => Err(Error::msg(format!("there is no step {other}"))),
        }),
    }
}

fn show(what: &str, result: Result<impl Debug>) {
    match result {
        Ok(value) => println!("{what}: {value:?}"),
        Err(error) => println!("{what}: {error}"),
    }
}

#[jvmti_event(manual)]
fn hooked(event: &ClassFileLoadHook) -> Result<()> {
    weak::let_go(event)
}

/// Keeps all threads in the interpreter.
#[jvmti_event]
fn interpreted(_: &FieldAccess) {}

#[derive(Listener)]
struct Subjects(Option<hooked>, Option<interpreted>);

impl Agent for Subjects {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        let jvmti = vm.jvmti();
        jvmti.add_capabilities(Capabilities::TAG_OBJECTS)?;
        if vm.is_attach() {
            jvmti.with_jni(|env| races::frames_of_ending(jvmti, env))?;
        }
        if vm.options().flag("pops") {
            jvmti.add_capabilities(Capabilities::GENERATE_FRAME_POP_EVENTS)?;
        }
        if vm.options().flag("breaks") {
            jvmti.add_capabilities(Capabilities::GENERATE_BREAKPOINT_EVENTS)?;
        }
        if vm.options().flag("watches") {
            jvmti.add_capabilities(Capabilities::GENERATE_FIELD_ACCESS_EVENTS)?;
        }
        if vm.options().flag("follows") {
            jvmti.add_capabilities(
                Capabilities::GENERATE_METHOD_ENTRY_EVENTS
                    | Capabilities::GENERATE_METHOD_EXIT_EVENTS
                    | Capabilities::GENERATE_EXCEPTION_EVENTS,
            )?;
        }
        // Anything more switches the archived heap off.
        if vm.options().flag("least") {
            return Ok(Self(None, None));
        }
        jvmti.add_capabilities(attaching::NEEDED | odd::NEEDED | races::NEEDED | weak::NEEDED)?;
        if jvmti.version().jdk() >= 21 {
            jvmti.add_capabilities(Capabilities::SUPPORT_VIRTUAL_THREADS)?;
        }
        Ok(Self(Some(hooked {}), vm.options().flag("interpreted").then_some(interpreted {})))
    }
}

export_agent!(steps::bind, Subjects);
