//! An agent that is attached, watched and detached. `case=NAME` picks what it does.
#![forbid(unsafe_code)]

use std::fs::File;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Mutex, mpsc};

use jvmti_agent::prelude::*;
use jvmti_agent::{GlobalRef, running};

fn service<'l>(jvmti: &Jvmti, env: &mut jni::Env<'l>) -> Result<Option<JClass<'l>>> {
    let is_it = |class: &JClass<'_>| jvmti.class_name(class).is_ok_and(|name| name == "Service");
    Ok(jvmti.loaded_classes(env)?.into_iter().find(is_it))
}

fn method(jvmti: &Jvmti, class: &JClass<'_>, name: &str) -> Result<MethodId> {
    let is_it = |&method: &MethodId| jvmti.method_name(method).is_ok_and(|found| found.name() == name);
    jvmti.class_methods(class)?.into_iter().find(is_it).context(name)
}

/// Holds one of each thing that a detach must give back.
struct Busy {
    calls: AtomicU64,
    files: PerThread<Option<File>>,
    thread: Mutex<Option<(mpsc::Sender<()>, GlobalRef<JThread<'static>>)>>,
}

impl Agent for Busy {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        let jvmti = vm.jvmti();
        jvmti.add_capabilities(Capabilities::SUSPEND | Capabilities::GET_BYTECODES)?;
        jvmti.with_jni(|env| {
            let class = service(jvmti, env)?.context("Service")?;
            let size = |name| Ok::<_, Error>(jvmti.bytecodes(method(jvmti, &class, name)?)?.len());
            println!("code sizes {} {}", size("handle")?, size("other")?);
            Ok(())
        })?;
        let file = File::open("/dev/null")?;
        jvmti
            .subscribe_methods(Methods::matching("Service.other")?, move |_: &MethodExited| {
                file.metadata().map(drop)
            })?
            .keep();
        jvmti.subscribe(|_: &GarbageCollectionFinish| {})?.keep();
        let (stop, stopped) = mpsc::channel();
        let thread = jvmti.spawn_thread("busy agent", move |_| Ok(stopped.recv()?))?;
        Ok(Self { calls: 0.into(), files: PerThread::new(jvmti)?, thread: Some((stop, thread)).into() })
    }
}

#[jvmti_listener]
impl Busy {
    #[jvmti_event(methods = "Service.handle")]
    fn handled(&self, _: &MethodEntered) -> Result<()> {
        self.files.with(|file| _ = file.get_or_insert_with(|| File::open("/dev/null").unwrap()))?;
        if self.calls.fetch_add(1, SeqCst) == 0 {
            println!("first call");
        }
        Ok(())
    }

    #[jvmti_event]
    fn started(&self, event: &ThreadStart) -> Result<()> {
        event.jvmti().thread_name(event.thread()).map(drop)
    }

    #[jvmti_event]
    fn detached(&self, event: &Detach) -> Result<()> {
        let (stop, thread) = self.thread.lock()?.take().context("a second detach")?;
        stop.send(())?;
        event.with_jni(|env| {
            Ok(env.call_method(&*thread, jni_str!("join"), jni_sig!("()V"), &[]).map(drop)?)
        })
    }
}

/// Stops the worker at a breakpoint, and watches its field.
struct Debugger;

#[jvmti_listener]
impl Debugger {
    #[jvmti_event(replay)]
    fn prepared(&self, event: &ClassPrepare) -> Result<()> {
        let (jvmti, class) = (event.jvmti(), event.class());
        if jvmti.class_name(class)? == "Service" {
            jvmti.add_capabilities(Capabilities::SUSPEND)?;
            jvmti.set_field_modification_watch(class, jvmti.class_fields(class)?[0])?;
            jvmti.set_breakpoint(method(jvmti, class, "handle")?, 0)?;
        }
        Ok(())
    }

    #[jvmti_event]
    fn reached(&self, event: &Breakpoint) -> Result<()> {
        println!("at the breakpoint");
        event.jvmti().suspend_thread(event.thread())
    }

    /// Woven code in the class that has the breakpoint.
    #[jvmti_event(methods = "Service.other")]
    fn entered(&self, _: &MethodEntered) {}

    #[jvmti_event]
    fn written(&self, _: &FieldModification) {}
}

/// Takes this many hits of the breakpoint and the watch that the others have too, and then clears them.
struct Sharer<const HITS: u64>(AtomicU64, AtomicU64);

impl<const HITS: u64> Agent for Sharer<HITS> {
    fn load(_: &mut Load<'_>) -> Result<Self> {
        Ok(Self(0.into(), 0.into()))
    }
}

#[jvmti_listener]
impl<const HITS: u64> Sharer<HITS> {
    #[jvmti_event]
    fn prepared(&self, event: &ClassPrepare) -> Result<()> {
        let (jvmti, class) = (event.jvmti(), event.class());
        if jvmti.class_name(class)? == "Service" {
            jvmti.set_field_modification_watch(class, jvmti.class_fields(class)?[0])?;
            jvmti.set_breakpoint(method(jvmti, class, "handle")?, 0)?;
        }
        Ok(())
    }

