//! Suspending, stopping and interrupting.

use jni::Env;
use jni::objects::JThrowable;
use jvmti_agent::ErrorCode;
use jvmti_agent::prelude::*;

use crate::{field, refused, thread};

fn codes(results: Vec<Result<()>>) -> Vec<Option<ErrorCode>> {
    results.into_iter().map(|result| result.err().map(|error| error.code().unwrap())).collect()
}

pub(crate) fn suspension(jvmti: &Jvmti, env: &mut Env<'_>) -> Result<()> {
    let (holder, waiter, ended) = (thread(env, "holder")?, thread(env, "waiter")?, thread(env, "ended")?);
    let suspended = || [&holder, &waiter].map(|thread| jvmti.thread_state(thread).unwrap().is_suspended());
    let (own, null) = (jvmti.current_thread(env)?, JThread::null());
    refused(jvmti.suspend_threads(&[&holder, &own]), ErrorCode::ILLEGAL_ARGUMENT, "the current thread");
    refused(jvmti.suspend_threads(&[&holder, &null]), ErrorCode::INVALID_THREAD, "is null");
    refused(jvmti.resume_threads(&[&null]), ErrorCode::INVALID_THREAD, "is null");
    refused(jvmti.resume_thread(&null), ErrorCode::THREAD_NOT_SUSPENDED, "");
    assert!(jvmti.suspend_threads(&[] as &[JThread<'_>])?.is_empty());
    assert_eq!(suspended(), [false, false]);

    jvmti.suspend_thread(&holder)?;
    assert_eq!(suspended(), [true, false]);
    let dead =
        if jvmti.version().jdk() == 8 { ErrorCode::INVALID_THREAD } else { ErrorCode::THREAD_NOT_ALIVE };
    let outcomes = codes(jvmti.suspend_threads(&[&holder, &waiter, &ended])?);
    assert_eq!(outcomes, [Some(ErrorCode::THREAD_SUSPENDED), None, Some(dead)]);
    jvmti.resume_thread(&holder)?;
    assert_eq!(suspended(), [false, true]);
    assert_eq!(
        codes(jvmti.resume_threads(&[&holder, &waiter])?),
        [Some(ErrorCode::THREAD_NOT_SUSPENDED), None]
    );
    assert_eq!(suspended(), [false, false]);
    Ok(())
}

pub(crate) fn signals(jvmti: &Jvmti, env: &mut Env<'_>) -> Result<()> {
    let (deep, poison) = (thread(env, "deep")?, field(env, "poison", "Ljava/lang/Throwable;")?);
    refused(jvmti.stop_thread(&deep, &JThrowable::null()), ErrorCode::INVALID_OBJECT, "with null");
    jvmti.stop_thread(&deep, &env.cast_local::<JThrowable<'_>>(poison)?)?;
    jvmti.interrupt_thread(&thread(env, "waiter")?)
}

pub(crate) fn virtual_threads(jvmti: &Jvmti, env: &mut Env<'_>) -> Result<()> {
    if jvmti.version().jdk() < 21 {
        refused(jvmti.suspend_all_virtual_threads(&[]), ErrorCode::NOT_AVAILABLE, "needs JDK 21");
        refused(jvmti.resume_all_virtual_threads(&[]), ErrorCode::NOT_AVAILABLE, "needs JDK 21");
        return Ok(());
    }
    let (parked, holder) = (thread(env, "virtual")?, thread(env, "holder")?);
    let is_suspended = || jvmti.thread_state(&parked).unwrap().is_suspended();
    refused(jvmti.suspend_all_virtual_threads(&[&JThread::null()]), ErrorCode::INVALID_THREAD, "is null");
    refused(jvmti.suspend_all_virtual_threads(&[&holder]), ErrorCode::INVALID_THREAD, "");
    jvmti.suspend_all_virtual_threads(&[])?;
    assert!(is_suspended());
    let frames = jvmti.frames(&parked, 99)?;
    assert_eq!(jvmti.stacks(&[&parked], 99)?[0].frames(), frames);
    assert_eq!(jvmti.stacks(&[&holder, &parked], 99)?[1].frames(), frames);
    let depth =
        frames.iter().position(|frame| jvmti.method_name(frame.method()).unwrap().name() == "descend");
    assert_eq!(jvmti.local(env, &parked, depth.unwrap(), 0)?.i()?, 0);
    jvmti.resume_all_virtual_threads(&[&parked])?;
    assert!(is_suspended());
    jvmti.resume_all_virtual_threads(&[])?;
    assert!(!is_suspended());
    Ok(())
}

pub(crate) fn on_virtual_thread(jvmti: &Jvmti, env: &mut Env<'_>) -> Result<()> {
    let own = jvmti.current_thread(env)?;
    refused(jvmti.suspend_all_virtual_threads(&[]), ErrorCode::ILLEGAL_ARGUMENT, "among the exceptions");
    assert_eq!(jvmti.thread_cpu_time(&own).unwrap_err().code(), Some(ErrorCode::UNSUPPORTED_OPERATION));
    jvmti.suspend_all_virtual_threads(&[&own])?;
    assert!(jvmti.thread_state(&thread(env, "virtual")?)?.is_suspended());
    jvmti.resume_all_virtual_threads(&[])
}
