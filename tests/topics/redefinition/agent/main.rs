//! Calls that meet a class while it is being loaded or redefined.
#![forbid(unsafe_code)]

mod breakpoints;
mod hazards;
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
        "opening" => open_at_each_load(jvmti, env, &class),
        "allocating" => search_while_allocating(jvmti),
        "loading" => search_while_loading(jvmti),
        other => hazards::take(jvmti, other, &class),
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

/// Loading a class allocates its `Class` object.
fn search_while_allocating(jvmti: &Jvmti) -> Result<()> {
    let search = |event: &VmObjectAlloc| {
        let refusal = event.jvmti().add_to_system_class_loader_search("no.jar").unwrap_err().to_string();
        println!("an allocation is too early: {}", refusal.contains("being loaded"));
    };
    jvmti.subscribe(search).map(Subscription::keep)
}

/// The first call loads classes of its own.
fn open_at_each_load(jvmti: &Jvmti, env: &mut Env<'_>, class: &JClass<'_>) -> Result<()> {
    let own = env.call_method(class, jni_str!("getModule"), jni_sig!("()Ljava/lang/Module;"), &[])?.l()?;
    let base = jvmti.named_module(env, None, "java.lang")?.context("no java.base")?;
    let (own, base) = (jvmti.global_ref(&own)?, jvmti.global_ref(&base)?);
    let open = std::sync::Arc::new(move |jvmti: &Jvmti| jvmti.add_module_opens(&base, "java.util", &own));
    let in_handler = std::sync::Arc::clone(&open);
    let _subscription = jvmti.subscribe(move |event: &ClassLoad| _ = in_handler(event.jvmti()))?;
    println!("opened: {:?}", open(jvmti));
    Ok(())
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
