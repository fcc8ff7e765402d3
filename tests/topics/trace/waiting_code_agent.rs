//! Prints the bytecodes of each method named `show` that waits on a monitor.
#![forbid(unsafe_code)]

use jvmti_agent::prelude::*;

#[jvmti_event]
fn waits(event: &MonitorWait) -> Result<()> {
    let jvmti = event.jvmti();
    jvmti.add_capabilities(Capabilities::GET_BYTECODES)?;
    for frame in jvmti.frames(event.thread(), 4)? {
        if jvmti.method_name(frame.method())?.name() == "show" {
            println!("code {:?}", jvmti.bytecodes(frame.method())?);
        }
    }
    Ok(())
}

export_agent!(waits);
