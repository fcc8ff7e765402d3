//! Leaves the outcome of an attach where `jvmti` and `cargo jvmti attach` can read it.
//!
//! An attach returns only a number, but its protocol can also list the JVM's agent properties. The application
//! does not see those among its system properties.

use std::time::{SystemTime, UNIX_EPOCH};

use jni::{jni_sig, jni_str};

use crate::agent::install::dispose;
use crate::env::state::EnvState;
use crate::functions::system::environments::create;
use crate::sys;

/// The cause of a failed attach.
pub(super) const FAILURE: &str = "jvmti-agent.failure";
/// What the agent said during an attach.
pub(super) const MESSAGES: &str = "jvmti-agent.messages";

/// Does what it can: the text has been printed, and not every VM has agent properties.
///
/// The value is the time in microseconds since 1970, a space, and the text. The time tells a reader whether it is that
/// of its own attach.
///
/// # Safety
/// `vm` is a `JavaVM` that is calling `Agent_OnAttach` on this thread.
pub(super) unsafe fn publish(vm: *mut sys::JavaVM, property: &str, text: &str) {
    // SAFETY: the caller vouches for `vm`. An attach happens in the live phase.
    let Ok(jvmti) = (unsafe { create(vm, EnvState::Live) }) else { return };
    let time = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_micros();
    for class in [jni_str!("jdk/internal/vm/VMSupport"), jni_str!("sun/misc/VMSupport")] {
        let published = jvmti.with_jni(|env| {
            let class = env.find_class(class)?;
            let (getter, signature) = (jni_str!("getAgentProperties"), jni_sig!("()Ljava/util/Properties;"));
            let properties = env.call_static_method(&class, getter, signature, &[])?.l()?;
            let (key, value) = (env.new_string(property)?, env.new_string(format!("{time} {text}"))?);
            let signature = jni_sig!("(Ljava/lang/String;Ljava/lang/String;)Ljava/lang/Object;");
            env.call_method(
                &properties,
                jni_str!("setProperty"),
                signature,
                &[(&key).into(), (&value).into()],
            )?;
            Ok(())
        });
        if published.is_ok() {
            break;
        }
    }
    dispose(&jvmti);
}
