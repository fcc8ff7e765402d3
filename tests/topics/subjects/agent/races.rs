//! Calls whose subject `Races` changes after it was checked.

use jvmti_agent::jni::objects::JByteArray;
use jvmti_agent::{HeapQuery, Walk};

use super::*;

pub(crate) const NEEDED: Capabilities =
    Capabilities::ACCESS_LOCAL_VARIABLES.union(Capabilities::GENERATE_BREAKPOINT_EVENTS);

/// Reads the variable of the native method's caller.
pub(crate) fn local(jvmti: &Jvmti, env: &mut Env<'_>) -> Result<()> {
    println!("local: {:?}", jvmti.local(env, &JThread::null(), 1, 0));
    Ok(())
}

pub(crate) fn redefine(jvmti: &Jvmti, env: &mut Env<'_>, file: JObject<'_>) -> Result<()> {
    let file = env.cast_local::<JByteArray<'_>>(file)?;
    let class = env.find_class(jni_str!("Races$Before"))?;
    println!("redefined: {:?}", jvmti.redefine_classes(&[(&class, &env.convert_byte_array(file)?)]));
    Ok(())
}

/// Walks the objects of a class to which the agent has only a weak reference.
pub(crate) fn walk(jvmti: &Jvmti, env: &mut Env<'_>, name: &str) -> Result<()> {
    let class = env.with_local_frame(8, |env| {
        let class = env.get_static_field(jni_str!("Races"), jni_str!("doomed"), jni_sig!(JClass))?.l()?;
        let class = env.cast_local::<JClass<'_>>(class)?;
        env.new_weak_ref(class)
    })?;
    let query = HeapQuery::new().class(&class);
    let walked = match name {
        "instances" => jvmti.iterate_over_instances_of_class(&class, None, |_| Walk::Continue),
        "heap" => jvmti.iterate_through_heap(query, |_| Walk::Continue),
        _ => jvmti.follow_references(None, query, |_| Walk::Continue),
    };
    println!("{name}: {walked:?}");
    Ok(())
}

pub(crate) fn frames(jvmti: &Jvmti, thread: &JThread<'_>) -> Result<()> {
    println!("frames: {:?}", jvmti.frames(thread, 77).map(drop).map_err(|error| error.code()));
    Ok(())
}

pub(crate) fn frames_of_ending(jvmti: &Jvmti, env: &mut Env<'_>) -> Result<()> {
    let is_it = |thread: &JThread<'_>| jvmti.thread_name(thread).is_ok_and(|name| name == "ending");
    frames(jvmti, &jvmti.all_threads(env)?.into_iter().find(is_it).context("no thread is ending")?)
}

/// Asks twice for each, and the C agent `freed_ids` spoils the first answer.
pub(crate) fn ids(jvmti: &Jvmti, env: &mut Env<'_>) -> Result<()> {
    jvmti.retransform_classes(&[&env.find_class(jni_str!("Subjects$Narrow"))?])?;
    let thread = &jvmti.current_thread(env)?;
    let frames = jvmti.frames(thread, 77)? == jvmti.frames(thread, 77)?;
    let frame = jvmti.frame(thread, 2)? == jvmti.frame(thread, 2)?;
    let stacks = jvmti.stacks(&[thread], 77)? == jvmti.stacks(&[thread], 77)?;
    println!("real: {:?}", [frames, frame, stacks]);
    Ok(())
}

/// Weaving makes the running `Subjects.divide` obsolete.
pub(crate) fn event_ids(jvmti: &Jvmti) -> Result<()> {
    jvmti.subscribe_methods(Methods::matching("Subjects.divide")?, |_: &MethodEntered| {})?.keep();
    let thrown = |event: &Exception| {
        if event.jvmti().object_class_name(event.exception())? == "java.lang.ArithmeticException" {
            let name = |method| event.jvmti().method_name(method).map(|name| name.name().to_owned()).ok();
            println!("thrown: {:?}", [name(event.method()), event.catch_method().and_then(name)]);
        }
        Ok::<_, Error>(())
    };
    jvmti.subscribe(thrown).map(Subscription::keep)
}

/// Names the methods in the events that have no frame for them, after a redefinition.
pub(crate) fn code_ids(jvmti: &Jvmti, class: &JClass<'_>) -> Result<()> {
    fn lonely<'l>(_: &mut Env<'l>, _: JClass<'l>) -> Result<()> {
        Ok(())
    }

    jvmti.subscribe_methods(Methods::matching("Subjects.divide")?, |_: &MethodEntered| {})?.keep();
    let compiled = |event: &CompiledMethodLoad| {
        let is_named = |method| event.jvmti().method_name(method).is_ok();
        let mut frames = event.inline_records().flat_map(|record| record.frames());
        let (own, inlined) = (is_named(event.method()), frames.all(|frame| is_named(frame.method())));
        println!("compiled: {own} {inlined}");
    };
    jvmti.subscribe(compiled)?.keep();
    let _bound = jvmti.subscribe(|event: &NativeMethodBind| {
        println!("bound: {}", event.jvmti().method_name(event.method()).is_ok());
    })?;
    jvmti.register_natives(class, &[native_method! { static fn lonely() }])
}

pub(crate) fn set_first_breakpoint(jvmti: &Jvmti, class: &JClass<'_>) -> Result<()> {
    show("set", jvmti.set_breakpoint(jvmti.class_methods(class)?[0], 0));
    Ok(())
}

