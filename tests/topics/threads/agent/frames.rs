//! Locals, forced returns and popped frames.

use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use jni::Env;
use jvmti_agent::ErrorCode;
use jvmti_agent::prelude::*;

use crate::{object, refused, thread};

pub(crate) fn locals(jvmti: &Jvmti, env: &mut Env<'_>) -> Result<()> {
    let own = JThread::null();
    let table = jvmti.local_variables(jvmti.frame(&own, 0)?.method())?.unwrap();
    let variable = |name| table.iter().find(|variable| variable.name() == name).unwrap();
    let list = variable("list");
    assert_eq!((list.slot(), list.scope().start, list.descriptor()), (14, 0, "Ljava/util/List;"));
    assert_eq!(list.generic_signature(), Some("Ljava/util/List<Ljava/lang/String;>;"));
    assert_eq!(
        (variable("array").type_name().as_str(), variable("i").generic_signature()),
        ("java.lang.Object[]", None)
    );
    let mut get = |name| format!("{:?}", jvmti.local(env, &own, 0, variable(name).slot()).unwrap());
    let values = ["z", "b", "c", "s", "i", "j", "f", "d"].map(&mut get).join(" ");
    assert_eq!(
        values,
        "Bool(true) Byte(-2) Char(99) Short(-3) Int(4) Long(1099511627776) Float(1.5) Double(2.5)"
    );
    let old = jvmti.local(env, &own, 0, variable("t").slot())?.l()?;
    assert_eq!(env.cast_local::<JString<'_>>(old)?.to_string(), "old");
    let this = jvmti.local_instance(env, &own, 0)?.unwrap();
    assert_eq!(jvmti.object_class_name(&this)?, "Threads");
    assert!(jvmti.local_instance(env, &own, 1)?.is_none());

    let set = |name, value: JValue<'_>| jvmti.set_local(&own, 0, variable(name).slot(), value);
    let [text, own_twin, other_twin, strings, ints] =
        ["text", "ownTwin", "otherTwin", "strings", "ints"].map(|name| object(env, name).unwrap());
    for (name, value) in [
        ("z", JValue::Bool(false)),
        ("b", JValue::Int(-128)),
        ("c", JValue::Char(120)),
        ("s", JValue::Short(-30)),
        ("i", JValue::Int(40)),
        ("j", JValue::Long(-1 << 41)),
        ("f", JValue::Float(0.25)),
        ("d", JValue::Double(0.5)),
        ("t", JValue::Object(&JObject::null())),
        ("t", JValue::Object(&text)),
        ("twin", JValue::Object(&own_twin)),
        ("array", JValue::Object(&strings)),
    ] {
        set(name, value)?;
    }
    for (name, value, text) in [
        ("z", JValue::Int(2), "Int(2) does not fit boolean"),
        ("b", JValue::Int(128), "Int(128) does not fit byte"),
        ("c", JValue::Int(-1), "does not fit char"),
        ("s", JValue::Int(32_768), "does not fit short"),
        ("i", JValue::Long(1), "does not fit int"),
        ("i", JValue::Void, "does not fit int"),
        ("j", JValue::Object(&text), "an object does not fit long"),
        ("t", JValue::Int(1), "does not fit java.lang.CharSequence"),
        ("twin", JValue::Object(&text), "a java.lang.String does not fit Threads$Twin"),
        ("twin", JValue::Object(&other_twin), "of another class loader"),
        ("array", JValue::Object(&ints), "int[] does not fit java.lang.Object[]"),
    ] {
        refused(set(name, value), ErrorCode::TYPE_MISMATCH, text);
    }
    refused(set("this", JValue::Object(&this)), ErrorCode::INVALID_SLOT, "`this`");
    for slot in [variable("later").slot(), variable("j").slot() + 1, u16::MAX] {
        refused(jvmti.local(env, &own, 0, slot), ErrorCode::INVALID_SLOT, "no variable in scope");
        refused(
            jvmti.set_local(&own, 0, slot, JValue::Int(1)),
            ErrorCode::INVALID_SLOT,
            "no variable in scope",
        );
    }
    refused(jvmti.local(env, &own, usize::MAX, 0), ErrorCode::NO_MORE_FRAMES, "");
    refused(jvmti.force_early_return(&own, JValue::Void), ErrorCode::OPAQUE_FRAME, "outside `with_jni`");
    refused(jvmti.pop_frame(&own), ErrorCode::THREAD_NOT_SUSPENDED, "its own frame");
    Ok(())
}

/// The caller is a lambda's generated `accept(Object, long)`, which has no table on any JDK.
pub(crate) fn without_table(jvmti: &Jvmti, env: &mut Env<'_>) -> Result<()> {
    let own = JThread::null();
    assert_eq!(jvmti.local_variables(jvmti.frame(&own, 1)?.method())?, None);
    let passed = jvmti.local(env, &own, 1, 1)?.l()?;
    assert_eq!(env.cast_local::<JString<'_>>(passed)?.to_string(), "passed");
    assert_eq!(jvmti.local(env, &own, 1, 2)?.j()?, 7);
    jvmti.set_local(&own, 1, 2, JValue::Long(8))?;
    assert_eq!(jvmti.local(env, &own, 1, 2)?.j()?, 8);
    refused(jvmti.set_local(&own, 1, 1, JValue::Int(8)), ErrorCode::TYPE_MISMATCH, "java.lang.Object");
    for slot in [3, 4] {
        refused(jvmti.local(env, &own, 1, slot), ErrorCode::INVALID_SLOT, "no known type");
    }
    Ok(())
}

pub(crate) fn return_byte(event: &Breakpoint) -> Result<()> {
    let force = |value| event.jvmti().force_early_return(event.thread(), value);
    for wrong in [JValue::Int(200), JValue::Void, JValue::Long(1)] {
        refused(force(wrong), ErrorCode::TYPE_MISMATCH, "cannot return from Threads.atByte");
    }
    force(JValue::Byte(-7))?;
    refused(force(JValue::Byte(1)), ErrorCode::OPAQUE_FRAME, "already about to leave");
    for java in [event.with_jni(|_| Ok(())), event.jvmti().interrupt_thread(event.thread())] {
        assert!(java.unwrap_err().to_string().contains("about to leave its frame"));
    }
    Ok(())
}

pub(crate) fn return_twin(event: &Breakpoint) -> Result<()> {
    let jvmti = event.jvmti();
    let keep = |name| event.with_jni(|env| jvmti.global_ref(&object(env, name)?));
    let (own, other) = (keep("ownTwin")?, keep("otherTwin")?);
    let wrong = jvmti.force_early_return(event.thread(), JValue::Object(&other));
    refused(wrong, ErrorCode::TYPE_MISMATCH, "of another class loader");
    jvmti.force_early_return(event.thread(), JValue::Object(&own))
}

pub(crate) fn other_thread(jvmti: &Jvmti, env: &mut Env<'_>) -> Result<()> {
    let (spinner, holder, ended) = (thread(env, "spinner")?, thread(env, "holder")?, thread(env, "ended")?);
    refused(jvmti.local(env, &spinner, 0, 0), ErrorCode::THREAD_NOT_SUSPENDED, "neither suspended");
    refused(jvmti.local(env, &ended, 0, 0), ErrorCode::THREAD_NOT_ALIVE, "");
    refused(jvmti.force_early_return(&spinner, JValue::Int(1)), ErrorCode::THREAD_NOT_SUSPENDED, "");
    jvmti.suspend_thread(&holder)?;
    refused(jvmti.local(env, &holder, 0, 0), ErrorCode::OPAQUE_FRAME, "is native");
    jvmti.resume_thread(&holder)?;

    jvmti.suspend_thread(&spinner)?;
    assert_eq!(jvmti.local(env, &spinner, 0, 0)?.i()?, 1);
    refused(
        jvmti.force_early_return(&spinner, JValue::Int(42)),
        ErrorCode::OPAQUE_FRAME,
        "may be inside the JVM",
    );
    #[allow(unsafe_code, reason = "this is the test of the unchecked function")]
    // SAFETY: the spinner is in no handler, and its loop has long resolved both of its fields.
    unsafe { jvmti.force_early_return_unchecked(&spinner, JValue::Int(42)) }?;
    refused(jvmti.pop_frame(&spinner), ErrorCode::OPAQUE_FRAME, "already about to leave");
    jvmti.resume_thread(&spinner)
}

/// How many times `pause` has been about to suspend its thread.
static PAUSES: AtomicU32 = AtomicU32::new(0);

/// The first call suspends its thread inside `with_jni`, and then outside, where `paused` pops its frame.
pub(crate) fn pause(event: &Breakpoint) -> Result<()> {
    if PAUSES.load(SeqCst) == 0 {
        let suspend = || {
            PAUSES.fetch_add(1, SeqCst);
            event.jvmti().suspend_thread(event.thread())
        };
        event.with_jni(|_| suspend())?;
        suspend()?;
        assert!(event.with_jni(|_| Ok(())).unwrap_err().to_string().contains("about to leave its frame"));
    }
    Ok(())
}

pub(crate) fn paused(jvmti: &Jvmti, env: &mut Env<'_>) -> Result<()> {
    let paused = thread(env, "paused")?;
    let await_pause = |count| {
        while PAUSES.load(SeqCst) < count || !jvmti.thread_state(&paused).unwrap().is_suspended() {
            std::thread::yield_now();
        }
    };
    await_pause(1);
    refused(jvmti.pop_frame(&paused), ErrorCode::OPAQUE_FRAME, "outside `with_jni`");
    jvmti.resume_thread(&paused)?;
    await_pause(2);
    jvmti.set_local(&paused, 0, 0, JValue::Int(9))?;
    jvmti.pop_frame(&paused)?;
    jvmti.resume_thread(&paused)
}
