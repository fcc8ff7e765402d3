//! The native methods of `Matrix.java`.

use std::process::{self, Command};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Once};
use std::thread;
use std::time::Duration;

use jvmti_agent::jni::Env;
use jvmti_agent::jni::objects::JThrowable;
use jvmti_agent::prelude::*;
use jvmti_agent::{EventId, HeapItem, HeapQuery, NativeMethod, Walk};

use crate::cell::Occasion;
use crate::dice::Dice;
use crate::events::{FOLLOWED, subscribe_followed};
use crate::matrix;
use crate::subjects::{CLASS_POOL, FIELD_POOL, Held, METHOD_POOL, OBJECT_POOL, STOP, THREAD_POOL};

const NATIVES: &[NativeMethod] = &[
    native_method! { static fn offer_thread(name: JString, thread: JThread, is_weak: jboolean) },
    native_method! { static fn offer_class(name: JString, class: JClass, is_weak: jboolean) },
    native_method! { static fn offer_object(name: JString, object: JObject, is_weak: jboolean) },
    native_method! { static fn begin(stop: JThrowable) },
    native_method! { static fn step_through() },
    native_method! { static fn visit() },
    native_method! { static fn next_round() -> JString },
    native_method! { static fn is_time_to_follow() -> jboolean },
    native_method! { static fn follow() },
    native_method! { static fn finish() },
];

/// For any class that has `static native void idle()`.
pub(crate) const IDLE: NativeMethod = native_method! { static fn idle() };

const FETCHED: i64 = 77;

pub(crate) fn bind(event: &ClassPrepare) {
    let jvmti = event.jvmti();
    match jvmti.class_name(event.class()).as_deref() {
        Ok("Matrix") => jvmti.register_natives(event.class(), NATIVES).expect("the workload's natives"),
        // A stop may be on its way to this thread.
        Ok("VictimPlugin") => _ = jvmti.register_natives(event.class(), &[IDLE]),
        _ => {}
    }
}

fn idle(_: &mut Env<'_>, _: JClass<'_>) -> Result<()> {
    Ok(())
}

/// A weak reference is leaked, because `jni` cannot drop one in every event.
macro_rules! hold {
    ($env:expr, $object:expr, $is_weak:expr) => {
        if $is_weak {
            Arc::new(&**Box::leak(Box::new($env.new_weak_ref($object)?)))
        } else {
            Arc::new(matrix().jvmti.global_ref($object)?)
        }
    };
}

fn offer_thread(
    env: &mut Env<'_>,
    _: JClass<'_>,
    name: JString<'_>,
    thread: JThread<'_>,
    is_weak: bool,
) -> Result<()> {
    THREAD_POOL.put(&name.try_to_string(env)?, hold!(env, &thread, is_weak));
    Ok(())
}

fn offer_class(
    env: &mut Env<'_>,
    _: JClass<'_>,
    name: JString<'_>,
    class: JClass<'_>,
    is_weak: bool,
) -> Result<()> {
    put_class(&name.try_to_string(env)?, hold!(env, &class, is_weak));
    Ok(())
}

fn put_class(name: &str, class: Held<'static, JClass<'static>>) {
    let jvmti = &matrix().jvmti;
    METHOD_POOL.put(name, jvmti.class_methods(&class).unwrap_or_default().into());
    FIELD_POOL.put(name, jvmti.class_fields(&class).unwrap_or_default().into());
    CLASS_POOL.put(name, class);
}

/// Java has no name for the classes that the JVM spins for method handles.
fn find_lambda_form(jvmti: &Jvmti, env: &mut Env<'_>) -> Result<()> {
    let is_form = |name: String| name.starts_with("java.lang.invoke.LambdaForm$") && name.contains('/');
    let classes = jvmti.loaded_classes(env)?;
    let form = classes.iter().find(|class| jvmti.class_name(class).is_ok_and(is_form));
    put_class("lambda-form", Arc::new(jvmti.global_ref(form.context("no lambda form is loaded")?)?));
    Ok(())
}

