//! Makes calls in the midst of the JVM's own work: a wait, a collection, a deoptimization, the end of a thread.
#![forbid(unsafe_code)]

#[path = "../steps.rs"]
mod steps;

use std::fmt::Debug;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Barrier, OnceLock};
use std::time::Duration;

use jvmti_agent::jni::Env;
use jvmti_agent::jni::objects::{JObjectArray, JThrowable};
use jvmti_agent::prelude::*;
use jvmti_agent::{
    GlobalRef, HeapItem, HeapObject, HeapQuery, MethodId, PerThread, RawMonitor, Walk, running,
};

const PROGRAM: &str = "Midst";

fn show(what: &str, result: Result<impl Debug>) {
    println!("{what}: {}", result.map_or_else(|error| error.to_string(), |value| format!("{value:?}")));
}

fn run<'l>(env: &mut Env<'l>, _: JClass<'l>, step: JString<'l>, subject: JObject<'l>) -> Result<()> {
    let (jvmti, step) = (&running::jvmti()?, step.try_to_string(env)?);
    match step.as_str() {
        "waited" => jvmti.subscribe_thread(&JThread::null(), after_wait)?.keep(),
        "sample" => {
            jvmti.subscribe(Allocations)?.keep();
            jvmti.set_heap_sampling_interval(0)?;
        }
        "bind" => jvmti.subscribe(retransform_when_bound)?.keep(),
        "select" => jvmti.subscribe(select_when_bound)?.keep(),
        "array" => {
            jvmti.subscribe(retransform_object)?.keep();
            jvmti.set_heap_sampling_interval(0)?;
        }
        "full" => break_when_full(jvmti, &env.cast_local::<JClass<'_>>(subject)?)?,
        "unwind" => jvmti.subscribe_thread(&JThread::null(), stop_when_unwinding)?.keep(),
        "locked" => leave_locked(jvmti, &env.cast_local::<JClass<'_>>(subject)?)?,
        "block" => return_from_block(jvmti, &env.cast_local::<JClass<'_>>(subject)?)?,
        "exhausted" => attach_when_full(jvmti)?,
        "attach" => _ = ATTACH.get().context("there is no thread")?.wait(),
        "all" => fetch_all(jvmti, env, jvmti.object_size(&subject)?)?,
        "weak" => {
            let array = env.new_byte_array(1)?;
            let weak = env.new_weak_ref(&array)?;
            env.delete_local_ref(array);
            jvmti.force_garbage_collection()?;
            show("new", jvmti.follow_references(Some(&weak), HeapQuery::new(), |_| Walk::Abort));
            show("old", jvmti.iterate_over_objects_reachable_from_object(&weak, |_, _, _| Walk::Abort));
        }
        "contend" => {
            let use_jni = |event: &MonitorContendedEntered| -> Result<()> {
                if event.jvmti().object_class_name(event.object())? == "Midst$Node" {
                    show("contended", event.with_jni(|_| Ok(())));
                }
                Ok(())
            };
            jvmti.subscribe_thread(&JThread::null(), use_jni)?.keep();
        }
        "Midst$Node" | "java.lang.Object[]" => {
            jvmti.subscribe(move |event: &SampledObjectAlloc| use_jni_for(&step, event))?.keep();
            jvmti.set_heap_sampling_interval(0)?;
        }
        "share" => {
            jvmti.subscribe(share_clone)?.keep();
            jvmti.set_heap_sampling_interval(0)?;
        }
        "nest" => {
            jvmti.subscribe(link_again {})?.keep();
            jvmti.set_heap_sampling_interval(0)?;
        }
        "catch" => {
            let class = jvmti.global_ref(&env.cast_local::<JClass<'_>>(subject)?)?;
            let link_first = move |event: &Exception| {
                _ = LINKED.set(event.jvmti().global_ref(&*class)?);
                show("linked", event.with_jni(link));
                Ok::<_, Error>(())
            };
            jvmti.subscribe(link_first)?.keep();
        }
        "watch" => {
            let class = env.cast_local::<JClass<'_>>(subject)?;
            jvmti.subscribe(|_: &FieldAccess| println!("read"))?.keep();
            jvmti.set_field_access_watch(&class, jvmti.class_fields(&class)?[0])?;
        }
        "watch writes" => {
            let class = env.cast_local::<JClass<'_>>(subject)?;
            jvmti.subscribe(|_: &FieldModification| {})?.keep();
            for field in jvmti.class_fields(&class)? {
                show("watched", jvmti.set_field_modification_watch(&class, field));
            }
        }
        "follow writes" => {}
        "misjudge" => {
            let leave = |event: &SampledObjectAlloc| match event.with_jni(|_| Ok(())) {
                Err(_) => event.jvmti().force_early_return(&JThread::null(), JValue::Void),
                used => used,
            };
            jvmti.subscribe(leave)?.keep();
        }
        "stop" => {
            let death = env.cast_local::<JThrowable<'_>>(subject)?;
            show("stop", jvmti.stop_thread(&JThread::null(), &death));
        }
        "rest" => IS_AT_REST.store(true, SeqCst),
        "metaspace" => {
            let use_jni = |event: &ResourceExhausted| show("exhausted", event.with_jni(|_| Ok(())));
            jvmti.subscribe(use_jni)?.keep();
        }
        "walk" => walk(jvmti)?,
        "notify" => {
            let guard = jvmti.local_storage::<RawMonitor<()>>()?.lock()?;
            jvmti.frame_count(&JThread::null()).and(guard.notify())?;
        }
        "wait" => jvmti.local_storage::<RawMonitor<()>>()?.lock()?.wait(None)?,
        "suspend" => wait_beside_suspended(jvmti, &env.cast_local::<JThread<'_>>(subject)?)?,
        "forget" => std::mem::forget(jvmti.local_storage::<RawMonitor<()>>()?.lock()?),
        "dead" => {
            let class = env.cast_local::<JClass<'_>>(subject)?;
            tag_in_each_walk(jvmti, env, &class)?;
        }
        _ => on_thread(jvmti, &step, &env.cast_local::<JThread<'_>>(subject)?)?,
    }
    Ok(())
}

/// All but the first are for a thread that may end meanwhile.
fn on_thread(jvmti: &Jvmti, step: &str, thread: &JThread<'_>) -> Result<()> {
    match step {
        "depth" => show("depth", Ok((jvmti.frame_count(thread)?, jvmti.frames(thread, 2000)?.len()))),
        "park" => {
            // On JDK 17, this comes just before the helper's own call.
            let parking = jvmti.global_ref(thread)?;
            let interfere = move |event: &ThreadStart| match std::thread::current().name() {
                Some("jvmti-suspend") => event.jvmti().suspend_thread(&parking),
                _ => Ok(()),
            };
            jvmti.subscribe(interfere)?.keep();
            jvmti.suspend_thread(thread)?;
        }
        "resume" => {
            while !jvmti.thread_state(thread)?.is_suspended() {
                std::thread::yield_now();
            }
            std::thread::sleep(Duration::from_millis(100));
            jvmti.resume_thread(thread)?;
        }
        "count" => while jvmti.frame_count(thread).is_ok() {},
        "step" => while jvmti.subscribe_thread(thread, |_: &SingleStep| {}).is_ok() {},
        _ => drop(jvmti.subscribe(|_: &SingleStep| {})?),
    }
    Ok(())
}

fn select_when_bound(event: &NativeMethodBind) -> Result<()> {
    let tell = |event: &MethodEntered| -> Result<()> {
        event.jvmti().find_class("java.lang.System")?.call_static("setProperty", ("woven", "true")).map(drop)
    };
    if event.jvmti().method_name(event.method())?.class() == "java.util.zip.Adler32" {
        event.jvmti().subscribe_methods(Methods::matching("java.util.zip.Adler32.getValue")?, tell)?.keep();
    }
    Ok(())
}

/// The thread cannot have the lock, but may be waiting for it, or have just notified.
fn wait_beside_suspended(jvmti: &Jvmti, thread: &JThread<'_>) -> Result<()> {
    let mut guard = jvmti.local_storage::<RawMonitor<()>>()?.lock()?;
    jvmti.suspend_thread(thread)?;
    guard.wait(Some(Duration::from_micros(100))).and(jvmti.resume_thread(thread))
}

/// Another thread attaches between two waits on this.
static ATTACH: OnceLock<Barrier> = OnceLock::new();

fn attach_when_full(jvmti: &Jvmti) -> Result<()> {
    let (counts, barrier) = (PerThread::<u32>::new(jvmti)?, ATTACH.get_or_init(|| Barrier::new(2)));
    let count = move |event: &ResourceExhausted| -> Result<()> {
        if std::thread::current().name() == Some("late") {
            counts.with(|count| *count += 1)?;
            show("kept", counts.with(|count| *count));
            show("JNI", event.with_jni(|_| Ok(())));
        }
        Ok(())
    };
    jvmti.subscribe(count)?.keep();
    let jvmti = jvmti.clone();
    std::thread::Builder::new().name("late".into()).spawn(move || {
        barrier.wait();
        show("attached", jvmti.with_jni(|_| Ok(())));
        barrier.wait();
    })?;
    Ok(())
}

/// Another thread makes its call while the handler is still running.
fn share_clone(event: &SampledObjectAlloc) -> Result<()> {
    let jvmti = event.jvmti();
    if jvmti.class_name(event.class())? != "Midst$Node" {
        return Ok(());
    }
    let (other, clone) = (jvmti.clone(), jvmti.global_ref(event.object())?);
    std::thread::spawn(move || {
        show("shared", other.with_jni(|_| other.value(&*clone)?.call("take", ()).map(drop)));
    });
    std::thread::sleep(Duration::from_millis(100));
    Ok(())
}

static LINKED: OnceLock<GlobalRef<JClass<'static>>> = OnceLock::new();

#[jvmti_event(reentrant)]
fn link_again(event: &SampledObjectAlloc) -> Result<()> {
    match LINKED.get().is_some() && event.jvmti().class_name(event.class())? == "java.lang.Object[]" {
        true => event.with_jni(link).inspect_err(|error| println!("again: {error}")),
        false => Ok(()),
    }
}

fn link(env: &mut Env<'_>) -> Result<()> {
    let class = LINKED.get().context("there is no class")?;
    Ok(env.get_static_method_id(&**class, jni_str!("name"), jni_sig!("()Ljava/lang/String;")).map(drop)?)
}

static IS_AT_REST: AtomicBool = AtomicBool::new(false);

fn use_jni_for(class: &str, event: &SampledObjectAlloc) -> Result<()> {
    if IS_AT_REST.load(SeqCst) || event.jvmti().class_name(event.class())? != class {
        return Ok(());
    }
    let used = event.with_jni(|_| Ok(()));
    println!("JNI: {}", used.as_ref().map_or_else(Error::to_string, |()| "used".into()));
    used
}

fn after_wait(event: &MonitorWaited) {
    show("JNI", event.with_jni(|_| Ok(())));
    show("monitor", event.jvmti().object_class_name(event.object()));
    show("collection", event.jvmti().force_garbage_collection());
}

fn retransform_when_bound(event: &NativeMethodBind) -> Result<()> {
    let jvmti = event.jvmti();
    if jvmti.method_name(event.method())?.class() != "java.util.zip.Adler32" {
        return Ok(());
    }
    jvmti.with_jni(|env| {
        show("own", jvmti.retransform_classes(&[&jvmti.method_declaring_class(env, event.method())?]));
        show("other", jvmti.retransform_classes(&[&env.find_class(jni_str!("java/util/BitSet"))?]));
        Ok(())
    })
}

fn retransform_object(event: &SampledObjectAlloc) -> Result<()> {
    let jvmti = event.jvmti();
    if jvmti.class_name(event.class())? != "java.lang.Class" {
        return Ok(());
    }
    let retransform =
        |env: &mut Env<'_>| jvmti.retransform_classes(&[&env.find_class(jni_str!("java/lang/Object"))?]);
    show("object", event.with_jni(retransform));
    Ok(())
}

/// Looking at metaspace allocates, which would cause the event again.
fn break_when_full(jvmti: &Jvmti, class: &JClass<'_>) -> Result<()> {
    let unused = method(jvmti, class, "unwind")?;
    let set = move |event: &ResourceExhausted| show("set", event.jvmti().set_breakpoint(unused, 0));
    jvmti.subscribe(set).map(Subscription::keep)
}

fn stop_when_unwinding(event: &MethodExit) -> Result<()> {
    if event.jvmti().method_name(event.method())?.name() == "unwind" { stop(event) } else { Ok(()) }
}

/// Forces a return from the `try` in `catching`, and tries to throw at the exit of that and of `locking`.
fn leave_locked(jvmti: &Jvmti, class: &JClass<'_>) -> Result<()> {
    jvmti.set_breakpoint(method(jvmti, class, "catching")?, 0)?;
    jvmti
        .subscribe(|event: &Breakpoint| event.jvmti().force_early_return(event.thread(), JValue::Void))?
        .keep();
    let throw = |event: &MethodExit| -> Result<()> {
        let name = event.jvmti().method_name(event.method())?;
        if matches!(name.name(), "catching" | "locking") {
            show(name.name(), event.throw_new(jni_str!("java/lang/Error"), "late"));
        }
        if name.name() == "catching" { stop(event) } else { Ok(()) }
    };
    jvmti.subscribe_thread(&JThread::null(), throw).map(Subscription::keep)
}

fn return_from_block(jvmti: &Jvmti, class: &JClass<'_>) -> Result<()> {
    let object = jvmti.global_ref(class)?;
    let force = move |event: &Breakpoint| {
        show("forced", event.jvmti().force_early_return(event.thread(), JValue::Object(&object)));
    };
    // After `getstatic`, `dup`, `astore` and `monitorenter`.
    jvmti.set_breakpoint(method(jvmti, class, "inBlock")?, 6)?;
    jvmti.subscribe(force).map(Subscription::keep)
}

fn method(jvmti: &Jvmti, class: &JClass<'_>, name: &str) -> Result<MethodId> {
    let is_it = |method: &MethodId| jvmti.method_name(*method).is_ok_and(|own| own.name() == name);
    jvmti.class_methods(class)?.into_iter().find(is_it).context("there is no such method")
}

fn stop(event: &MethodExit) -> Result<()> {
    let jvmti = event.jvmti();
    let error = event.with_jni(|env| {
        let error = env.new_object(jni_str!("java/lang/Error"), jni_sig!("()V"), &[])?;
        jvmti.global_ref(&env.cast_local::<JThrowable<'_>>(error)?)
    })?;
    show("stop", jvmti.stop_thread(event.thread(), &error));
    Ok(())
}

fn walk(jvmti: &Jvmti) -> Result<()> {
    jvmti.follow_references(None, HeapQuery::new(), |_| Walk::Abort)
}

struct Allocations;

#[jvmti_listener]
impl Allocations {
    /// A walk in here would wait for the one that has caused the event.
    #[jvmti_event(reentrant)]
    fn allocated(&self, event: &SampledObjectAlloc) -> Result<()> {
        static IS_WALKING: AtomicBool = AtomicBool::new(false);

        let jvmti = event.jvmti();
        if jvmti.thread_name(event.thread())? == "main" && !IS_WALKING.swap(true, SeqCst) {
            walk(jvmti)?;
            IS_WALKING.store(false, SeqCst);
        }
        Ok(())
    }
}

fn tag_in_each_walk(jvmti: &Jvmti, env: &mut Env<'_>, class: &JClass<'_>) -> Result<()> {
    let tag = |object: HeapObject<'_>, tag| {
        object.set_tag(tag);
        Walk::Continue
    };
    let tag_item = |item: HeapItem<'_>, value| match item {
        HeapItem::Object(object) | HeapItem::Reference { object, .. } => tag(object, value),
        _ => Walk::Continue,
    };
    let query = HeapQuery::new().class(class);
    let mut tagged = |tag| jvmti.objects_with_tags(env, &[tag]).map(|found| found.len());
    show("new", jvmti.iterate_through_heap(query, |item| tag_item(item, 1)));
    show("old", jvmti.iterate_over_instances_of_class(class, None, |object| tag(object, 1)));
    show("tagged", tagged(1));
    show("strings", jvmti.iterate_through_heap(HeapQuery::new().strings(), |_| Walk::Continue));
    show("counted", jvmti.iterate_over_heap(None, |_| Walk::Continue));
    jvmti.follow_references(None, query, |item| tag_item(item, 2))?;
    jvmti.iterate_through_heap(query, |item| tag_item(item, 3))?;
    show("tagged again", tagged(3));
    show("removed", jvmti.iterate_through_heap(query, |item| tag_item(item, 0)));
    show("left", tagged(3));
    Ok(())
}

/// Tags every object, in a heap that has a humongous one of this size.
fn fetch_all(jvmti: &Jvmti, env: &mut Env<'_>, humongous: u64) -> Result<()> {
    let is_filler = move |object: HeapObject<'_>| object.size() == (1 << 20) - humongous;
    let tagged_fillers = || {
        let mut count = 0;
        let counted = jvmti.iterate_over_heap(Some(true), |object| {
            count += u32::from(is_filler(object));
            Walk::Continue
        });
        counted.map(|()| count)
    };
    jvmti.iterate_over_heap(None, |object| {
        object.set_tag(if is_filler(object) || object.size() > 1000 { 1 } else { 0 });
        Walk::Continue
    })?;
    let (before, large) = (tagged_fillers()?, jvmti.objects_with_tags(env, &[1])?);
    show("fillers before and after", Ok((before, tagged_fillers()?)));
    // This crashes on a class that is not loaded.
    for (object, _) in large {
        let Ok(array) = env.cast_local::<JObjectArray<'_>>(object) else { continue };
        for index in 0..array.len(env)? {
            env.with_local_frame(4, |env| -> Result<()> {
                let element = array.get_element(env, index)?;
                if jvmti.object_class_name(&element).is_ok_and(|name| name == "java.lang.Class") {
                    let class = env.cast_local::<JClass<'_>>(element)?;
                    jvmti.class_loader(env, &class)?;
                }
                Ok(())
            })?;
        }
    }
    Ok(())
}

#[derive(Listener)]
struct Midst;

impl Agent for Midst {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        let jvmti = vm.jvmti();
        // Without that for breakpoints, which keeps the interpreter from fusing instructions.
        if vm.options().flag("watches") {
            let watches =
                Capabilities::GENERATE_FIELD_ACCESS_EVENTS | Capabilities::GENERATE_FIELD_MODIFICATION_EVENTS;
            return jvmti.add_capabilities(watches).map(|()| Self);
        }
        jvmti.add_capabilities(
            Capabilities::TAG_OBJECTS
                | Capabilities::GENERATE_SINGLE_STEP_EVENTS
                | Capabilities::GENERATE_BREAKPOINT_EVENTS
                | Capabilities::GENERATE_METHOD_EXIT_EVENTS
                | Capabilities::RETRANSFORM_CLASSES
                | Capabilities::FORCE_EARLY_RETURN
                | Capabilities::SIGNAL_THREAD,
        )?;
        if vm.options().flag("suspends") {
            jvmti.add_capabilities(Capabilities::SUSPEND)?;
        }
        if vm.options().flag("follows") {
            jvmti.subscribe_methods(Methods::matching("Midst$Large.clear")?, |_: &FieldWritten| {})?.keep();
        }
        if vm.options().flag("catches") {
            jvmti.add_capabilities(Capabilities::GENERATE_EXCEPTION_EVENTS)?;
        }
        if vm.options().flag("early") {
            jvmti.subscribe(|event: &MethodEntry| _ = event.with_jni(|_| Ok(())))?.keep();
        }
        jvmti.set_local_storage(jvmti.raw_monitor("forgotten", ())?)?;
        Ok(Self)
    }
}

export_agent!(steps::bind, Midst);
