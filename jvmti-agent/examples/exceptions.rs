//! Logs each exception, with the lines that throw and catch it.
#![forbid(unsafe_code)]
use jvmti_agent::{Frame, prelude::*};

#[jvmti_event]
fn thrown(event: &Exception) -> Result<()> {
    let jvmti = event.jvmti();
    let class = jvmti.object_class_name(event.exception())?;
    let place = jvmti.describe_frame(Frame::new(event.method(), event.location()))?;
    match event.catch_method().zip(event.catch_location()) {
        Some((method, location)) => {
            let catch = jvmti.describe_frame(Frame::new(method, location))?;
            println!("{class} at {place}, caught at {catch}");
        }
        None => println!("{class} at {place}, not caught"),
    }
    Ok(())
}

export_agent!(thrown);
