//! The functions that only look.

use jni::Env;
use jvmti_agent::prelude::*;
use jvmti_agent::{ErrorCode, TimerKind};

use crate::{object, refused, thread};

fn names(jvmti: &Jvmti, threads: &[JThread<'_>]) -> Result<Vec<String>> {
    threads.iter().map(|thread| jvmti.thread_name(thread)).collect()
}

pub(crate) fn threads(jvmti: &Jvmti, env: &mut Env<'_>) -> Result<()> {
    assert_eq!(jvmti.thread_name(&jvmti.current_thread(env)?)?, "main");
    let states = [
        ("fresh", "NEW"),
        ("ended", "TERMINATED"),
        ("holder", "WAITING"),
        ("blocked", "BLOCKED"),
        ("waiter", "TIMED_WAITING"),
    ];
    for (name, expected) in states {
        let state = jvmti.thread_state(&thread(env, name)?)?;
        assert_eq!(state.to_string(), expected);
        assert_eq!((state.is_parked(), state.is_in_object_wait()), (name == "holder", name == "waiter"));
        assert_eq!(
            (state.is_alive(), state.is_blocked()),
            (!matches!(name, "fresh" | "ended"), name == "blocked")
        );
        assert_eq!(
            (state.is_waiting(), state.is_waiting_with_timeout()),
            (expected.ends_with("WAITING"), name == "waiter")
        );
        assert!(!state.is_in_native(), "{name}");
    }
    let own = jvmti.thread_state(&JThread::null())?;
    assert!(own.is_runnable() && !own.is_sleeping() && !own.is_interrupted(), "{own:?}");

    let (holder, ended) = (thread(env, "holder")?, thread(env, "ended")?);
    assert!(jvmti.thread_info(env, &ended)?.group().is_none());
    let info = jvmti.thread_info(env, &holder)?;
    assert_eq!((info.name(), info.priority(), info.is_daemon()), ("holder", 3, true));
    assert!(jvmti.object_class_name(info.context_class_loader().unwrap())?.ends_with("AppClassLoader"));
    let group = jvmti.thread_group_info(env, info.group().unwrap())?;
    assert_eq!((group.name(), group.max_priority(), group.is_daemon()), ("scene", 7, false));
    assert_eq!(jvmti.thread_group_info(env, group.parent().unwrap())?.name(), "main");
    let (members, groups) = jvmti.thread_group_children(env, info.group().unwrap())?;
    let mut members = names(jvmti, &members)?;
    members.sort();
    assert_eq!(members, ["blocked", "holder", "waiter"]);
    assert_eq!((groups.len(), jvmti.thread_group_info(env, &groups[0])?.name()), (1, "inner"));
    let top = jvmti.top_thread_groups(env)?;
    let system = jvmti.thread_group_info(env, &top[0])?;
    assert_eq!((top.len(), system.name(), system.parent().is_none()), (1, "system", true));

    for (wrong, text) in
        [(object(env, "text")?, "a java.lang.String is not"), (JObject::null(), "null is not")]
    {
        refused(jvmti.thread_group_info(env, &wrong), ErrorCode::INVALID_THREAD_GROUP, text);
        refused(jvmti.thread_group_children(env, &wrong), ErrorCode::INVALID_THREAD_GROUP, text);
    }
    Ok(())
}

pub(crate) fn monitors(jvmti: &Jvmti, env: &mut Env<'_>) -> Result<()> {
    let (holder, blocked) = (thread(env, "holder")?, thread(env, "blocked")?);
    let (held, awaited) = (object(env, "HELD")?, object(env, "AWAITED")?);
    let owned = jvmti.owned_monitors(env, &holder)?;
    assert!(owned.len() == 1 && env.is_same_object(&owned[0], &held)?);
    let owned = jvmti.owned_monitors_with_depths(env, &holder)?;
    assert!(owned.len() == 1 && env.is_same_object(&owned[0].0, &held)?);
    assert_eq!(jvmti.method_name(jvmti.frame(&holder, owned[0].1.unwrap())?.method())?.name(), "hold");
    assert!(jvmti.contended_monitor(env, &holder)?.is_none());
    let contended = jvmti.contended_monitor(env, &blocked)?.unwrap();
    assert!(env.is_same_object(&contended, &held)?);

    let usage = jvmti.monitor_usage(env, &held)?;
    assert_eq!((jvmti.thread_name(usage.owner().unwrap())?.as_str(), usage.entry_count()), ("holder", 1));
    assert_eq!(names(jvmti, usage.waiters())?, ["blocked"]);
    let usage = jvmti.monitor_usage(env, &awaited)?;
    assert!(usage.owner().is_none());
    assert_eq!(names(jvmti, usage.notify_waiters())?, ["waiter"]);
    refused(jvmti.monitor_usage(env, &JObject::null()), ErrorCode::INVALID_OBJECT, "");
    Ok(())
}

pub(crate) fn stacks(jvmti: &Jvmti, env: &mut Env<'_>) -> Result<()> {
    let (own, deep, ended, fresh) =
        (JThread::null(), thread(env, "deep")?, thread(env, "ended")?, thread(env, "fresh")?);
    assert_eq!([jvmti.frame(&own, 0)?, jvmti.frame(&own, 1)?], *jvmti.frames(&own, 9)?);
    for depth in [2, 1 << 31, usize::MAX] {
        refused(jvmti.frame(&own, depth), ErrorCode::NO_MORE_FRAMES, "");
    }

    let whole = jvmti.frames(&deep, usize::MAX)?;
    assert!(whole.len() > 1500);
    for depth in [0, 3, 1200, usize::MAX] {
        let expected = &whole[..depth.min(whole.len())];
        let all = jvmti.all_stacks(env, depth)?;
        let (_, found) = all.iter().find(|(thread, _)| env.is_same_object(thread, &deep).unwrap()).unwrap();
        assert!(found.frames() == expected && found.state().is_parked());
        assert_eq!(jvmti.stacks(&[&deep], depth)?[0].frames(), expected);
        let listed = jvmti.stacks(&[&ended, &deep, &fresh], depth)?;
        assert_eq!(listed.iter().map(|stack| stack.frames()).collect::<Vec<_>>(), [&[], expected, &[]]);
    }
    assert!(jvmti.stacks(&[&ended], 5)?[0].state().is_terminated());
    assert_eq!(jvmti.stacks(&[&fresh], 5)?[0].state().to_string(), "NEW");
    assert!(jvmti.stacks(&[] as &[JThread<'_>], 5)?.is_empty());
    refused(jvmti.stacks(&[&deep, &own], 5), ErrorCode::INVALID_THREAD, "thread 1 of the list is null");

    jvmti.notify_frame_pop(&own, 0)?;
    match jvmti.version().jdk() {
        25.. => jvmti.clear_all_frame_pops(&own)?,
        _ => refused(jvmti.clear_all_frame_pops(&own), ErrorCode::NOT_AVAILABLE, "needs JDK 25"),
    }
    Ok(())
}

pub(crate) fn timers(jvmti: &Jvmti, env: &mut Env<'_>) -> Result<()> {
    let (own, ended) = (jvmti.current_thread(env)?, thread(env, "ended")?);
    let times =
        [jvmti.current_thread_cpu_time()?, jvmti.thread_cpu_time(&own)?, jvmti.current_thread_cpu_time()?];
    assert!(!times[0].is_zero() && times.is_sorted(), "{times:?}");
    refused(jvmti.thread_cpu_time(&ended), ErrorCode::THREAD_NOT_ALIVE, "");
    for info in [jvmti.current_thread_cpu_timer_info()?, jvmti.thread_cpu_timer_info()?] {
        assert_eq!((info.kind(), info.max_value()), (TimerKind::TOTAL_CPU, u64::MAX));
        assert!(!info.may_skip_backward() && !info.may_skip_forward());
    }
    assert_eq!(jvmti.timer_info()?.kind(), TimerKind::ELAPSED);
    assert_eq!(jvmti.available_processors()?, 3);
    Ok(())
}
