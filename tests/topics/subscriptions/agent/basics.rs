//! One listener for each way to subscribe. Each notes its name when the program pings.

use std::sync::Once;

use jvmti_agent::EventId;
use jvmti_agent::prelude::*;

use crate::books::{Probe, end, hold, note};
use crate::{is_ping, subscribe};

pub(crate) struct Statics;

#[jvmti_listener]
impl Statics {
    #[jvmti_event]
    fn waits(&self, event: &MonitorWait) {
        note_wait(event, "static");
    }

    #[jvmti_event(manual)]
    fn waits_manually(&self, event: &MonitorWait) {
        note_wait(event, "manual");
    }

    #[jvmti_event(manual)]
    fn thrown(&self, event: &Exception) {
        if is_ping(event) {
            note("manual");
        }
    }

    #[jvmti_event]
    fn loading(&self, event: &ClassFileLoadHook) -> Result<()> {
        rewrite(event, b"word-0", b"word-1")
    }
}

fn note_wait(event: &MonitorWait, name: &str) {
    if event.jvmti().object_class_name(event.object()).is_ok_and(|class| class == "Agent$Ping") {
        note(name);
    }
}

fn rewrite(event: &ClassFileLoadHook, from: &[u8], to: &[u8]) -> Result<()> {
    if event.name() != Some(jni_str!("Basics$Rewritten")) {
        return Ok(());
    }
    let mut bytes = event.class_data().to_vec();
    let start = bytes.windows(from.len()).position(|word| word == from);
    bytes[start.ok_or_else(|| Error::msg("the word is missing"))?..][..to.len()].copy_from_slice(to);
    event.set_class_data(bytes)
}

struct Typed(Probe);

#[jvmti_listener]
impl Typed {
    #[jvmti_event]
    fn thrown(&self, event: &Exception) {
        if is_ping(event) {
            self.0.note();
        }
    }

    #[jvmti_event(manual)]
    fn waits(&self, event: &MonitorWait) {
        note_wait(event, &self.0.0);
    }
}

/// Its second event cannot be had for one thread.
struct TooWide(Probe);

#[jvmti_listener]
impl TooWide {
    #[jvmti_event]
    fn thrown(&self, _: &Exception) {
        self.0.note();
    }

    #[jvmti_event]
    fn started(&self, _: &ThreadStart) {}
}

/// Its `VmLive` fails when its event is on already.
struct Unwilling(Probe);

#[jvmti_listener]
impl Unwilling {
    #[jvmti_event]
    fn thrown(&self, _: &Exception) {
        self.0.touch();
    }

    #[jvmti_event]
    fn live(&self, _: &VmLive) -> Result<()> {
        Err(Error::msg("not today"))
    }
}

pub(crate) struct Latecomer(pub(crate) &'static str);

#[jvmti_listener]
impl Latecomer {
    #[jvmti_event]
    fn live(&self, event: &VmLive) {
        println!("{}: live, late={}", self.0, event.is_attach());
    }

    #[jvmti_event(replay)]
    fn prepared(&self, event: &ClassPrepare) -> Result<()> {
        let name = event.jvmti().class_name(event.class())?;
        if name == "java.lang.String" || name == "Basics$Rewritten" {
            println!("{}: {name}", self.0);
        }
        Ok(())
    }
}

/// A closure that notes its name at each ping, and then calls `then`.
fn on_ping(
    name: &str,
    then: impl Fn(&Jvmti) -> Result<()> + Send + Sync + 'static,
) -> impl Fn(&Exception) -> Result<()> + Send + Sync + 'static {
    let probe = Probe::new(name);
    move |event| {
        if !is_ping(event) {
            return Ok(());
        }
        probe.note();
        then(event.jvmti())
    }
}

fn plain(name: &str) -> impl Fn(&Exception) -> Result<()> + Send + Sync + 'static {
    on_ping(name, |_| Ok(()))
}

pub(crate) fn load(jvmti: &Jvmti) -> Result<()> {
    hold("load", jvmti.subscribe(plain("load"))?);
    jvmti.subscribe(Latecomer("early"))?.keep();
    jvmti.subscribe(|_: &VmDeath| println!("end: death"))?.keep();
    jvmti.subscribe(|_: &AgentUnload| println!("end: unload"))?.keep();
    // The JVM switches no event in the start phase, so both changes have to wait.
    let starting = |event: &VmStart| -> Result<()> {
        end("start");
        hold("started", event.jvmti().subscribe(|_: &MonitorContendedEnter| {})?);
        Ok(())
    };
    hold("start", jvmti.subscribe(starting)?);
    Ok(())
}

pub(crate) fn run(jvmti: &Jvmti, verb: &str, name: &str, thread: Option<&JThread<'_>>) -> Result<()> {
    let own = name.to_owned();
    let subscription = match verb {
        "enable" | "disable" => {
            let event = if name == "waits" { EventId::MONITOR_WAIT } else { EventId::EXCEPTION };
            let switch = if verb == "enable" { Jvmti::enable_event } else { Jvmti::disable_event };
            return switch(jvmti, event, thread);
        }
        "closure" => subscribe(jvmti, thread, plain(name)),
        "type" => subscribe(jvmti, thread, Typed(Probe::new(name))),
        "foreign" => std::thread::scope(|scope| scope.spawn(|| jvmti.subscribe(plain(name))).join().unwrap()),
        "foreign-drop" => {
            return std::thread::spawn(move || end(&own)).join().map_err(|_| Error::msg("it panicked"));
        }
        "relay" => jvmti.subscribe(on_ping(name, move |jvmti| {
            hold("heir", jvmti.subscribe(plain("heir"))?);
            end(&own);
            Ok(())
        })),
        "collection" => {
            let once = Once::new();
            jvmti.subscribe(move |event: &GarbageCollectionFinish| {
                once.call_once(|| {
                    hold("deferred", event.jvmti().subscribe(plain("deferred")).unwrap());
                    drop(event.jvmti().subscribe(plain("withdrawn")));
                    end(&own);
                });
            })
        }
        "panic" => jvmti.subscribe(on_ping(name, |_| panic!("out of luck"))),
        "error" => jvmti.subscribe(on_ping(name, |_| Err(Error::msg("out of ideas")))),
        "rewrite" => {
            let (from, to) = name.split_once('>').map(|(from, to)| (from.to_owned(), to.to_owned())).unwrap();
            jvmti.subscribe(move |event: &ClassFileLoadHook| rewrite(event, from.as_bytes(), to.as_bytes()))
        }
        "latecomer" => jvmti.subscribe(Latecomer("latecomer")),
        "too-wide" => subscribe(jvmti, thread, TooWide(Probe::new(name))),
        "unwilling" => jvmti.subscribe(Unwilling(Probe::new(name))),
        "unloads" => jvmti.subscribe(|_: &ClassUnload| note("unloaded")),
        "mounts" => jvmti.subscribe(|event: &VirtualThreadMount| -> Result<()> {
            note(event.jvmti().thread_name(event.thread())?);
            Ok(())
        }),
        "entries" => subscribe(jvmti, thread, |event: &MethodEntry| -> Result<()> {
            if event.jvmti().method_name(event.method())?.name() == "marked" {
                note("entry");
            }
            Ok(())
        }),
        _ => return Err(Error::msg(format!("unknown command `{verb}`"))),
    };
    match subscription {
        Ok(subscription) => hold(name, subscription),
        Err(error) => println!("refused {name}: {error}"),
    }
    Ok(())
}
