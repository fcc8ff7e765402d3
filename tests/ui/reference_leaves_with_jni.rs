use jvmti_agent::prelude::*;

#[jvmti_event]
fn handler(event: &VmInit) -> Result<()> {
    let _text = event.with_jni(|env| Ok(env.new_string("text")?))?;
    Ok(())
}

export_agent!(handler);

fn main() {}
