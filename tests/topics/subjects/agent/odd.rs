//! Classes and threads that are of the right type, and lack what a function looks for in them.

use std::cell::Cell;

use jvmti_agent::{HeapQuery, Walk};

use super::*;

pub(crate) const NEEDED: Capabilities = Capabilities::TAG_OBJECTS
    .union(Capabilities::SUSPEND)
    .union(Capabilities::SIGNAL_THREAD)
    .union(Capabilities::REDEFINE_CLASSES)
    .union(Capabilities::RETRANSFORM_CLASSES)
    .union(Capabilities::GET_SOURCE_DEBUG_EXTENSION)
    .union(Capabilities::GET_OWNED_MONITOR_INFO)
    .union(Capabilities::GET_OWNED_MONITOR_STACK_DEPTH_INFO)
    .union(Capabilities::GET_CURRENT_CONTENDED_MONITOR)
    .union(Capabilities::GET_THREAD_CPU_TIME)
    .union(Capabilities::GENERATE_FRAME_POP_EVENTS)
    .union(Capabilities::GENERATE_FIELD_ACCESS_EVENTS)
    .union(Capabilities::ACCESS_LOCAL_VARIABLES)
    .union(Capabilities::POP_FRAME)
    .union(Capabilities::FORCE_EARLY_RETURN);

/// Whether each is an answer or a refusal differs between JDKs. The JVM must survive it.
macro_rules! survived {
    ($($call:expr;)*) => { $(let _ = $call;)* };
}

macro_rules! refused {
    ($($call:expr;)*) => { $(assert!($call.is_err(), stringify!($call));)* };
}

pub(crate) fn class(jvmti: &Jvmti, env: &mut Env<'_>, class: &JClass<'_>) -> Result<()> {
    let string = env.find_class(jni_str!("java/lang/String"))?;
    let fields = jvmti.class_fields(&string)?;
    let module = jvmti.named_module(env, None, "java.lang").ok().flatten().unwrap_or_default();
    survived! {
        jvmti.class_name(class);
        jvmti.class_status(class);
        jvmti.class_generic_signature(class);
        jvmti.class_modifiers(class);
        jvmti.class_methods(class);
        jvmti.class_fields(class);
        jvmti.class_loader(env, class);
        jvmti.class_version(class);
        jvmti.constant_pool(class);
        jvmti.is_interface(class);
        jvmti.is_array_class(class);
        jvmti.implemented_interfaces(env, class);
        jvmti.source_file_name(class);
        jvmti.source_debug_extension(class);
        jvmti.object_size(class);
        jvmti.register_natives(class, &[]);
        jvmti.iterate_through_heap(HeapQuery::new().class(class), |_| Walk::Abort);
        jvmti.follow_references(Some(class), HeapQuery::new().class(class).fields(), |_| Walk::Skip);
        jvmti.iterate_over_instances_of_class(class, None, |_| Walk::Abort);
        jvmti.iterate_over_objects_reachable_from_object(class, |_, _, _| Walk::Skip);
        jvmti.add_module_uses(&module, class);
        jvmti.add_module_provides(&module, class, class);
        jvmti.retransform_classes(&[class]);
    }
    refused! {
        jvmti.register_natives(class, &[steps::RUN]);
        jvmti.redefine_classes(&[(class, &[])]);
        jvmti.class_loader_classes(env, Some(&string));
    }
    for field in fields {
        refused! {
            jvmti.field_name(class, field);
            jvmti.set_field_access_watch(class, field);
        }
    }
    Ok(())
}

pub(crate) fn thread(jvmti: &Jvmti, env: &mut Env<'_>, thread: &JThread<'_>) -> Result<()> {
    let own = jvmti.current_thread(env)?;
    survived! {
        jvmti.thread_info(env, thread);
        jvmti.thread_state(thread);
        jvmti.stacks(&[thread], 0);
        jvmti.stacks(&[&own, thread, &own, thread], usize::MAX);
        jvmti.suspend_threads(&[thread, thread]);
        jvmti.resume_threads(&[thread, thread]);
        jvmti.virtual_thread(env, thread);
        jvmti.carrier_thread(env, thread);
    }
    refused! {
        jvmti.frames(thread, usize::MAX);
        jvmti.frame(thread, usize::MAX);
        jvmti.thread_cpu_time(thread);
        jvmti.owned_monitors(env, thread);
        jvmti.owned_monitors_with_depths(env, thread);
        jvmti.contended_monitor(env, thread);
        jvmti.notify_frame_pop(thread, 0);
        jvmti.suspend_thread(thread);
        jvmti.resume_thread(thread);
        jvmti.interrupt_thread(thread);
        jvmti.local(env, thread, 0, 0);
        jvmti.pop_frame(thread);
        jvmti.force_early_return(thread, JValue::Void);
        jvmti.enable_event(EventId::EXCEPTION, Some(thread));
    }
    Ok(())
}

/// It could name one thread for the checks, and another for the call.
struct Fickle<'a, 'l>(&'a JThread<'l>, Cell<usize>);

impl<'l> AsRef<JThread<'l>> for Fickle<'_, 'l> {
    fn as_ref(&self) -> &JThread<'l> {
        self.1.set(self.1.get() + 1);
        self.0
    }
}

pub(crate) fn fickle(jvmti: &Jvmti, thread: &JThread<'_>) -> Result<()> {
    let lists = [(); 3].map(|()| [Fickle(thread, 0.into())]);
    jvmti.suspend_threads(&lists[0])?;
    jvmti.resume_threads(&lists[1])?;
    jvmti.stacks(&lists[2], 1)?;
    println!("asked {:?}", lists.map(|[fickle]| fickle.1.get()));
    Ok(())
}
