//! A debugger that comes too late for the start-up capabilities.
#![forbid(unsafe_code)]

use jvmti_agent::prelude::*;

#[jvmti_event]
fn live(event: &VmLive) -> Result<()> {
    let jvmti = event.jvmti();
    jvmti.add_capabilities(Capabilities::ACCESS_LOCAL_VARIABLES)?;
    let early = Capabilities::GENERATE_EARLY_VMSTART | Capabilities::GENERATE_EARLY_CLASS_HOOK_EVENTS;
    let at_start_up = jvmti_core::__private::grantable_capabilities(false)
        .without(jvmti_core::__private::grantable_capabilities(true) | early);
    println!("out of reach: [{}]", at_start_up.without(jvmti.potential_capabilities()?));
    jvmti.with_jni(|env| {
        let till = env.find_class(jni_str!("Till"))?;
        for method in jvmti.class_methods(&till)? {
            if jvmti.method_name(method)?.name() == "pay" {
                jvmti.set_breakpoint(method, 0)?;
            }
        }
        Ok(())
    })
}

#[jvmti_event]
fn stopped(event: &Breakpoint) -> Result<()> {
    let amount = event.with_jni(|env| Ok(event.jvmti().local(env, event.thread(), 0, 0)?.i()?))?;
    println!("stopped with {amount}");
    Ok(())
}

#[jvmti_event(optional)]
fn thrown(event: &Exception) -> Result<()> {
    let jvmti = event.jvmti();
    println!(
        "thrown in {}: {}",
        jvmti.method_name(event.method())?,
        jvmti.object_class_name(event.exception())?
    );
    Ok(())
}

export_agent!(live, stopped, thrown);
