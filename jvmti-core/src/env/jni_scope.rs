//! JNI, lent to a closure in such a way that the application cannot tell.

use std::ptr;

use jni::objects::JObject;
use jni::strings::JNIStr;
use jni::{AttachGuard, Env};

use super::memory::Temporary;
use super::visit::Visit;
use super::{Jvmti, Life};
use crate::context::Context;
use crate::{Error, ErrorCode, Phase, Result, sys};

/// The local references that a closure can make before `-Xcheck:jni` on JDK 8 to 17 asks for `ensure_local_capacity`.
const LOCAL_CAPACITY: sys::jint = 32;

/// What `PushLocalFrame` gives in a scripted VM, which no JVM does. Being in the JNI table, the refusal also
/// reaches an agent in a library of its own.
pub const NO_JAVA: sys::jint = -0x4e4a;

impl Jvmti {
    /// Runs `f` with JNI. A thread of Rust's own is attached for the call, once the JVM is live.
    ///
    /// - Local references that `f` makes are released afterwards.
    /// - A Java exception that was pending before is set aside and restored. One that `f` leaves pending becomes
    ///   an [`Error`], and never reaches the application.
    /// - Method, step, breakpoint, field, exception, allocation and monitor events that `f` causes reach only
    ///   the agent's `reentrant` handlers.
    ///
    /// It is an error before the start phase, after `VmDeath`, during an event that has no JNI, and in
    /// `VirtualThreadUnmount`.
    pub fn with_jni<T>(&self, f: impl for<'f> FnOnce(&mut Env<'f>) -> Result<T>) -> Result<T> {
        let visit = Visit::begin(self)?;
        // SAFETY: it is this thread's `JNIEnv` until `visit` is dropped.
        unsafe { self.with_raw_jni(visit.jni, f) }
    }

    /// # Safety
    /// `jni` is null or the current thread's `JNIEnv`.
    pub(crate) unsafe fn with_raw_jni<T>(
        &self,
        jni: *mut sys::JNIEnv,
        f: impl for<'f> FnOnce(&mut Env<'f>) -> Result<T>,
    ) -> Result<T> {
        let (mut f, mut value) = (Some(f), None);
        // SAFETY: the caller vouches for `jni`.
        unsafe {
            self.lend_jni(jni, &mut |env| {
                value = f.take().map(|f| f(env)).transpose()?;
                Ok(())
            })
        }?;
        Ok(value.expect("the closure ran"))
    }

    /// Calls `f` once, or fails. It takes a trait object so that it is compiled once, and not for each closure.
    ///
    /// # Safety
    /// `jni` is null or the current thread's `JNIEnv`.
    #[inline(never)]
    unsafe fn lend_jni(
        &self,
        jni: *mut sys::JNIEnv,
        f: &mut dyn FnMut(&mut Env<'_>) -> Result<()>,
    ) -> Result<()> {
        let _own = Context::OwnJni.enter();
        // SAFETY: the caller vouches for `jni`.
        let scope = unsafe { Scope::open(self, jni) }?;
        // SAFETY: `open` found JNI usable.
        unsafe { self.release_leftovers(jni) };
        // SAFETY: `open` found JNI usable. The guard stays in this function and is dropped before the scope's
        // frame is popped, and `f` takes any lifetime, which keeps the frame's references inside it.
        let mut guard = unsafe { AttachGuard::from_unowned(jni) };
        let env = guard.borrow_env_mut();
        let result = super::warm_up::catch_up(env).and_then(|()| f(env));
        drop(guard);
        match (scope.take_exception(), result) {
            (None, result) => result,
            (Some(exception), Ok(_)) => Err(exception.context("Java exception was left pending")),
            (Some(exception), Err(error)) => Err(exception.context(error)),
        }
    }

    /// Lends the raw `JNIEnv` for calls that run no Java and throw nothing, in the current local frame.
    pub(super) fn with_quiet_jni<T>(&self, f: impl FnOnce(*mut sys::JNIEnv) -> T) -> Result<T> {
        self.admit_jni()?;
        let jni = self.attached_jni()?;
        // SAFETY: JNI is usable on this thread.
        let pending = unsafe { set_aside(jni) };
        let result = f(jni);
        // SAFETY: `pending` comes from `set_aside`.
        unsafe { restore(jni, pending) };
        Ok(result)
    }

    /// The current thread's `JNIEnv`. Having one does not mean that Java may be called.
    pub(super) fn attached_jni(&self) -> Result<*mut sys::JNIEnv> {
        // SAFETY: the `JavaVM` outlives the environment.
        let jni = unsafe { current_jni(self.0.vm) };
        if jni.is_null() {
            let message = "this thread is not attached to the JVM; make the call inside `Jvmti::with_jni`";
            return Err(Error::with_code(ErrorCode::UNATTACHED_THREAD, message));
        }
        Ok(jni)
    }

    /// Refuses JNI where it would crash or hang.
    pub(super) fn admit_jni(&self) -> Result<()> {
        if Context::NoJni.is_current() || Context::Restricted.is_current() {
            return Err(Error::msg("JNI cannot be used during this event or in a heap walk"));
        }
        let phase = match self.life() {
            Life::Live => return Ok(()),
            Life::Starting | Life::Disposed => self.phase()?,
            Life::Dead => Phase::DEAD,
        };
        match phase {
            Phase::START | Phase::LIVE => Ok(()),
            _ => Err(Error::with_code(
                ErrorCode::WRONG_PHASE,
                format_args!("JNI cannot be used in the {phase} phase"),
            )),
        }
    }
}

