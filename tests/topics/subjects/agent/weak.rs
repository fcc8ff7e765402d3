//! jni's `Weak` derefs to an ordinary reference, which is not null even when its object is gone.

use jvmti_agent::jni::objects::{JClassLoader, JThrowable};
use jvmti_agent::{HeapQuery, Walk};

use std::sync::Mutex;

use jvmti_agent::GlobalRef;
use jvmti_agent::jni::strings::JNIStr;

use super::*;

fn show(what: &str, result: Result<impl Debug>) {
    match result {
        Ok(value) => println!("{what}: {value:?}"),
        Err(error) => println!("{what}: {:?} {error}", error.code()),
    }
}

fn make<'l>(env: &mut Env<'l>, method: &JNIStr) -> Result<JObject<'l>> {
    Ok(env.call_static_method(jni_str!("Subjects"), method, jni_sig!("()Ljava/lang/Object;"), &[])?.l()?)
}

pub(crate) const NEEDED: Capabilities = Capabilities::TAG_OBJECTS
    .union(Capabilities::SUSPEND)
    .union(Capabilities::SIGNAL_THREAD)
    .union(Capabilities::REDEFINE_CLASSES)
    .union(Capabilities::RETRANSFORM_CLASSES)
    .union(Capabilities::GET_MONITOR_INFO)
    .union(Capabilities::GET_OWNED_MONITOR_INFO)
    .union(Capabilities::GET_CURRENT_CONTENDED_MONITOR)
    .union(Capabilities::GET_THREAD_CPU_TIME);

pub(crate) fn cleared(jvmti: &Jvmti, env: &mut Env<'_>) -> Result<()> {
    macro_rules! doomed {
        ($method:literal, $kind:ident) => {
            jvmti.with_jni(|env| {
                let object = make(env, jni_str!($method))?;
                let object = env.cast_local::<$kind<'_>>(object)?;
                Ok(env.new_weak_ref(object)?)
            })?
        };
    }
    let (class, thread) = (doomed!("doomedClass", JClass), doomed!("doomedThread", JThread));
    let (loader, throwable) = (doomed!("doomedLoader", JClassLoader), doomed!("doomedThrowable", JThrowable));
    jvmti.force_garbage_collection()?;
    assert!(class.is_garbage_collected(env)? && thread.is_garbage_collected(env)?);
    assert!(loader.is_garbage_collected(env)? && throwable.is_garbage_collected(env)?);
    let (class, thread, object): (&JClass<'_>, &JThread<'_>, &JObject<'_>) = (&class, &thread, &loader);
    let (own, live) = (jvmti.current_thread(env)?, env.find_class(jni_str!("java/lang/String"))?);
    let field = jvmti.class_fields(&live)?[0];

    macro_rules! refused {
        ($($call:expr;)*) => {$(

            assert!($call.is_err(), stringify!($call));
        )*};
    }
    refused! {
        jvmti.class_name(class);
        jvmti.class_status(class);
        jvmti.class_methods(class);
        jvmti.class_loader(env, class);
        jvmti.constant_pool(class);
        jvmti.field_name(class, field);
        jvmti.register_natives(class, &[]);
        jvmti.redefine_classes(&[(class, &[0])]);
        jvmti.iterate_through_heap(HeapQuery::new().class(class), |_| Walk::Abort);
        jvmti.iterate_over_instances_of_class(class, None, |_| Walk::Abort);
        jvmti.iterate_over_objects_reachable_from_object(object, |_, _, _| Walk::Abort);
        jvmti.follow_references(Some(object), HeapQuery::new(), |_| Walk::Abort);
        jvmti.named_module(env, Some(object), "java.lang");
        jvmti.object_size(object);
        jvmti.object_hash_code(object);
        jvmti.set_tag(object, 1);
        jvmti.monitor_usage(env, object);
        jvmti.thread_group_info(env, object);
        jvmti.is_modifiable_module(object);
        jvmti.add_module_reads(object, object);
        jvmti.thread_name(thread);
        jvmti.thread_state(thread);
        jvmti.thread_cpu_time(thread);
        jvmti.frames(thread, 1);
        jvmti.frame_count(thread);
        jvmti.stacks(&[thread], 1);
        jvmti.stacks(&[&own, thread], 1);
        jvmti.owned_monitors(env, thread);
        jvmti.contended_monitor(env, thread);
        jvmti.notify_frame_pop(thread, 0);
        jvmti.suspend_thread(thread);
        jvmti.resume_thread(thread);
        jvmti.suspend_threads(&[thread]).and_then(|mut each| each.remove(0));
        jvmti.suspend_all_virtual_threads(&[thread]);
        jvmti.interrupt_thread(thread);
        jvmti.stop_thread(&own, &throwable);
        jvmti.virtual_thread(env, thread);
        jvmti.carrier_thread(env, thread);
        jvmti.enable_event(EventId::METHOD_ENTRY, Some(thread));
    }
    show("global", jvmti.global_ref(object));
    show("weak", jvmti.weak_ref(object));

    show("class name", jvmti.object_class_name(object));
    show("loader", jvmti.class_loader_classes(env, Some(object)).map(|classes| classes.len()));
    Ok(())
}

static LAST_HOLD: Mutex<Option<GlobalRef<JClass<'static>>>> = Mutex::new(None);

/// The second class loses its last strong reference while the first is in the load hook.
pub(crate) fn cleared_midway(jvmti: &Jvmti, env: &mut Env<'_>) -> Result<()> {
    let first = env.find_class(jni_str!("Subjects$Loader"))?;
    let second = jvmti.with_jni(|env| {
        let class = make(env, jni_str!("doomedClass"))?;
        let class = env.cast_local::<JClass<'_>>(class)?;
        *LAST_HOLD.lock().unwrap() = Some(jvmti.global_ref(&class)?);
        Ok(env.new_weak_ref(class)?)
    })?;
    jvmti.enable_event(EventId::CLASS_FILE_LOAD_HOOK, None)?;
    let result = jvmti.retransform_classes(&[&first, &second]);
    jvmti.disable_event(EventId::CLASS_FILE_LOAD_HOOK, None)?;
    show("midway", result.map(|()| LAST_HOLD.lock().unwrap().is_none()));
    jvmti.force_garbage_collection()?;
    show("let go", Ok(second.is_garbage_collected(env)?));
    Ok(())
}

pub(crate) fn let_go(event: &ClassFileLoadHook) -> Result<()> {
    if event.class_being_redefined().is_none() {
        return Ok(());
    }
    LAST_HOLD.lock().unwrap().take();
    event.with_jni(|_| event.jvmti().force_garbage_collection())
}