fn offer_object(
    env: &mut Env<'_>,
    _: JClass<'_>,
    name: JString<'_>,
    object: JObject<'_>,
    is_weak: bool,
) -> Result<()> {
    OBJECT_POOL.put(&name.try_to_string(env)?, hold!(env, &object, is_weak));
    Ok(())
}

fn begin(_: &mut Env<'_>, _: JClass<'_>, stop: JThrowable<'_>) -> Result<()> {
    let jvmti = &matrix().jvmti;
    let stop = jvmti.global_ref(&stop)?;
    STOP.get_or_init(|| stop);
    jvmti.with_jni(|env| fetch(jvmti, env, &Dice::new(matrix().seed)))?;
    jvmti.with_jni(|env| find_lambda_form(jvmti, env))?;
    note_running_methods(jvmti);
    if jvmti.version().jdk() >= 11 {
        jvmti.set_heap_sampling_interval(1024)?;
    }
    matrix().begin();
    jvmti.spawn_thread("agent", |_| {
        matrix().visit("AgentThread", &Occasion::default());
        Ok(())
    })?;
    thread::spawn(|| matrix().visit("UnattachedThread", &Occasion::default()));
    Ok(())
}

fn step_through(env: &mut Env<'_>, _: JClass<'_>) -> Result<()> {
    let jvmti = &matrix().jvmti;
    let thread = jvmti.current_thread(env)?;
    [
        EventId::SINGLE_STEP,
        EventId::METHOD_ENTRY,
        EventId::METHOD_EXIT,
        EventId::FRAME_POP,
        EventId::FIELD_ACCESS,
        EventId::FIELD_MODIFICATION,
    ]
    .into_iter()
    .try_for_each(|event| jvmti.enable_event(event, Some(&thread)))
}

fn visit(_: &mut Env<'_>, _: JClass<'_>) -> Result<()> {
    matrix().visit("NativeMethod", &Occasion::default());
    Ok(())
}

/// Provokes what Java cannot, and names the columns that have cells left.
fn next_round<'l>(env: &mut Env<'l>, _: JClass<'l>) -> Result<JString<'l>> {
    static ROUND: AtomicUsize = AtomicUsize::new(0);
    let (pending, round) = (matrix().pending(), ROUND.fetch_add(1, Relaxed));
    matrix().show_progress(round, &pending);
    provoke(&pending, round).or_else(|error| if matrix().is_detaching() { Ok(()) } else { Err(error) })?;
    Ok(env.new_string(pending.join(" "))?)
}

fn is_time_to_follow(_: &mut Env<'_>, _: JClass<'_>) -> Result<bool> {
    let pending = matrix().pending();
    Ok(!pending.is_empty() && pending.iter().all(|column| FOLLOWED.contains(column)))
}

/// It gives up after a while, so that the next round can replace a victim that has ended.
fn follow(_: &mut Env<'_>, _: JClass<'_>) -> Result<()> {
    let _subscriptions = match subscribe_followed(&matrix().jvmti) {
        Err(_) if matrix().is_detaching() => return Ok(()),
        subscribed => subscribed?,
    };
    for _ in (0..300).take_while(|_| !matrix().pending().is_empty()) {
        thread::sleep(Duration::from_millis(10));
    }
    Ok(())
}

/// Provokes `ProcessExit`, in place of the JVM's end. A launcher's thread is one that the JVM does not know.
fn finish(_: &mut Env<'_>, _: JClass<'_>) -> Result<()> {
    match matrix().exit.as_deref() {
        None => Ok(()),
        Some("attached") => process::exit(0),
        Some(_) => thread::spawn(|| process::exit(0)).join().expect("the process ends"),
    }
}

