//! Throws to callers, and asks them to repeat a call.
#![forbid(unsafe_code)]

#[path = "../steps.rs"]
mod steps;

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use jvmti_agent::jni::Env;
use jvmti_agent::prelude::*;
use jvmti_agent::{EventId, Frame, running};

const PROGRAM: &str = "Callers";

fn show(what: &str, result: Result<()>) {
    println!("{what}: {}", result.map_or_else(|error| error.to_string(), |()| "ok".to_owned()));
}

fn run<'l>(env: &mut Env<'l>, _: JClass<'l>, step: JString<'l>, subject: JObject<'l>) -> Result<()> {
    let (jvmti, thread) = (running::jvmti()?, env.cast_local::<JThread<'_>>(subject)?);
    let thread = match step.try_to_string(env)?.as_str() {
        "carrier" => jvmti.carrier_thread(env, &thread)?.context("it is mounted")?,
        _ => thread,
    };
    jvmti.suspend_thread(&thread)?;
    for (depth, frame) in jvmti.frames(&thread, usize::MAX)?.iter().enumerate() {
        let method = jvmti.method_name(frame.method())?;
        show(&method.to_string(), jvmti.local_instance(env, &thread, depth).map(drop));
    }
    jvmti.resume_thread(&thread)
}

#[jvmti_event(methods = "java.lang.System.getProperty(String)", changes)]
fn throw_in_hook(event: &MethodEntered, name: Option<String>) {
    if name.is_some_and(|name| name == "any" || name == "java.vm.specification.version") {
        show("throw", event.throw_new(jni_str!("java/lang/IllegalStateException"), "no"));
    }
}

#[jvmti_event(methods = "java.nio.DirectByteBuffer$Deallocator.run|Callers.cleanUp|Upcall.cleanUp", changes)]
fn throw_in_cleaner(event: &MethodEntered) {
    show("throw", event.throw_new(jni_str!("java/lang/IllegalStateException"), "no"));
}

#[jvmti_event(methods = "java.lang.ThreadLocal.set|java.io.FileInputStream.<init>(String)", changes)]
fn throw_in_io(event: &MethodEntered) -> Result<()> {
    throw_on_io_thread(event)
}

fn throw_on_io_thread(event: &MethodEntered) -> Result<()> {
    if event.jvmti().thread_name(&JThread::null())? == "io" {
        show(event.method().name(), event.throw_new(jni_str!("java/lang/IllegalStateException"), "no"));
    }
    Ok(())
}

#[jvmti_event(methods = "java.lang.InternalError.<init>(String)|java.io.File.exists", changes)]
fn throw_in_native_work(event: &MethodEntered) -> Result<()> {
    throw_on_io_thread(event)
}

#[jvmti_event(
    methods = "sun.nio.ch.IOVecWrapper.get|java.util.zip.*ZStreamRef.address|*$ZipFileInputStream.read"
)]
fn call_in_native_work(event: &MethodExited) -> Result<()> {
    if event.jvmti().thread_name(&JThread::null())? == "io" {
        let program = event.jvmti().find_class(PROGRAM)?;
        let call = match event.method().name() {
            "get" => program.call_static("cleanUp", ()),
            "read" => program.static_field("stream")?.call("available", ()),
            _ => program.static_field("deflater")?.call("end", ()),
        };
        show(event.method().name(), call.map(drop));
    }
    Ok(())
}

#[jvmti_event(methods = "java.lang.Thread.<init>", changes)]
fn throw_in_thread(event: &MethodEntered) {
    show("throw", event.throw_new(jni_str!("java/lang/IllegalStateException"), "no"));
}

fn throw_in_reference_handler(event: &MethodEntry) -> Result<()> {
    let jvmti = event.jvmti();
    if matches!(jvmti.method_name(event.method())?.name(), "notifyAll" | "lock")
        && jvmti.thread_name(event.thread())? == "Reference Handler"
    {
        show("throw", event.throw_new(jni_str!("java/lang/IllegalStateException"), "no"));
    }
    Ok(())
}

fn throw_in_event(event: &MethodEntry) -> Result<()> {
    let jvmti = event.jvmti();
    if jvmti.method_name(event.method())?.to_string() == "java.lang.System.getProperty" {
        let caller = jvmti.frames(event.thread(), 2)?.get(1).map(|caller| jvmti.method_name(caller.method()));
        if caller.transpose()?.is_none_or(|caller| caller.class() == PROGRAM) {
            show("throw", event.throw_new(jni_str!("java/lang/IllegalStateException"), "no"));
        }
    }
    Ok(())
}

fn throw_at_exit(event: &MethodExit) -> Result<()> {
    let jvmti = event.jvmti();
    let method = jvmti.method_name(event.method())?;
    let is_own =
        |frame: &Frame| jvmti.method_name(frame.method()).is_ok_and(|name| name.name() == "compress");
    if method.class() == "java.util.zip.Deflater"
        && method.name() == "end"
        && !event.was_popped_by_exception()
        && jvmti.frames(event.thread(), 8)?.iter().any(is_own)
    {
        show("throw", event.throw_new(jni_str!("java/lang/IllegalStateException"), "no"));
    }
    Ok(())
}