    #[jvmti_event]
    fn reached(&self, event: &Breakpoint) -> Result<()> {
        let is_last = self.0.fetch_add(1, SeqCst) + 1 == HITS;
        if is_last { event.jvmti().clear_breakpoint(event.method(), event.location()) } else { Ok(()) }
    }

    #[jvmti_event]
    fn written(&self, event: &FieldModification) -> Result<()> {
        let is_last = self.1.fetch_add(1, SeqCst) + 1 == HITS;
        if is_last {
            event.jvmti().clear_field_modification_watch(event.field_class(), event.field())
        } else {
            Ok(())
        }
    }

    #[jvmti_event]
    fn ended(&self, _: &VmDeath) {
        println!("hits {:?} {:?}", self.0, self.1);
    }
}

/// Only the one that holds `true` watches the inherited field, and uses it.
struct Heir(bool);

#[jvmti_listener]
impl Heir {
    #[jvmti_event]
    fn prepared(&self, event: &ClassPrepare) -> Result<()> {
        let jvmti = event.jvmti();
        if !self.0 || jvmti.class_name(event.class())? != "Heirs$Cue" {
            return Ok(());
        }
        event.with_jni(|env| {
            let base = env.find_class(jni_str!("Heirs$Base"))?;
            let field = jvmti.class_fields(&base)?[0];
            jvmti.set_field_access_watch(&base, field)?;
            jvmti.set_field_modification_watch(&base, field)?;
            let heir = env
                .get_static_field(jni_str!("Heirs"), jni_str!("heir"), jni_sig!("Ljava/lang/Object;"))?
                .l()?;
            env.get_field(&heir, jni_str!("count"), jni_sig!("I"))?;
            Ok(env.set_field(&heir, jni_str!("count"), jni_sig!("I"), 1.into())?)
        })
    }

    #[jvmti_event(reentrant)]
    fn read(&self, _: &FieldAccess) {
        println!("heard a read: {}", self.0);
    }

    #[jvmti_event(reentrant)]
    fn written(&self, _: &FieldModification) {
        println!("heard a write: {}", self.0);
    }
}

/// Detaches itself during a collection.
#[jvmti_event]
fn collected(_: &GarbageCollectionFinish) -> Result<()> {
    running::jvmti().map(|jvmti| jvmti.detach())
}

struct Printer;

impl log::Log for Printer {
    fn enabled(&self, _: &log::Metadata<'_>) -> bool {
        true
    }

    fn log(&self, record: &log::Record<'_>) {
        if record.target() == "jvmti_agent" {
            println!("log {} {}", record.level(), record.args());
        }
    }

    fn flush(&self) {}
}

/// Fails once in each way.
#[derive(Default)]
struct Failing(AtomicBool, AtomicBool);

#[jvmti_listener]
impl Failing {
    #[jvmti_event]
    fn live(&self, event: &VmLive) -> Result<()> {
        event.jvmti().spawn_thread("runtime", |_| {
            assert!(std::panic::catch_unwind(|| panic!("task died")).is_err());
            Ok(())
        })?;
        Ok(())
    }

    #[jvmti_event]
    fn started(&self, _: &ThreadStart) -> Result<(), &str> {
        if self.0.swap(true, SeqCst) { Ok(()) } else { Err("no luck") }
    }

    #[jvmti_event(methods = "Service.handle")]
    fn handled(&self, event: &MethodEntered) {
        if !self.1.swap(true, SeqCst) {
            let local = event.with_jni(|env| event.jvmti().local(env, event.thread(), 2, 0).map(drop));
            println!("local: {}", local.unwrap_err());
        }
    }

    #[jvmti_event]
    fn collected(&self, _: &GarbageCollectionStart) {
        panic!("in a pause");
    }
}

#[derive(Listener)]
enum Case {
    Busy(Busy),
    Debugger(Debugger),
    Sharers(Sharer<1>, Sharer<3>, Sharer<2>),
    Heirs(Heir, Heir),
    Quitter(collected),
    Failing(Failing),
}

impl Agent for Case {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        if vm.options().flag("log") {
            log::set_logger(&Printer).map_err(Error::msg)?;
            log::set_max_level(log::LevelFilter::Info);
        }
        Ok(match vm.options().get("case") {
            Some("busy") => Self::Busy(vm.component()?),
            Some("debugger") => Self::Debugger(Debugger),
            Some("sharers") => Self::Sharers(Sharer::load(vm)?, Sharer::load(vm)?, Sharer::load(vm)?),
            Some("heirs") => {
                Self::Heirs(vm.component_with(|_| Ok(Heir(true)))?, vm.component_with(|_| Ok(Heir(false)))?)
            }
            Some("quitter") => Self::Quitter(collected {}),
            _ => Self::Failing(Failing::default()),
        })
    }
}

#[jvmti_event]
fn unloaded(_: &AgentUnload) {
    println!("unloaded");
}

export_agent!(Case, unloaded);