/// On two threads that are not Java's: one of Rust's, and the JVM's own in a heap walk.
pub(crate) fn clear_from_outside(jvmti: &Jvmti, class: &JClass<'_>) -> Result<()> {
    let method = jvmti.class_methods(class)?[0];
    let clear = || println!("cleared: {}", jvmti.clear_breakpoint(method, 1).is_ok());
    std::thread::scope(|scope| _ = scope.spawn(clear));
    jvmti.iterate_through_heap(HeapQuery::new(), |_| {
        clear();
        Walk::Abort
    })
}

/// Watches the fields that this crate's checks read.
pub(crate) fn watch_checks(jvmti: &Jvmti, env: &mut Env<'_>, subject: &JClass<'_>) -> Result<()> {
    let read = |event: &FieldAccess| -> Result<()> {
        println!("read by {}", event.jvmti().method_name(event.method())?);
        Ok(())
    };
    let _subscription = jvmti.subscribe_thread(&JThread::null(), read)?;
    let loader = jvmti.class_loader(env, subject)?.context("the class has no loader")?;
    for name in [jni_str!("java/lang/Class"), jni_str!("java/lang/ClassLoader")] {
        let class = env.find_class(name)?;
        for field in jvmti.class_fields(&class)? {
            match jvmti.set_field_access_watch(&class, field) {
                Err(error) if jvmti.version().jdk() >= 24 => println!("refused: {error}"),
                watched => watched?,
            }
        }
    }
    jvmti.set_breakpoint(jvmti.class_methods(subject)?[0], 0)?;
    env.with_local_frame(8, |env| jvmti.class_loader_classes(env, Some(&loader)).map(drop))?;
    println!("checked");
    // Outside `with_jni`, this one is the application's.
    env.get_field(&loader, jni_str!("parent"), jni_sig!("Ljava/lang/ClassLoader;"))?;
    Ok(())
}

/// Runs in a compiled native method, with `FieldAccess` off.
pub(crate) fn read_watched(jvmti: &Jvmti, env: &mut Env<'_>) -> Result<()> {
    let (class, own) = (env.find_class(jni_str!("Subjects"))?, jvmti.find_class("Subjects")?);
    let fields = jvmti.class_fields(&class)?;
    fields.iter().try_for_each(|&field| jvmti.set_field_access_watch(&class, field))?;
    show("watched", own.static_field("kept"));
    show("other", jvmti.find_class("java.lang.Long")?.static_field("SIZE")?.get::<i32>());
    fields.iter().try_for_each(|&field| jvmti.clear_field_access_watch(&class, field))?;
    show("cleared", own.static_field("kept").map(|kept| kept.is_null()));
    Ok(())
}

/// Watches the field that the native methods of `FileOutputStream` read. With the event on for another thread,
/// HotSpot looks for watches on this one too, which still runs compiled code.
pub(crate) fn watch_descriptor(jvmti: &Jvmti, env: &mut Env<'_>, other: &JThread<'_>) -> Result<()> {
    jvmti.subscribe_thread(other, |_: &FieldAccess| {})?.keep();
    let class = env.find_class(jni_str!("java/io/FileDescriptor"))?;
    for field in jvmti.class_fields(&class)? {
        if jvmti.field_name(&class, field)? == "fd" {
            show("reads", jvmti.set_field_access_watch(&class, field));
            show("writes", jvmti.set_field_modification_watch(&class, field));
        }
    }
    Ok(())
}

/// The same for a field that the application's native code reads.
pub(crate) fn watch_value(jvmti: &Jvmti, env: &mut Env<'_>, other: &JThread<'_>) -> Result<()> {
    jvmti.subscribe_thread(other, |_: &FieldAccess| println!("another thread's event"))?.keep();
    let class = env.find_class(jni_str!("Watched"))?;
    jvmti.set_field_access_watch(&class, jvmti.class_fields(&class)?[0])
}

/// Sets and clears that watch, while other threads read the field.
pub(crate) fn toggle_value(jvmti: &Jvmti, env: &mut Env<'_>, other: &JThread<'_>) -> Result<()> {
    let _event = jvmti.subscribe_thread(other, |_: &FieldAccess| {})?;
    let class = env.find_class(jni_str!("Watched"))?;
    let (field, pause) = (jvmti.class_fields(&class)?[0], std::time::Duration::from_millis(2));
    for _ in 0..200 {
        std::thread::sleep(pause);
        jvmti.set_field_access_watch(&class, field)?;
        std::thread::sleep(pause);
        jvmti.clear_field_access_watch(&class, field)?;
    }
    println!("toggled");
    Ok(())
}

/// Follows the reads of some methods, and then acts as a compiled native method of the JDK that was still running.
pub(crate) fn follow_reads(jvmti: &Jvmti, env: &mut Env<'_>, descriptor: &JObject<'_>) -> Result<()> {
    follow("Subjects.peek", jvmti)?;
    println!("descriptor: {}", env.get_field(descriptor, jni_str!("fd"), jni_sig!("I"))?.i()?);
    Ok(())
}

pub(crate) fn follow(methods: &'static str, jvmti: &Jvmti) -> Result<()> {
    let read = move |event: &FieldRead| -> Result<()> {
        let field = event.field();
        println!("{methods} reads {}", event.jvmti().field_name(field.class(), field.id())?);
        Ok(())
    };
    jvmti.subscribe_methods(Methods::matching(methods)?, read).map(Subscription::keep)
}
