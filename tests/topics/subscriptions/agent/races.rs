//! Listeners that come and go in numbers.

use std::sync::atomic::{AtomicI64, Ordering::SeqCst};

use jvmti_agent::GlobalRef;
use jvmti_agent::prelude::*;

use crate::books::{Probe, end, hold, unsubscribe};
use crate::{is_ping, subscribe};

pub(crate) static STEADY: AtomicI64 = AtomicI64::new(0);
pub(crate) static PASSING: AtomicI64 = AtomicI64::new(0);
pub(crate) static FREED: AtomicI64 = AtomicI64::new(0);

fn counter(count: &'static AtomicI64) -> impl Fn(&Exception) + Send + Sync + 'static {
    let probe = Probe::new("");
    move |event| {
        probe.touch();
        count.fetch_add(is_ping(event).into(), SeqCst);
    }
}

pub(crate) fn run(jvmti: &Jvmti, what: &str, thread: Option<&JThread<'_>>) -> Result<()> {
    match what {
        "steady" => hold("steady", jvmti.subscribe(counter(&STEADY))?),
        "churn" => {
            // Nothing else wants the second event, so the JVM's switch moves.
            let both =
                (subscribe(jvmti, thread, counter(&PASSING))?, subscribe(jvmti, thread, |_: &ClassLoad| {})?);
            std::thread::yield_now();
            unsubscribe(both);
        }
        "foreign" => std::thread::scope(|scope| scope.spawn(|| run(jvmti, "churn", None)).join().unwrap())?,
        "thousand" => {
            for _ in 0..1000 {
                let probe = Probe::new("");
                unsubscribe(jvmti.subscribe(move |_: &ClassLoad| probe.touch())?);
            }
        }
        "kept" => subscribe(jvmti, thread, counter(&PASSING))?.keep(),
        _ => return Err(Error::msg(format!("unknown race `{what}`"))),
    }
    Ok(())
}

struct Owner {
    _object: GlobalRef<JObject<'static>>,
    probe: Probe,
}

#[jvmti_listener]
impl Owner {
    #[jvmti_event]
    fn freed(&self, _: &ObjectFree) {
        FREED.fetch_add(1, SeqCst);
        if self.probe.0 == "quitter" {
            end("quitter");
        }
    }
}

/// Subscribes a listener that owns `object`, in place of the last one of that name.
pub(crate) fn own(jvmti: &Jvmti, name: &str, object: &JObject<'_>) -> Result<()> {
    hold(name, jvmti.subscribe(Owner { _object: jvmti.global_ref(object)?, probe: Probe::new(name) })?);
    Ok(())
}
