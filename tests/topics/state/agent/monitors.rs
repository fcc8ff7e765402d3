//! Raw monitors, used well and badly.

use std::sync::Arc;
use std::time::Duration;

use jvmti_agent::RawMonitor;
use jvmti_agent::prelude::*;

use crate::threads::{call, join};
use crate::{show, unattached};

struct FromLoad {
    released: RawMonitor<u32>,
    forgotten: RawMonitor<u32>,
}

pub(crate) fn at_load(jvmti: &Jvmti) -> Result<()> {
    let (released, forgotten) = (jvmti.raw_monitor("released", 0)?, jvmti.raw_monitor("forgotten", 0)?);
    let mut guard = released.lock()?;
    *guard = 5;
    show("second lock at load", released.lock());
    show("other thread at load", unattached(|| released.lock().map(drop)));
    show("wait at load", guard.wait(None));
    show("notify at load", guard.notify().and(guard.notify_all()));
    drop(guard);
    std::mem::forget(forgotten.lock()?);
    drop(jvmti.raw_monitor("dropped", ())?);
    jvmti.set_local_storage(FromLoad { released, forgotten })
}

pub(crate) fn live(jvmti: &Jvmti) -> Result<()> {
    let FromLoad { released: monitor, forgotten } = jvmti.local_storage()?;
    show("forgotten at load", forgotten.lock());
    let mut guard = monitor.lock()?;
    show("second lock", monitor.lock());
    show("timeouts", guard.wait(Some(Duration::ZERO)).and(guard.wait(Some(Duration::from_millis(2)))));
    show("lock after waiting", monitor.lock());
    drop(guard);

    show("lock unattached", unattached(|| monitor.lock().map(drop)));
    show("create unattached", unattached(|| jvmti.raw_monitor("no", ())));
    show("lock visiting", unattached(|| jvmti.with_jni(|_| Ok(*monitor.lock()?))));
    let moved = jvmti.raw_monitor("dropped unattached", ())?;
    unattached(|| drop(moved));

    let escaping = jvmti.raw_monitor("escaping", ())?;
    let escaped = || jvmti.with_jni(|_| escaping.lock())?.wait(None);
    show("guard after detaching", unattached(escaped));
    drop(escaping);
    let locked = jvmti.raw_monitor("dropped while locked", ())?;
    std::mem::forget(locked.lock()?);
    show("forgotten", locked.lock());
    drop(locked);

    take_turns(jvmti)?;
    interrupt(jvmti)
}

/// Three threads count in turn, so each step needs a wait and a notification.
fn take_turns(jvmti: &Jvmti) -> Result<()> {
    let count = Arc::new(jvmti.raw_monitor("turns", 0)?);
    let spawn = |turn| {
        let count = Arc::clone(&count);
        jvmti.spawn_thread("turn", move |_| {
            for _ in 0..100 {
                let mut count = count.lock()?;
                while *count % 3 != turn {
                    count.wait(Some(Duration::MAX))?;
                }
                *count += 1;
                count.notify_all()?;
            }
            Ok(())
        })
    };
    for thread in [spawn(0)?, spawn(1)?, spawn(2)?] {
        join(jvmti, &thread)?;
    }
    show("turns", count.lock());
    Ok(())
}

fn interrupt(jvmti: &Jvmti) -> Result<()> {
    let thread = jvmti.spawn_thread("interrupted", |jvmti| {
        let monitor = jvmti.raw_monitor("never notified", 1)?;
        let mut guard = monitor.lock()?;
        let error = std::iter::repeat_with(|| guard.wait(None)).find_map(Result::err);
        show("interrupted", Ok((error.and_then(|error| error.code()), *guard, guard.notify().is_ok())));
        Ok(())
    })?;
    call(jvmti, &thread, jni_str!("interrupt"))?;
    join(jvmti, &thread)
}
