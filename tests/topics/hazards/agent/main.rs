//! Safe code that would crash the JVM if nothing stood in its way. `Hazards.run` picks a case.
#![forbid(unsafe_code)]

mod attaching;
mod odd;
mod races;
mod shifting;
mod stops;

use jvmti_agent::instrumentation::{Call, Happening, HotSpot, Observer, instrumentation};
use jvmti_agent::jni::Env;
use jvmti_agent::prelude::*;
use jvmti_agent::{EventId, EventMask, NativeMethod, running};

const RUN: NativeMethod = native_method! { static fn run(name: JString, subject: JObject) };

fn run<'l>(env: &mut Env<'l>, _: JClass<'l>, name: JString<'l>, subject: JObject<'l>) -> Result<()> {
    let (jvmti, name) = (&running::jvmti()?, name.try_to_string(env)?);
    jvmti.with_jni(|env| {
        match name.as_str() {
            "local" => return races::local(jvmti, env),
            "redefine" => return races::redefine(jvmti, env, subject),
            "instances" | "heap" | "references" => return races::walk(jvmti, env, &name),
            _ => {}
        }
        if env.is_instance_of(&subject, jni_str!("java/lang/Thread"))? && !subject.is_null() {
            let thread = env.cast_local::<JThread<'_>>(subject)?;
            return match name.as_str() {
                "frames" => races::frames(jvmti, &thread),
                "fickle" => odd::fickle(jvmti, &thread),
                _ => odd::thread(jvmti, env, &thread),
            };
        }
        let class = env.cast_local::<JClass<'_>>(subject)?;
        match name.as_str() {
            "attaching" => attaching::visit(jvmti),
            "observer" => observe(jvmti),
            "shifting" => shifting::retransform(jvmti, &class),
            "quickened" => shifting::break_at_field(jvmti, &class),
            "loading" => odd::search_while_loading(jvmti),
            "stopped" => stops::in_exception(jvmti),
            "ending" => stops::in_thread_end(jvmti),
            "service" => stops::without_jni(jvmti),
            _ => odd::class(jvmti, env, &class),
        }
    })
}

struct Panicking;

impl Observer<HotSpot> for Panicking {
    fn observe(&self, _: &Call<'_>, _: &Happening<'_>) {
        panic!("lost");
    }
}

fn observe(jvmti: &Jvmti) -> Result<()> {
    instrumentation(jvmti)?.add_listener(Panicking, EventMask::of(EventId::METHOD_ENTERED))?;
    let methods = Methods::matching("Hazards.watched")?;
    jvmti.subscribe_methods(methods, |_: &MethodEntered| println!("heard"))?.keep();
    Ok(())
}

struct Hazards;

impl Agent for Hazards {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        let jvmti = vm.jvmti();
        jvmti.add_capabilities(
            attaching::NEEDED
                | odd::NEEDED
                | races::NEEDED
                | stops::NEEDED
                | Capabilities::GENERATE_BREAKPOINT_EVENTS,
        )?;
        if jvmti.version().jdk() >= 21 {
            jvmti.add_capabilities(Capabilities::SUPPORT_VIRTUAL_THREADS)?;
        }
        Ok(Self)
    }
}

#[jvmti_listener]
impl Hazards {
    #[jvmti_event]
    fn started(&self, event: &VmInit) {
        println!("starting: {:?}", stops::stop_self(event.jvmti()));
    }

    #[jvmti_event]
    fn died(&self, event: &VmDeath) -> Result<()> {
        stops::stop_self(event.jvmti())
    }

    #[jvmti_event]
    fn prepared(&self, event: &ClassPrepare) -> Result<()> {
        if event.jvmti().class_name(event.class())? != "Hazards" {
            return Ok(());
        }
        event.jvmti().register_natives(event.class(), &[RUN])
    }
}

export_agent!(Hazards);
