//! Sets breakpoints where HotSpot would trip over them.
#![forbid(unsafe_code)]

#[path = "../steps.rs"]
mod steps;

use jvmti_agent::jni::Env;
use jvmti_agent::jni::objects::JByteArray;
use jvmti_agent::prelude::*;
use jvmti_agent::running;

const PROGRAM: &str = "Breakpoints";

fn run<'l>(env: &mut Env<'l>, _: JClass<'l>, step: JString<'l>, subject: JObject<'l>) -> Result<()> {
    let (jvmti, step) = (running::jvmti()?, step.try_to_string(env)?);
    if step == "redefine" {
        let bytes = env.cast_local::<JByteArray<'_>>(subject)?;
        let (bytes, class) =
            (env.convert_byte_array(bytes)?, env.find_class(jni_str!("Breakpoints$Caller"))?);
        return jvmti.redefine_classes(&[(&class, &bytes)]);
    }
    let class = env.cast_local::<JClass<'_>>(subject)?;
    let set = jvmti.class_methods(&class)?.into_iter().try_for_each(|method| {
        if jvmti.method_name(method)?.name() == "<init>" {
            return Ok(());
        }
        jvmti.set_breakpoint(method, step.parse()?)
    });
    println!("set: {:?}", set.map_err(|error| error.code()));
    Ok(())
}

struct Breakpoints;

impl Agent for Breakpoints {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        vm.jvmti().add_capabilities(Capabilities::REDEFINE_CLASSES).map(|()| Self)
    }
}

#[jvmti_listener]
impl Breakpoints {
    #[jvmti_event]
    fn hit(&self, _: &Breakpoint) {
        println!("hit");
    }
}

export_agent!(steps::bind, Breakpoints);
