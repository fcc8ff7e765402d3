use jvmti_agent::prelude::*;

#[jvmti_event]
fn handler(event: &ClassPrepare) -> Result<()> {
    println!("{}", event.jvmti().thread_name(event.class())?);
    Ok(())
}

export_agent!(handler);

fn main() {}
