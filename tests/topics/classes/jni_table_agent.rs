//! Plays a C agent that intercepts a JNI function, and then puts the original back.

use jvmti_agent::prelude::*;
use jvmti_agent::sys;

unsafe extern "system" fn version(_: *mut sys::JNIEnv) -> sys::jint {
    sys::JNI_VERSION_1_2
}

#[jvmti_event]
fn init(event: &VmInit) -> Result<()> {
    let jvmti = event.jvmti();
    // SAFETY: only this thread replaces the table. Every JVM has GetVersion, and supports the version given.
    event.with_jni(|env| unsafe {
        let jni = env.get_raw();
        let ask = || ((**jni).v1_1.GetVersion)(jni);
        let (original, changed) = (jvmti.jni_function_table()?, jvmti.jni_function_table()?);
        (*changed.as_raw()).v1_1.GetVersion = version;
        let before = ask();
        jvmti.set_jni_function_table(&changed)?;
        let during = ask();
        jvmti.set_jni_function_table(&original)?;
        println!("JNI versions: before={before} during={during} after={}", ask());
        Ok(())
    })
}

export_agent!(init);
