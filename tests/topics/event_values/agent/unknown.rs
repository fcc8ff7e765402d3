//! Shows the phase and the error code that the JVM gives.

use jvmti_agent::prelude::*;

pub(crate) struct Unknown;

#[jvmti_listener]
impl Unknown {
    #[jvmti_event]
    fn start(&self, event: &VmStart) -> Result<()> {
        event.with_jni(|_| Ok(()))
    }

    #[jvmti_event]
    fn init(&self, event: &VmInit) -> Result<()> {
        let phase = event.jvmti().phase()?;
        println!("phase={} is {phase}", phase.as_raw());
        let time = event.jvmti().time();
        if let Some(code) = time.as_ref().err().and_then(Error::code) {
            println!("code={}", code.as_raw());
        }
        time.map(drop)
    }
}