fn provoke(pending: &[&str], round: usize) -> Result<()> {
    static DUMP: Once = Once::new();
    let jvmti = &matrix().jvmti;
    watch_victims(jvmti)?;
    note_running_methods(jvmti);
    if round.is_multiple_of(8) {
        jvmti.with_jni(|env| fetch(jvmti, env, &Dice::new((matrix().seed, round))))?;
    }
    if pending.contains(&"ObjectFree") {
        jvmti.with_jni(|env| jvmti.set_tag(&env.new_string("garbage")?.into(), 1))?;
    }
    if pending.contains(&"HeapWalk") {
        jvmti.iterate_through_heap(HeapQuery::new(), |_| {
            matrix().visit("HeapWalk", &Occasion::default());
            Walk::Abort
        })?;
    }
    // The JVM generates little code of its own once it runs.
    if pending.contains(&"DynamicCodeGenerated") && round > 8 {
        jvmti.generate_events(EventId::DYNAMIC_CODE_GENERATED)?;
    }
    if pending.contains(&"DataDumpRequest") {
        DUMP.call_once(|| {
            let signal = if cfg!(windows) {
                let jcmd = std::env::current_exe().expect("the path of java").with_file_name("jcmd");
                Command::new(jcmd).args([&process::id().to_string(), "JVMTI.data_dump"]).status()
            } else {
                Command::new("sh").args(["-c", &format!("kill -QUIT {}", process::id())]).status()
            };
            assert!(signal.is_ok_and(|status| status.success()), "no SIGQUIT for this JVM");
        });
    }
    Ok(())
}

/// The rows and each redefinition clear breakpoints and watches. Setting one that is still there is an error.
fn watch_victims(jvmti: &Jvmti) -> Result<()> {
    let victim = CLASS_POOL.get("victim-class").context("no victim")?;
    for method in jvmti.class_methods(&victim)? {
        if jvmti.method_name(method)?.name().starts_with("marked") {
            for location in 0..12 {
                let _ = jvmti.set_breakpoint(method, location);
            }
        }
    }
    for field in jvmti.class_fields(&victim)? {
        let _ = jvmti.set_field_access_watch(&victim, field);
        let _ = jvmti.set_field_modification_watch(&victim, field);
    }
    Ok(())
}

/// After a redefinition, these are obsolete.
fn note_running_methods(jvmti: &Jvmti) {
    if let Some(Ok(frames)) = THREAD_POOL.get("interpreted-victim").map(|thread| jvmti.frames(&thread, 8))
        && !frames.is_empty()
    {
        METHOD_POOL.put("running-method", frames.iter().map(|frame| frame.method()).collect());
    }
}

/// Takes subjects straight from the heap, which also has archived classes and the collector's fillers.
fn fetch(jvmti: &Jvmti, env: &mut Env<'_>, dice: &Dice) -> Result<()> {
    for name in [jni_str!("java/lang/Class"), jni_str!("[I")] {
        let class = env.find_class(name)?;
        let (mut seen, mut left, chosen) = (0, 100, dice.below(16));
        let mut pick = |item: HeapItem<'_>| {
            seen += 1;
            if let HeapItem::Object(object) | HeapItem::Reference { object, .. } = item
                && object.tag() == 0
                && (seen % 16 == chosen || object.size() > 4096)
            {
                left -= 1;
                object.set_tag(FETCHED);
            }
            if left > 0 { Walk::Continue } else { Walk::Abort }
        };
        let query = HeapQuery::new().class(&class);
        match jvmti.iterate_through_heap(query, &mut pick) {
            // Under some collectors an iteration gives no first tag.
            Err(error) if error.code() == Some(jvmti_agent::ErrorCode::NOT_AVAILABLE) => {
                jvmti.follow_references(None, query, pick)
            }
            iterated => iterated,
        }?;
        let mut found = jvmti.objects_with_tags(env, &[FETCHED])?;
        found.iter().try_for_each(|(object, _)| jvmti.set_tag(object, 0))?;
        dice.shuffle(&mut found);
        let Some((object, _)) = found.pop() else { continue };
        OBJECT_POOL.put("fetched-object", Arc::new(jvmti.global_ref(&object)?));
        if let Ok(class) = env.cast_local::<JClass<'_>>(object) {
            CLASS_POOL.put("fetched-class", Arc::new(jvmti.global_ref(&class)?));
        }
    }
    Ok(())
}
