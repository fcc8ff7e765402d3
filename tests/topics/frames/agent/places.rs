//! Forced returns, popped frames and changed locals, at breakpoints that are each reached once.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use jvmti_agent::jni::objects::JThrowable;
use jvmti_agent::jni::strings::JNIString;

use super::*;

pub(crate) const NEEDED: Capabilities = Capabilities::FORCE_EARLY_RETURN
    .union(Capabilities::POP_FRAME)
    .union(Capabilities::SUSPEND)
    .union(Capabilities::ACCESS_LOCAL_VARIABLES)
    .union(Capabilities::GENERATE_BREAKPOINT_EVENTS)
    .union(Capabilities::GENERATE_FRAME_POP_EVENTS)
    .union(Capabilities::GENERATE_METHOD_EXIT_EVENTS);

const BREAKPOINTS: &[(&str, &str, i64)] = &[
    ("Places", "atField", 1),
    ("Places", "atReturn", 4),
    ("Places", "atCall", 2),
    ("Places", "atStatement", 3),
    ("Places", "objectAtStart", 0),
    ("Places", "objectAtReturn", 2),
    ("Places", "objectInHandler", 0),
    ("Places", "objectInReport", 0),
    ("Places", "stoppedBefore", 0),
    ("Places", "stoppedAfter", 0),
    ("Places", "stoppedByAnother", 0),
    ("Places", "inBlock", 6),
    ("Places", "lie", 8),
    ("Places", "truth", 2),
    ("Places", "reused", 5),
    ("Places", "retyped", 7),
    ("Places", "reassigned", 4),
    ("Places$Early", "<init>", 0),
    ("Places$Late", "<init>", 4),
    ("Places$Twice", "<init>", 4),
    ("Places$Plain", "<init>", 0),
    ("java/util/BitSet", "flip", 0),
];

static WANTS_COLLECTION: AtomicBool = AtomicBool::new(false);

/// Gives `Places` what javac never writes: a variable table that lies, and parameter slots that change their type.
pub(crate) fn patch(event: &ClassFileLoadHook) -> Result<()> {
    if event.name().is_none_or(|name| name.to_str() != "Places") {
        return Ok(());
    }
    let mut bytes = event.class_data().to_vec();
    let edits: [(&[u8], &[u8]); 3] = [
        (b"LPlaces$Narrow;", b"LPlaces$Spread;"),
        (b"\x12\x34\x3c\x1b", b"\x12\x34\x3b\x1a"),
        (b"\xbc\x0a\x4c\x2b", b"\xbc\x0a\x4b\x2a"),
    ];
    for (old, new) in edits {
        let start = bytes.windows(old.len()).position(|found| found == old).expect("javac writes this");
        bytes[start..][..new.len()].copy_from_slice(new);
    }
    event.set_class_data(bytes)
}

pub(crate) fn arm(jvmti: &Jvmti, env: &mut Env<'_>) -> Result<()> {
    for &(class, name, location) in BREAKPOINTS {
        let class = env.find_class(JNIString::new(class))?;
        for method in jvmti.class_methods(&class)? {
            if jvmti.method_name(method)?.name() == name {
                jvmti.set_breakpoint(method, location)?;
            }
        }
        env.delete_local_ref(class);
    }
    jvmti.subscribe(reached)?.keep();
    // It stands for another thread's collection during the exit. No handler of `MethodExit` saves the result.
    let collect = |event: &FramePop| match WANTS_COLLECTION.swap(false, SeqCst) {
        true => event.jvmti().force_garbage_collection(),
        false => Ok(()),
    };
    jvmti.subscribe(collect)?.keep();
    Ok(())
}

fn reached(event: &Breakpoint) -> Result<()> {
    let (jvmti, thread) = (event.jvmti(), event.thread());
    jvmti.clear_breakpoint(event.method(), event.location())?;
    let name = jvmti.method_name(event.method())?.to_string();
    let force = |value: JValue<'_>| {
        jvmti.notify_frame_pop(thread, 0)?;
        jvmti.force_early_return(thread, value).inspect(|()| WANTS_COLLECTION.store(true, SeqCst))
    };
    let new = |class: &str| {
        event
            .with_jni(|env| jvmti.global_ref(&env.new_object(JNIString::new(class), jni_sig!("()V"), &[])?))
    };
    let result = match name.as_str() {
        "Places.stoppedBefore" | "Places.stoppedAfter" | "Places.stoppedByAnother" => {
            force_and_stop(event, name.trim_start_matches("Places.stopped"))
        }
        name if name.starts_with("Places.object") => {
            let text = event.with_jni(|env| jvmti.global_ref(&env.new_string("forced")?))?;
            force(JValue::Object(&text))
        }
        "Places.lie" | "Places.truth" => {
            jvmti.set_local(thread, 0, 0, JValue::Object(&*new("Places$Spread")?))
        }
        "Places.reused" | "Places.retyped" | "Places.reassigned" | "Places$Twice.<init>" => pop(event),
        "java.util.BitSet.flip" => {
            show("local of the JDK", jvmti.set_local(thread, 0, 1, JValue::Int(1)));
            show("pop of the JDK", pop(event));
            force(JValue::Void)
        }
        "Places$Early.<init>" => {
            let module = event.with_jni(|env| {
                let this = jvmti.local_instance(env, thread, 0)?;
                jvmti.named_module(env, this.as_ref(), "app").map(drop)
            });
            show("module", module);
            force(JValue::Void)
        }
        name if name.ends_with("<init>") => force(JValue::Void),
        _ => force(JValue::Int(0x1234_5678)),
    };
    show(&name, result);
    Ok(())
}

