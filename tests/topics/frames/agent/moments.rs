//! Returns that are forced in events after which Java may run. `Moments.begin` picks a case.

use std::sync::Mutex;

use jvmti_agent::EventId;

use super::*;

static CASE: Mutex<String> = Mutex::new(String::new());

fn show(what: &str, result: Result<impl Debug>) {
    match result {
        Ok(value) => println!("{what}: {value:?}"),
        Err(error) => println!("{what}: {:?} {error}", error.code()),
    }
}

fn run_java(jvmti: &Jvmti) -> Result<String> {
    jvmti.with_jni(|env| {
        let text =
            env.call_static_method(jni_str!("Moments"), jni_str!("text"), jni_sig!(() -> JString), &[])?;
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

fn count(jvmti: &Jvmti) -> Result<()> {
    let own = JThread::null();
    show("frames", jvmti.frame_count(&own));
    show("innermost", Ok(format_args!("{}", jvmti.describe_frame(jvmti.frame(&own, 0)?)?)));
    Ok(())
}

fn begin<'l>(env: &mut Env<'l>, _: JClass<'l>, name: JString<'l>) -> Result<()> {
    let (jvmti, name) = (&running::jvmti()?, name.try_to_string(env)?);
    let events: &[EventId] = match name.as_str() {
        "counted" => return count(jvmti),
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
        _ => &[EventId::METHOD_ENTRY, EventId::METHOD_EXIT, EventId::FRAME_POP],
    };
    *CASE.lock().unwrap() = name;
    let thread = jvmti.current_thread(env)?;
    events.iter().try_for_each(|&event| jvmti.enable_event(event, Some(&thread)))
}

fn end<'l>(env: &mut Env<'l>, _: JClass<'l>) -> Result<()> {
    let jvmti = running::jvmti()?;
    let thread = jvmti.current_thread(env)?;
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

pub(crate) struct Moments;

impl Agent for Moments {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        let jvmti = vm.jvmti();
        jvmti.add_capabilities(Capabilities::FORCE_EARLY_RETURN)?;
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
impl Moments {
    #[jvmti_event]
    fn prepared(&self, event: &ClassPrepare) -> Result<()> {
        if event.jvmti().class_name(event.class())? != "Moments" {
            return Ok(());
        }
        let natives = [native_method! { static fn begin(name: JString) }, native_method! { static fn end() }];
        event.jvmti().register_natives(event.class(), &natives)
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
        if jvmti.method_name(method)?.name() == "exit" {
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
    fn popped(&self, event: &FramePop) {
        show("popped", run_java(event.jvmti()));
    }
}
