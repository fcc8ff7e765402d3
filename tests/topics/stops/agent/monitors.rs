//! Stops a virtual thread in the events around a monitor. A step is `own EVENT` or `other EVENT`, by who sends it.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread;

use jvmti_agent::{Event, GlobalRef};

use super::*;

type Error = GlobalRef<JThrowable<'static>>;

pub(crate) fn arm(jvmti: &Jvmti, step: &str) -> Result<()> {
    jvmti.add_capabilities(Capabilities::SUSPEND)?;
    let (sender, event) = step.split_once(' ').context("there is no such step")?;
    let thread = jvmti.with_jni(|env| jvmti.global_ref(&jvmti.current_thread(env)?))?;
    let (error, is_own, is_done) = (in_handlers::new_error(jvmti)?, sender == "own", AtomicBool::new(false));
    let stop = move |jvmti: &Jvmti| {
        let is_there = jvmti.stack_trace(&thread, 4)?.frames().iter().any(|frame| {
            ["Remounted.method", "Remounted.block", "Remounted.waiting"]
                .contains(&&*frame.method().to_string())
        });
        if is_there && !is_done.swap(true, SeqCst) {
            let sent = if is_own {
                jvmti.stop_thread(&thread, &error)
            } else {
                from_outside(jvmti, &thread, &error)
            };
            show("sent", sent);
        }
        jvmti.with_jni(|_| Ok(()))
    };
    macro_rules! subscribe {
        ($($event:ident)*) => {
            match event {
                $(_ if event == $event::INFO.name() => {
                    jvmti.subscribe_thread(&JThread::null(), move |event: &$event| stop(event.jvmti()))
                })*
                _ => Err(jvmti_agent::Error::msg("there is no such event")),
            }
        };
    }
    subscribe!(MethodEntry MonitorContendedEnter MonitorContendedEntered VirtualThreadMount MonitorWait MonitorWaited)
        .map(Subscription::keep)
}

/// The current thread suspends itself, for another to stop it.
fn from_outside(jvmti: &Jvmti, own: &JThread<'static>, error: &Error) -> Result<()> {
    let own = &jvmti.global_ref(own)?;
    let stop = move || {
        jvmti.with_jni(|_| {
            while !jvmti.thread_state(own)?.is_suspended() {
                thread::yield_now();
            }
            let sent = jvmti.stop_thread(own, error);
            jvmti.resume_thread(own).and(sent)
        })
    };
    thread::scope(|scope| {
        let sender = scope.spawn(stop);
        jvmti.suspend_thread(own).and(sender.join().unwrap())
    })
}
