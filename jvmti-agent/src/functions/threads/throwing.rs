//! Throwing into the application.

use jni::Env;
use jni::objects::{JClass, JThread, JThrowable};
use jni::strings::{JNIStr, JNIString};

use crate::env::Jvmti;
use crate::env::state::EnvState;
use crate::{Error, ErrorCode, Result, VmKind, sys};

impl Jvmti {
    /// Leaves a new exception pending. `is_unwinding` is `None` unless the event is a method's exit.
    ///
    /// # Safety
    /// `jni` is that of a running callback whose event survives a pending exception.
    pub(crate) unsafe fn throw_new(
        &self,
        jni: *mut sys::JNIEnv,
        class: &JNIStr,
        message: &str,
        is_unwinding: Option<bool>,
    ) -> Result<()> {
        if self.env_state() != EnvState::Live {
            return Err(Error::with_code(
                ErrorCode::WRONG_PHASE,
                "an agent can throw only in the live phase",
            ));
        }
        // HotSpot would unwind the frame anew, and send this event again.
        if is_unwinding == Some(true) && self.vm_kind() == VmKind::HotSpot {
            let message = "the method already ends by an exception; replace that in `MethodUnwound`";
            return Err(Error::with_code(ErrorCode::OPAQUE_FRAME, message));
        }
        let is_synchronized =
            || self.frame(&JThread::null(), 0).is_ok_and(|it| self.is_synchronized(it.method()));
        // HotSpot would give up the lock again, and throw an `IllegalMonitorStateException` instead.
        if is_unwinding.is_some() && self.vm_kind() == VmKind::HotSpot && is_synchronized() {
            let message =
                "a `synchronized` method has given up its lock by its exit; throw from `MethodExited`";
            return Err(Error::with_code(ErrorCode::OPAQUE_FRAME, message));
        }
        if self.is_leaving_block() || (is_unwinding == Some(false) && self.is_return_from_block()) {
            let message = "a forced return from a `synchronized` block cannot throw";
            return Err(Error::with_code(ErrorCode::OPAQUE_FRAME, message));
        }
        let create = |env: &mut Env<'_>| {
            let frame = self.frame(&JThread::null(), 0)?;
            self.check_call_may_change(frame.method(), 0, is_unwinding.is_none())?;
            if let Some(hazard) = self.exception_hazard(frame)? {
                return Err(Error::with_code(ErrorCode::OPAQUE_FRAME, hazard));
            }
            let class = env.find_class(class)?;
            let exception = new_exception(self, env, &class, message)?;
            Ok(env.new_global_ref(exception)?)
        };
        // SAFETY: the caller vouches for `jni`, and the global reference is to a `Throwable`.
        unsafe {
            let exception: jni::refs::Global<JThrowable<'static>> = self
                .with_raw_jni(jni, create)
                .map_err(|error| error.context(format_args!("cannot throw {class}")))?;
            crate::env::pending::throw(jni, exception.as_raw());
        }
        Ok(())
    }
}

/// Makes one with the constructor that takes a message.
pub(crate) fn new_exception<'l>(
    jvmti: &Jvmti,
    env: &mut Env<'l>,
    class: &JClass<'_>,
    message: &str,
) -> Result<JThrowable<'l>> {
    jvmti.refuse_while_attaching()?;
    jvmti.check_exception_is_taken()?;
    if jvmti.class_modifiers(class)?.is_abstract() {
        return Err(Error::msg("it is abstract"));
    }
    match env.throw_new(class, JNIString::new(message)) {
        Ok(()) | Err(jni::errors::Error::JavaException) => {}
        Err(error) => return Err(error.into()),
    }
    let exception = env.exception_occurred().ok_or_else(|| Error::msg("the JVM threw nothing"))?;
    env.exception_clear();
    // ThrowNew also reports success when the constructor is missing or throws, and leaves that exception.
    let found = env.get_object_class(&exception)?;
    if !env.is_same_object(&found, class)? {
        // Pending again, it is described like any other that a closure leaves.
        env.throw(&exception)?;
        return Err(Error::msg("its constructor failed"));
    }
    Ok(exception)
}