/// The thread has no frame yet.
fn act_privileged(event: &VmInit) -> Result<()> {
    let class = event.jvmti().find_class("java.security.AccessController")?;
    let action = event.jvmti().find_class("Callers")?.static_field("ACTION")?;
    show("privileged", class.call_static("doPrivilegedWithCombiner", &action).map(drop));
    Ok(())
}

fn watch_cue(event: &ClassPrepare) -> Result<()> {
    let (jvmti, class) = (event.jvmti(), event.class());
    if jvmti.class_name(class)? == PROGRAM {
        for field in jvmti.class_fields(class)? {
            if jvmti.field_name(class, field)? == "cue" {
                jvmti.set_field_modification_watch(class, field)?;
            }
        }
    }
    Ok(())
}

/// On a virtual thread, the event comes before its frames are back on a stack.
fn look_after_entry(event: &MonitorContendedEntered) -> Result<()> {
    let jvmti = event.jvmti();
    if jvmti.object_class_name(event.object())?.ends_with("AtomicBoolean") {
        println!("calls: {}", jvmti.find_class(PROGRAM)?.static_field("calls")?);
    }
    Ok(())
}

fn watch_reads(event: &VmInit) -> Result<()> {
    let jvmti = event.jvmti();
    for (class, name) in [(jni_str!("Callers"), "calls"), (jni_str!("java/lang/Thread"), "tid")] {
        let class = event.with_jni(|env| jvmti.global_ref(&env.find_class(class)?))?;
        for field in jvmti.class_fields(&class)? {
            if jvmti.field_name(&class, field)? == name {
                show(name, jvmti.set_field_access_watch(&class, field));
            }
        }
    }
    Ok(())
}

fn watch_and_give_back(event: &VmInit) -> Result<()> {
    watch_reads(event)?;
    event.jvmti().relinquish_capabilities(Capabilities::GENERATE_FIELD_ACCESS_EVENTS)
}

fn pop_once(event: &FieldModification) -> Result<()> {
    static IS_DONE: AtomicBool = AtomicBool::new(false);

    if IS_DONE.swap(true, SeqCst) {
        return Ok(());
    }
    let (jvmti, thread) = (event.jvmti().clone(), event.jvmti().global_ref(event.thread())?);
    jvmti.add_capabilities(Capabilities::POP_FRAME)?;
    std::thread::spawn(move || {
        jvmti.with_jni(|_| {
            while !jvmti.thread_state(&thread)?.is_suspended() {
                std::thread::yield_now();
            }
            show("pop", jvmti.pop_frame(&thread));
            jvmti.resume_thread(&thread)
        })
    });
    event.jvmti().suspend_thread(event.thread())
}

struct Callers;

#[jvmti_listener]
impl Callers {
    /// It keeps all threads in the interpreter.
    #[jvmti_event]
    fn read(&self, event: &FieldAccess) -> Result<()> {
        if event.jvmti().field_name(event.field_class(), event.field())? == "calls" {
            println!("read of calls");
        }
        Ok(())
    }
}

impl Agent for Callers {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        if !matches!(vm.options().get("role"), Some("entered" | "gives_back")) {
            vm.skip(EventId::FIELD_ACCESS);
        }
        let (role, jvmti) = (vm.options().get("role"), vm.jvmti());
        jvmti.add_capabilities(
            Capabilities::SUSPEND | Capabilities::POP_FRAME | Capabilities::ACCESS_LOCAL_VARIABLES,
        )?;
        if jvmti.version().jdk() >= 21 {
            jvmti.add_capabilities(Capabilities::SUPPORT_VIRTUAL_THREADS)?;
        }
        match role {
            Some("hook") => jvmti.subscribe(throw_in_hook {})?.keep(),
            Some("cleaner") => jvmti.subscribe(throw_in_cleaner {})?.keep(),
            Some("io") => jvmti.subscribe(throw_in_io {})?.keep(),
            Some("native") => jvmti.subscribe(throw_in_native_work {})?.keep(),
            Some("reentry") => jvmti.subscribe(call_in_native_work {})?.keep(),
            Some("thread") => jvmti.subscribe(throw_in_thread {})?.keep(),
            Some("references") => jvmti.subscribe(throw_in_reference_handler)?.keep(),
            Some("gives_back") => jvmti.subscribe(watch_and_give_back)?.keep(),
            Some("event") => jvmti.subscribe(throw_in_event)?.keep(),
            Some("exit") => jvmti.subscribe(throw_at_exit)?.keep(),
            Some("privileged") => jvmti.subscribe(act_privileged)?.keep(),
            Some("entered") => {
                jvmti.subscribe(watch_reads)?.keep();
                jvmti.subscribe(look_after_entry)?.keep();
            }
            Some("pop" | "pop_late") => {
                if role == Some("pop_late") {
                    jvmti.relinquish_capabilities(Capabilities::POP_FRAME)?;
                }
                jvmti.subscribe(watch_cue)?.keep();
                jvmti.subscribe(pop_once)?.keep();
            }
            _ => {}
        }
        Ok(Self)
    }
}

export_agent!(steps::bind, Callers);
