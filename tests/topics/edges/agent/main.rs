//! Safe calls at the moments, and with the arguments, that HotSpot does not expect. `Edges.begin` picks a case.
#![forbid(unsafe_code)]

mod weak;

use std::cell::Cell;
use std::fmt::Debug;
use std::sync::Mutex;

use jvmti_agent::jni::Env;
use jvmti_agent::jni::strings::JNIStr;
use jvmti_agent::prelude::*;
use jvmti_agent::{EventId, GlobalRef, RawMonitor, Version, running};

static CASE: Mutex<String> = Mutex::new(String::new());
static SLEEPER: Mutex<Option<std::sync::Arc<GlobalRef<JThread<'static>>>>> = Mutex::new(None);

thread_local! {
static HAS_SEEN_HOT: Cell<bool> = const { Cell::new(false) };
}

type Collected = RawMonitor<(Version, i64)>;

fn show(what: &str, result: Result<impl Debug>) {
    match result {
        Ok(value) => println!("{what}: {value:?}"),
        Err(error) => println!("{what}: {:?} {error}", error.code()),
    }
}

fn make<'l>(env: &mut Env<'l>, method: &JNIStr) -> Result<JObject<'l>> {
    Ok(env.call_static_method(jni_str!("Edges"), method, jni_sig!("()Ljava/lang/Object;"), &[])?.l()?)
}

fn run_java(jvmti: &Jvmti) -> Result<String> {
    jvmti.with_jni(|env| {
        let text =
            env.call_static_method(jni_str!("Edges"), jni_str!("text"), jni_sig!(() -> JString), &[])?;
        Ok(env.cast_local::<JString<'_>>(text.l()?)?.try_to_string(env)?)
    })
}

fn leave(jvmti: &Jvmti) -> Result<()> {
    jvmti.force_early_return(&JThread::null(), JValue::Long(0x1234_5678))
}

/// Whether `method` is that of the running case, and that is `case`. It is true once.
fn is_turn(jvmti: &Jvmti, method: MethodId, case: &str) -> bool {
    let mut current = CASE.lock().unwrap();
    let is_turn = *current == case && jvmti.method_name(method).is_ok_and(|name| name.name() == case);
    if is_turn {
        current.clear();
    }
    is_turn
}

fn replay_compiled(jvmti: &Jvmti) -> Result<()> {
    jvmti.enable_event(EventId::COMPILED_METHOD_LOAD, None)?;
    jvmti.generate_events(EventId::COMPILED_METHOD_LOAD)?;
    jvmti.disable_event(EventId::COMPILED_METHOD_LOAD, None)?;
    show("replayed", Ok(HAS_SEEN_HOT.get()));
    let own = JThread::null();
    show("frames", jvmti.frame_count(&own));
    show("innermost", Ok(format_args!("{}", jvmti.describe_frame(jvmti.frame(&own, 0)?)?)));
    jvmti.enable_event(EventId::GARBAGE_COLLECTION_FINISH, None)?;
    let before = jvmti.time()?;
    jvmti.force_garbage_collection()?;
    jvmti.disable_event(EventId::GARBAGE_COLLECTION_FINISH, None)?;
    let (version, time) = *jvmti.local_storage::<Collected>()?.lock()?;
    show("restricted", Ok((version == jvmti.version(), time <= jvmti.time()? && time >= before)));
    Ok(())
}

fn begin<'l>(env: &mut Env<'l>, _: JClass<'l>, name: JString<'l>) -> Result<()> {
    let (jvmti, name) = (&running::jvmti()?, name.try_to_string(env)?);
    let events: &[EventId] = match name.as_str() {
        "weak" => return jvmti.with_jni(|env| weak::cleared(jvmti, env)),
        "midway" => return jvmti.with_jni(|env| weak::cleared_midway(jvmti, env)),
        "compiled" => return replay_compiled(jvmti),
        "caught" => &[EventId::EXCEPTION, EventId::EXCEPTION_CATCH],
        "allocation" if jvmti.version().jdk() < 11 => {
            show("allocation", jvmti.set_heap_sampling_interval(0));
            &[]
        }
        "allocation" => {
            jvmti.enable_event(EventId::SAMPLED_OBJECT_ALLOC, None)?;
            // Sampling starts with the thread's next allocation buffer.
            jvmti.force_garbage_collection()?;
            &[]
        }
        "interrupt" => {
            let sleeper = make(env, jni_str!("sleeper"))?;
            *SLEEPER.lock().unwrap() =
                Some(jvmti.global_ref(&env.cast_local::<JThread<'_>>(sleeper)?)?.into());
            &[EventId::METHOD_ENTRY]
        }
        _ => &[EventId::METHOD_ENTRY, EventId::METHOD_EXIT, EventId::FRAME_POP],
    };
    *CASE.lock().unwrap() = name;
    let thread = jvmti.current_thread(env)?;
    events.iter().try_for_each(|&event| jvmti.enable_event(event, Some(&thread)))
}

fn end<'l>(env: &mut Env<'l>, _: JClass<'l>) -> Result<()> {
    let jvmti = running::jvmti()?;
    let thread = jvmti.current_thread(env)?;
    SLEEPER.lock().unwrap().take();
    [
        EventId::METHOD_ENTRY,
        EventId::METHOD_EXIT,
        EventId::FRAME_POP,
        EventId::EXCEPTION,
        EventId::EXCEPTION_CATCH,
    ]
    .into_iter()
    .try_for_each(|event| jvmti.disable_event(event, Some(&thread)))
}

/// An error that panics when it is shown, and whose panic panics when it is dropped.
struct Unprintable;

struct Undroppable;

impl std::fmt::Display for Unprintable {
    fn fmt(&self, _: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::panic::panic_any(Undroppable)
    }
}

impl From<jni::errors::Error> for Unprintable {
    fn from(_: jni::errors::Error) -> Self {
        Self
    }
}

impl Drop for Undroppable {
    fn drop(&mut self) {
        panic!("dropped")
    }
}

fn unprintable<'l>(_: &mut Env<'l>, _: JClass<'l>) -> Result<i64, Unprintable> {
    Err(Unprintable)
}

