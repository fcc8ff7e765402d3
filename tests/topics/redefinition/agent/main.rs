//! Calls that meet a class while it is being loaded or redefined.
#![forbid(unsafe_code)]

mod breakpoints;
#[path = "../../steps.rs"]
mod steps;

use jvmti_agent::jni::Env;
use jvmti_agent::prelude::*;
use jvmti_agent::running;

const PROGRAM: &str = "Redefined";

fn run<'l>(env: &mut Env<'l>, _: JClass<'l>, step: JString<'l>, subject: JObject<'l>) -> Result<()> {
    let (jvmti, step) = (&running::jvmti()?, step.try_to_string(env)?);
    let class = env.cast_local::<JClass<'_>>(subject)?;
    match step.as_str() {
        "shifting" => breakpoints::retransform(jvmti, &class),
        "quickened" => breakpoints::break_at_field(jvmti, &class),
        "changed" => breakpoints::break_after_two_redefinitions(jvmti, &class),
        "loading" => search_while_loading(jvmti),
        other => Err(Error::msg(format!("there is no step {other}"))),
    }
}

/// `Redefined` next loads a class of the JDK, and then one of its own.
fn search_while_loading(jvmti: &Jvmti) -> Result<()> {
    let search = |event: &ClassLoad| {
        let name = event.jvmti().class_name(event.class())?;
        if ["java.util.zip.Adler32", "Redefined$Late"].contains(&name.as_str()) {
            let refusal = event.jvmti().add_to_system_class_loader_search("no.jar").unwrap_err().to_string();
            println!("{name} is too early: {}", refusal.contains("being loaded"));
        }
        Ok::<_, Error>(())
    };
    jvmti.subscribe(search).map(Subscription::keep)
}

#[derive(Listener)]
struct Redefinition;

impl Agent for Redefinition {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        let jvmti = vm.jvmti();
        jvmti
            .add_capabilities(Capabilities::RETRANSFORM_CLASSES | Capabilities::GENERATE_BREAKPOINT_EVENTS)?;

        Ok(Self)
    }
}

export_agent!(steps::bind, Redefinition);
