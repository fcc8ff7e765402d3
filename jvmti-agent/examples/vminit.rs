//! Records the order of the JVM's start-up, and hands it to the class `StartUp` through native methods.
//!
//! `VmInit` starts a thread and waits for it, which shows that the JVM is live before the main thread has started.
#![forbid(unsafe_code)]
use jni::Env;
use jni::objects::JObjectArray;
use jvmti_agent::prelude::*;
use jvmti_agent::{GlobalRef, RawMonitor, running};

type Thread = GlobalRef<JThread<'static>>;

/// What the environment stores, behind a raw monitor.
#[derive(Default)]
struct Log {
    events: Vec<(&'static str, Thread)>,
    agent_thread: Option<Thread>,
    has_agent_thread_run: bool,
}

fn log(jvmti: &Jvmti) -> Result<&RawMonitor<Log>> {
    jvmti.local_storage()
}

fn record(jvmti: &Jvmti, name: &'static str, thread: &JThread<'_>) -> Result<()> {
    let thread = jvmti.global_ref(thread)?;
    log(jvmti)?.lock()?.events.push((name, thread));
    Ok(())
}

fn agent_thread(jvmti: &Jvmti) -> Result<()> {
    jvmti.with_jni(|env| record(jvmti, "Test1919AgentThread", &JThread::current_thread(env)?))?;
    let mut log = log(jvmti)?.lock()?;
    log.has_agent_thread_run = true;
    log.notify_all()
}

struct Recorder;

impl Agent for Recorder {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        let jvmti = vm.jvmti();
        jvmti.set_local_storage(jvmti.raw_monitor("start-up log", Log::default())?)?;
        Ok(Self)
    }
}

#[jvmti_listener]
impl Recorder {
    #[jvmti_event]
    fn initialized(&self, event: &VmInit) -> Result<()> {
        let jvmti = event.jvmti();
        record(jvmti, "VMInit", event.thread())?;
        let thread = jvmti.spawn_thread("JVMTI_THREAD-Test1919", agent_thread)?;
        let mut log = log(jvmti)?.lock()?;
        log.agent_thread = Some(thread);
        while !log.has_agent_thread_run {
            log.wait(None)?;
        }
        Ok(())
    }

    #[jvmti_event]
    fn started(&self, event: &ThreadStart) -> Result<()> {
        record(event.jvmti(), "ThreadStart", event.thread())
    }

    #[jvmti_event]
    fn prepared(&self, event: &ClassPrepare) -> Result<()> {
        if event.jvmti().class_name(event.class())? != "StartUp" {
            return Ok(());
        }
        let natives = [
            native_method! { static fn join_agent_thread() },
            native_method! { static fn event_names() -> JString[] },
            native_method! { static fn event_threads() -> JThread[] },
        ];
        event.jvmti().register_natives(event.class(), &natives)
    }
}

fn join_agent_thread<'l>(_: &mut Env<'l>, _: JClass<'l>) -> Result<()> {
    let jvmti = running::jvmti()?;
    // A reference of its own, so that the monitor is not held during the wait.
    let thread = match &log(&jvmti)?.lock()?.agent_thread {
        Some(thread) => jvmti.value(&**thread)?,
        None => return Err(Error::msg("the agent has no thread")),
    };
    thread.call("join", ())?;
    Ok(())
}

fn event_names<'l>(env: &mut Env<'l>, _: JClass<'l>) -> Result<JObjectArray<'l, JString<'l>>> {
    let jvmti = running::jvmti()?;
    let log = log(&jvmti)?.lock()?;
    let names = JObjectArray::<JString>::new(env, log.events.len(), JString::null())?;
    for (index, (name, _)) in log.events.iter().enumerate() {
        let name = env.new_string(name)?;
        names.set_element(env, index, &name)?;
        env.delete_local_ref(name);
    }
    Ok(names)
}

fn event_threads<'l>(env: &mut Env<'l>, _: JClass<'l>) -> Result<JObjectArray<'l, JThread<'l>>> {
    let jvmti = running::jvmti()?;
    let log = log(&jvmti)?.lock()?;
    let threads = JObjectArray::<JThread>::new(env, log.events.len(), JThread::null())?;
    for (index, (_, thread)) in log.events.iter().enumerate() {
        threads.set_element(env, index, thread)?;
    }
    Ok(threads)
}

export_agent!(Recorder);
