//! Keeps a forced result up to date when a collection moves it during the method's exit.
//!
//! From JDK 17 on HotSpot does that itself, but only on a thread for which `MethodExit` is enabled. An environment
//! of its own enables it for that one exit, so that no handler can tell.
//!
//! It does not while it remembers an exception that no Java code has caught, since it then takes each exit for an
//! unwinding. That state cannot be asked for, and a callback cannot change it.

use jni::objects::JThread;
use jvmti_core::{EventCallbacks, events};

use crate::env::Jvmti;
use crate::env::aligned_stack::AlignedStack;
use crate::functions::system::environments::release;
use crate::{Capabilities, Error, ErrorCode, EventId, Result, VmKind, sys};

impl Jvmti {
    /// Call this along with taking `FORCE_EARLY_RETURN`: both capabilities are granted only at start-up.
    pub(crate) fn prepare_result_keeper(&self) {
        if self.0.result_keeper.get().is_some()
            || self.vm_kind() != VmKind::HotSpot
            || self.version().jdk() < 17
        {
            return;
        }
        let Ok(own) = self.side_environment(Capabilities::GENERATE_METHOD_EXIT_EVENTS) else { return };
        let mut callbacks = EventCallbacks::default();
        callbacks.set::<events::MethodExit>(Some(exited));
        // SAFETY: the callback uses only its arguments.
        let set = unsafe { own.set_callbacks(&callbacks) };
        if set.is_err() || self.0.result_keeper.set(own.clone()).is_err() {
            release(&own);
        }
    }

    /// Runs `force`, which makes `thread` return an object where its operand stack has no reference.
    pub(crate) fn keep_result(&self, thread: &JThread<'_>, force: impl FnOnce() -> Result<()>) -> Result<()> {
        let Some(own) = self.0.result_keeper.get() else {
            let message = "on this JVM a collection would lose an object that is returned here; return it at a \
                return instruction";
            return Err(Error::with_code(ErrorCode::OPAQUE_FRAME, message));
        };
        // `discard_result` would enter a handler whose lock is gone.
        if self.catches_under_lock(self.frame(thread, 0)?) {
            let message = "under a lock, the JVM cannot be trusted to keep an object that is returned here; return it \
                at a return instruction";
            return Err(Error::with_code(ErrorCode::OPAQUE_FRAME, message));
        }
        let outermost = self.frame(thread, self.frame_count(thread)?.saturating_sub(1))?.method();
        if self.method_name(outermost)?.to_string() == "java.lang.Thread.dispatchUncaughtException" {
            let message = "in the handler of an uncaught exception a collection would lose an object that is \
                returned here; return it at a return instruction";
            return Err(Error::with_code(ErrorCode::OPAQUE_FRAME, message));
        }
        let thread = self.resolve_thread(thread)?;
        // SAFETY: it is a thread.
        let switch = |on| own.switch_in_jvm(EventId::METHOD_EXIT, unsafe { thread.view() }, on);
        switch(true)?;
        force().inspect_err(|_| _ = switch(false))
    }
}

unsafe extern "system" fn exited(
    env: *mut sys::jvmtiEnv,
    jni: *mut sys::JNIEnv,
    thread: sys::jthread,
    _: sys::jmethodID,
    is_unwinding: sys::jboolean,
    _: sys::jvalue,
) {
    let _aligned = AlignedStack::HERE;
    // SAFETY: these are the JVM's arguments. It has saved the result by now, whatever is enabled afterwards.
    unsafe {
        if let Some(switch) = (**env).SetEventNotificationMode {
            switch(env, sys::JVMTI_DISABLE, EventId::METHOD_EXIT.as_raw(), thread);
        }
    }
    if is_unwinding {
        // SAFETY: it is the callback's `JNIEnv`, and `MethodExit` may return with an exception.
        unsafe { discard_result(jni) };
    }
}

/// Makes the method throw, so that its caller never sees a result that was not saved.
///
/// # Safety
/// `jni` is that of a running `MethodExit` callback.
#[cold]
unsafe fn discard_result(jni: *mut sys::JNIEnv) {
    let message = c"an agent forced a result that the JVM cannot keep while an exception is uncaught";
    // SAFETY: no exception is pending during a call, and a call that fails leaves one, which does as well.
    unsafe {
        if raw_jni!(jni, ExceptionCheck) {
            return;
        }
        let class = raw_jni!(jni, FindClass, c"java/lang/InternalError".as_ptr());
        if !class.is_null() {
            raw_jni!(jni, ThrowNew, class, message.as_ptr());
        }
    }
}
