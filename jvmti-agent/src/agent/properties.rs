//! Leaves the outcome of an attach where `jvmti` and `cargo jvmti attach` can read it.
//!
//! An attach returns only a number, but its protocol can also list the JVM's agent properties. The application
//! does not see those among its system properties.

use std::ffi::CStr;
use std::ptr::NonNull;
use std::time::{SystemTime, UNIX_EPOCH};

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
    let time = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_micros() as u64;
    let value = format!("{time} {text}");
    for class in [c"jdk/internal/vm/VMSupport", c"sun/misc/VMSupport"] {
        // SAFETY: `with_jni` has made JNI usable, and clears an exception that is left.
        if let Ok(Some(())) = jvmti.with_jni(|env| Ok(unsafe { set(env.get_raw(), class, property, &value) }))
        {
            break;
        }
    }
    dispose(&jvmti);
}

/// Calls `getAgentProperties().setProperty(key, value)`. Every agent links this, and `jni`'s checked calls would add
/// 20 kB to each.
///
/// # Safety
/// JNI is usable with no exception pending. One may be pending afterwards.
unsafe fn set(jni: *mut sys::JNIEnv, support: &CStr, key: &str, value: &str) -> Option<()> {
    // SAFETY: each call is made only if the one before has left no exception, and its result is not null. The
    // descriptors fit the arguments.
    unsafe {
        let made =
            |object: sys::jobject| (!raw_jni!(jni, ExceptionCheck) && !object.is_null()).then_some(object);
        let string = |text: &str| {
            let units: Vec<u16> = text.encode_utf16().collect();
            let length = units.len().try_into().ok()?;
            made(raw_jni!(jni, NewString, units.as_ptr(), length)).map(|l| sys::jvalue { l })
        };
        let support = made(raw_jni!(jni, FindClass, support.as_ptr()))?;
        let (name, descriptor) = (c"getAgentProperties".as_ptr(), c"()Ljava/util/Properties;".as_ptr());
        let getter = NonNull::new(raw_jni!(jni, GetStaticMethodID, support, name, descriptor))?;
        let properties = made(raw_jni!(jni, CallStaticObjectMethodA, support, getter.as_ptr(), [].as_ptr()))?;
        let class = raw_jni!(jni, GetObjectClass, properties);
        let descriptor = c"(Ljava/lang/String;Ljava/lang/String;)Ljava/lang/Object;".as_ptr();
        let setter = NonNull::new(raw_jni!(jni, GetMethodID, class, c"setProperty".as_ptr(), descriptor))?;
        let arguments = [string(key)?, string(value)?];
        raw_jni!(jni, CallObjectMethodA, properties, setter.as_ptr(), arguments.as_ptr());
    }
    Some(())
}
