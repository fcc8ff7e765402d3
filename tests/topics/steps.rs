//! For agents whose program calls `static native void run(String step, Object subject)`. The agent has a `run`, and
//! names that class in `PROGRAM`.

use jvmti_agent::NativeMethod;
use jvmti_agent::prelude::*;

pub(crate) const RUN: NativeMethod =
    native_method! { static fn run(step: JString, subject: JObject), fn = crate::run };

#[jvmti_event]
pub(crate) fn bind(event: &ClassPrepare) -> Result<()> {
    if event.jvmti().class_name(event.class())? != crate::PROGRAM {
        return Ok(());
    }
    event.jvmti().register_natives(event.class(), &[RUN])
}