fn new_stop(jvmti: &Jvmti) -> Result<jvmti_agent::GlobalRef<JThrowable<'static>>> {
    jvmti.with_jni(|env| {
        let stop = env.new_object(jni_str!("java/lang/RuntimeException"), jni_sig!("()V"), &[])?;
        jvmti.global_ref(&env.cast_local::<JThrowable<'_>>(stop)?)
    })
}

/// Tries each way to throw during the forced exit of `inBlock`.
pub(crate) fn throw_at_exit(jvmti: &Jvmti, env: &mut Env<'_>) -> Result<()> {
    let throw = |event: &MethodExit| -> Result<()> {
        let jvmti = event.jvmti();
        if jvmti.method_name(event.method())?.name() != "inBlock" {
            return Ok(());
        }
        let (thread, stop) = (jvmti.global_ref(event.thread())?, new_stop(jvmti)?);
        let send = || jvmti.stop_thread(&thread, &stop);
        show("throw at exit", event.throw_new(jni_str!("java/lang/RuntimeException"), "late"));
        show("stop at exit", send());
        let from_outside = |env: &mut Env<'_>| {
            show("stop from outside", send());
            if jvmti.version().jdk() < 20 {
                env.call_method(&*thread, jni_str!("stop"), jni_sig!("()V"), &[])?;
                // Up to JDK 11 the stop is queued, and this waits for it.
                jvmti.stacks(&[&*thread], 0)?;
            }
            Ok(())
        };
        std::thread::scope(|scope| scope.spawn(|| jvmti.with_jni(from_outside)).join().expect("no panic"))
    };
    let _subscription = jvmti.subscribe(throw)?;
    let result = env.call_static_method(jni_str!("Places"), jni_str!("inBlock"), jni_sig!("()I"), &[])?;
    println!("block {}", result.i()?);
    Ok(())
}

/// No `FramePop` is asked for, which would give the exception a place to be thrown.
fn force_and_stop(event: &Breakpoint, when: &str) -> Result<()> {
    let (jvmti, thread) = (event.jvmti(), event.jvmti().global_ref(event.thread())?);
    let stop = new_stop(jvmti)?;
    let send = || jvmti.stop_thread(&thread, &stop);
    let force = || jvmti.force_early_return(&thread, JValue::Int(7));
    match when {
        "Before" => send().and_then(|()| force()),
        "After" => force().and_then(|()| send()),
        _ => {
            force()?;
            #[allow(
                unsafe_code,
                reason = "only another library or `Thread.stop` could stop a thread in a handler"
            )]
            // SAFETY: the thread is in this handler, after which the stop is dropped.
            let send = || unsafe { jvmti.stop_thread_unchecked(&thread, &stop) };
            std::thread::scope(|scope| scope.spawn(|| jvmti.with_jni(|_| send())).join().expect("no panic"))
        }
    }
}

/// Has JNI print the exception that `thrower` throws.
pub(crate) fn describe(env: &mut Env<'_>, thrower: &JObject<'_>) -> Result<()> {
    assert!(env.call_method(thrower, jni_str!("run"), jni_sig!("()V"), &[]).is_err());
    env.exception_describe();
    Ok(())
}

/// Suspends the current thread, and has another pop its frame.
fn pop(event: &Breakpoint) -> Result<()> {
    let (jvmti, thread) = (event.jvmti().clone(), event.jvmti().global_ref(event.thread())?);
    let popper = std::thread::spawn(move || {
        jvmti.with_jni(|_| {
            while !jvmti.thread_state(&thread)?.is_suspended() {
                std::thread::yield_now();
            }
            let popped = jvmti.pop_frame(&thread);
            jvmti.resume_thread(&thread).and(popped)
        })
    });
    event.jvmti().suspend_thread(event.thread())?;
    popper.join().expect("it does not panic")
}
