use jvmti_agent::prelude::*;

#[jvmti_event]
fn handler(event: &GarbageCollectionStart) -> Result<()> {
    event.jvmti().with_jni(|_| Ok(()))
}

export_agent!(handler);

fn main() {}