struct Edges;

impl Agent for Edges {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        let jvmti = vm.jvmti();
        jvmti.add_capabilities(weak::NEEDED | Capabilities::FORCE_EARLY_RETURN)?;
        if jvmti.version().jdk() >= 11 {
            jvmti.add_capabilities(Capabilities::GENERATE_SAMPLED_OBJECT_ALLOC_EVENTS)?;
            jvmti.set_heap_sampling_interval(0)?;
        }
        if jvmti.version().jdk() >= 21 {
            jvmti.add_capabilities(Capabilities::SUPPORT_VIRTUAL_THREADS)?;
        }
        Ok(Self)
    }
}

#[jvmti_listener]
impl Edges {
    #[jvmti_event]
    fn prepared(&self, event: &ClassPrepare) -> Result<()> {
        if event.jvmti().class_name(event.class())? != "Edges" {
            return Ok(());
        }
        let natives = [
            native_method! { static fn begin(name: JString) },
            native_method! { static fn end() },
            native_method! { static fn unprintable() -> jlong },
        ];
        event.jvmti().register_natives(event.class(), &natives)
    }

    #[jvmti_event(manual)]
    fn hooked(&self, event: &ClassFileLoadHook) -> Result<()> {
        weak::let_go(event)
    }

    /// The JVM allocates the name of a class, and then calls its loader.
    #[jvmti_event(manual, optional)]
    fn allocated(&self, event: &SampledObjectAlloc) -> Result<()> {
        let jvmti = event.jvmti();
        if jvmti.frames(event.thread(), 1)?.iter().any(|frame| is_turn(jvmti, frame.method(), "allocation")) {
            show("allocation", leave(jvmti));
        }
        Ok(())
    }

    #[jvmti_event(manual)]
    fn entered(&self, event: &MethodEntry) -> Result<()> {
        let (jvmti, method) = (event.jvmti(), event.method());
        let sleeper = SLEEPER.lock().unwrap().clone();
        if let Some(sleeper) = sleeper {
            // For a virtual thread the JVM calls `interrupt`, whose entry must not come back here.
            jvmti.interrupt_thread(&sleeper)?;
        } else if jvmti.method_name(method)?.name() == "exit" {
            jvmti.notify_frame_pop(event.thread(), 0)?;
        } else if is_turn(jvmti, method, "thrown") {
            event.throw_new(jni_str!("java/lang/IllegalStateException"), "the agent's")?;
            show("thrown", leave(jvmti));
        } else if jvmti.method_name(method)?.name() == "nested" {
            jvmti.enable_event(EventId::DYNAMIC_CODE_GENERATED, None)?;
            jvmti.generate_events(EventId::DYNAMIC_CODE_GENERATED)?;
            jvmti.disable_event(EventId::DYNAMIC_CODE_GENERATED, None)?;
            show("after nested", run_java(jvmti));
        }
        Ok(())
    }

    #[jvmti_event(manual)]
    fn generated(&self, event: &DynamicCodeGenerated) {
        let jvmti = event.jvmti();
        if jvmti.frame(&JThread::null(), 0).is_ok_and(|frame| is_turn(jvmti, frame.method(), "nested")) {
            show("nested", leave(jvmti));
        }
    }

    #[jvmti_event(manual)]
    fn exited(&self, event: &MethodExit) {
        if is_turn(event.jvmti(), event.method(), "exit") {
            show("exit", leave(event.jvmti()));
        }
    }

    #[jvmti_event(manual)]
    fn raised(&self, event: &Exception) {
        if is_turn(event.jvmti(), event.method(), "caught") {
            show("caught", leave(event.jvmti()));
        }
    }

    #[jvmti_event(manual)]
    fn handled(&self, event: &ExceptionCatch) {
        show("handled", run_java(event.jvmti()));
    }

    #[jvmti_event(manual)]
    fn compiled(&self, event: &CompiledMethodLoad) -> Result<()> {
        if event.jvmti().method_name(event.method())?.name() == "hot" {
            HAS_SEEN_HOT.set(true);
        }
        Ok(())
    }

    #[jvmti_event(manual)]
    fn collected(&self, event: &GarbageCollectionFinish) -> Result<()> {
        let jvmti = event.jvmti();
        if jvmti.local_storage::<Collected>().is_ok() {
            return Ok(());
        }
        jvmti.set_local_storage(jvmti.raw_monitor("collected", (jvmti.version(), jvmti.time()?))?)
    }

    #[jvmti_event(manual)]
    fn popped(&self, event: &FramePop) {
        show("popped", run_java(event.jvmti()));
    }
}

export_agent!(Edges);