/// The current thread's `JNIEnv`, or null.
///
/// # Safety
/// `vm` is a live `JavaVM`.
pub(super) unsafe fn current_jni(vm: *mut sys::JavaVM) -> *mut sys::JNIEnv {
    let mut jni = ptr::null_mut();
    // SAFETY: the caller vouches for `vm`, and GetEnv works on any thread.
    let status = unsafe { ((**vm).v1_2.GetEnv)(vm, &raw mut jni, sys::JNI_VERSION_1_6) };
    if status == sys::JNI_OK { jni.cast() } else { ptr::null_mut() }
}

/// A local frame, with the application's pending exception set aside.
struct Scope<'a> {
    jvmti: &'a Jvmti,
    jni: *mut sys::JNIEnv,
    pending: sys::jthrowable,
}

impl<'a> Scope<'a> {
    /// # Safety
    /// `jni` is null or the current thread's `JNIEnv`.
    unsafe fn open(jvmti: &'a Jvmti, jni: *mut sys::JNIEnv) -> Result<Self> {
        jvmti.admit_jni()?;
        if Context::Leaving.is_current() {
            return Err(Error::msg("JNI cannot be used while the thread is about to leave its frame"));
        }
        if Context::Unmounting.is_current() {
            return Err(Error::msg(
                "JNI cannot be used in VirtualThreadUnmount, where Java that parks never wakes",
            ));
        }
        if jni.is_null() {
            return Err(Error::msg("the VM gave no JNIEnv with this event"));
        }
        // SAFETY: JNI is usable, and each of these functions may be called while an exception is pending.
        unsafe {
            let pending = set_aside(jni);
            let status = raw_jni!(jni, PushLocalFrame, LOCAL_CAPACITY);
            if status != sys::JNI_OK {
                restore(jni, pending);
                return Err(match status {
                    NO_JAVA => Error::with_code(
                        ErrorCode::NOT_AVAILABLE,
                        "JNI cannot be used: there is no JVM in a test with `TestVm`",
                    ),
                    _ => Error::msg("the JVM has no memory for a JNI frame"),
                });
            }
            Ok(Self { jvmti, jni, pending })
        }
    }

    /// Clears the pending exception and describes it. No Java runs: the heap or the stack may be what ran out.
    fn take_exception(&self) -> Option<Error> {
        let jni = self.jni;
        // SAFETY: JNI is usable, no exception is pending after the clear, and each null is checked before use.
        // Every `Throwable` has the field, which holds null or a `String`.
        unsafe {
            let exception = Temporary::new(self.jvmti, set_aside(jni));
            if exception.as_raw().is_null() {
                return None;
            }
            let name = self.jvmti.object_class_name(exception.view::<JObject<'_>>());
            let mut description = name.unwrap_or_else(|_| "an exception".to_owned());
            let class = raw_jni!(jni, GetObjectClass, exception.as_raw());
            let field =
                raw_jni!(jni, GetFieldID, class, c"detailMessage".as_ptr(), c"Ljava/lang/String;".as_ptr());
            let message = if field.is_null() {
                ptr::null_mut()
            } else {
                raw_jni!(jni, GetObjectField, exception.as_raw(), field)
            };
            let text = if message.is_null() {
                ptr::null()
            } else {
                raw_jni!(jni, GetStringUTFChars, message, ptr::null_mut())
            };
            if !text.is_null() {
                description = format!("{description}: {}", JNIStr::from_ptr(text));
                raw_jni!(jni, ReleaseStringUTFChars, message, text);
            }
            Some(Error::msg(description))
        }
    }
}

impl Drop for Scope<'_> {
    fn drop(&mut self) {
        // SAFETY: `open` pushed this frame, and `pending` belongs to the one below.
        unsafe {
            raw_jni!(self.jni, PopLocalFrame, ptr::null_mut());
            restore(self.jni, self.pending);
        }
    }
}

/// Clears the pending exception, and gives a local reference to it or null.
///
/// # Safety
/// JNI is usable.
pub(super) unsafe fn set_aside(jni: *mut sys::JNIEnv) -> sys::jthrowable {
    // SAFETY: both functions may be called while an exception is pending.
    unsafe {
        let pending = raw_jni!(jni, ExceptionOccurred);
        if !pending.is_null() {
            raw_jni!(jni, ExceptionClear);
        }
        pending
    }
}

/// Makes `pending`, or nothing if it is null, the pending exception.
///
/// # Safety
/// JNI is usable, and `pending` is null or a local reference to a `Throwable`, which this deletes.
pub(super) unsafe fn restore(jni: *mut sys::JNIEnv, pending: sys::jthrowable) {
    // SAFETY: the caller vouches for both.
    unsafe {
        // Clearing when nothing is pending would tell HotSpot that the application's exception was caught.
        if raw_jni!(jni, ExceptionCheck) {
            raw_jni!(jni, ExceptionClear);
        }
        if !pending.is_null() {
            super::stops::note_rethrow();
            raw_jni!(jni, Throw, pending);
            raw_jni!(jni, DeleteLocalRef, pending);
        }
    }
}
