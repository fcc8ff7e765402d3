//! Has no event of single threads, except those that it turns on for a while.
#![forbid(unsafe_code)]

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Barrier};
use std::thread;
use std::time::{Duration, Instant};

use jvmti_agent::jni::Env;
use jvmti_agent::prelude::*;

#[derive(Listener)]
struct Switching;

impl Agent for Switching {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        let needed = Capabilities::GENERATE_METHOD_ENTRY_EVENTS | Capabilities::GET_MONITOR_INFO;
        vm.jvmti().add_capabilities(needed)?;
        let asks = vm.options().flag("asks");
        let patience = vm.options().duration("attach")?;
        let start = move |event: &ThreadStart| match event.jvmti() {
            jvmti if !jvmti.thread_name(event.thread()).is_ok_and(|name| name == "cue") => Ok(()),
            jvmti if asks => ask_and_subscribe(jvmti, event.thread()),
            jvmti => patience.map_or_else(|| switch_while_attaching(jvmti), |it| follow_attached(jvmti, it)),
        };
        vm.jvmti().subscribe(start)?.keep();
        Ok(Self)
    }
}

/// `MethodEntry` goes through the state of every thread.
fn switch_while_attaching(jvmti: &Jvmti) -> Result<()> {
    let stay = |_: &mut Env<'_>| {
        thread::sleep(Duration::from_millis(2));
        Ok(())
    };
    thread::scope(|scope| {
        let threads = [(); 8].map(|()| scope.spawn(|| (0..300).try_for_each(|_| jvmti.with_jni(stay))));
        while !threads.iter().all(|thread| thread.is_finished()) {
            (0..50).try_for_each(|_| jvmti.subscribe(|_: &ClassLoad| {}).map(drop))?;
            drop(jvmti.subscribe(|_: &MethodEntry| {})?);
        }
        println!("switched");
        Ok(())
    })
}

/// The attach goes on when the event is on, or after `patience`.
fn follow_attached(jvmti: &Jvmti, patience: Duration) -> Result<()> {
    let (stage, is_on) = (Arc::new(Barrier::new(2)), Arc::new(AtomicBool::new(false)));
    let (own_stage, sees_on) = (Arc::clone(&stage), Arc::clone(&is_on));
    let _held = jvmti.subscribe(move |_: &ThreadStart| {
        if thread::current().name() == Some("attaching") {
            own_stage.wait();
            let start = Instant::now();
            while !sees_on.load(SeqCst) && start.elapsed() < patience {
                thread::sleep(Duration::from_millis(1));
            }
        }
    })?;
    let follow = |env: &mut Env<'_>| {
        stage.wait();
        jvmti.subscribe_thread(&jvmti.current_thread(env)?, |_: &MethodEntry| {}).map(drop)
    };
    thread::scope(|scope| {
        let attaching = thread::Builder::new().name("attaching".into());
        let attaching = attaching.spawn_scoped(scope, || jvmti.with_jni(follow))?;
        stage.wait();
        let _first = jvmti.subscribe(|_: &ClassLoad| {});
        is_on.store(true, SeqCst);
        stage.wait();
        println!("followed: {:?}", attaching.join().expect("it does not panic").map_err(|it| it.to_string()));
        Ok(())
    })
}

fn ask_and_subscribe(jvmti: &Jvmti, object: &JObject<'_>) -> Result<()> {
    jvmti.with_jni(|env| jvmti.monitor_usage(env, object).map(drop))?;
    let entered = |event: &MethodEntry| {
        if event.jvmti().method_name(event.method()).is_ok_and(|name| name.to_string() == "Switching.late") {
            println!("entered");
        }
    };
    jvmti.subscribe(entered).map(Subscription::keep)
}

export_agent!(Switching);
