//! JNI, lent to a closure in such a way that the application cannot tell.

use std::ptr;

use jni::objects::JObject;
use jni::strings::JNIStr;
use jni::{AttachGuard, Env};

use super::attach_guard::Attachment;
use super::memory::Temporary;
use super::pending::{restore, set_aside};
use super::thread_flags::ThreadFlag;
use super::{EnvState, Jvmti};
use crate::env::attach_guard::current_jni;
use crate::{Error, ErrorCode, Phase, Result, sys};

/// The local references that a closure can make before `-Xcheck:jni` on JDK 8 to 17 asks for `ensure_local_capacity`.
const LOCAL_CAPACITY: sys::jint = 32;

/// What `PushLocalFrame` gives in a scripted VM, which no JVM does. Being in the JNI table, the refusal also
/// reaches an agent in a library of its own.
pub(crate) const NO_JAVA: sys::jint = -0x4e4a;

/// From JDK 22 on, closing an `Arena` sends this to each thread that is in the middle of an access to its memory, and
/// then frees that. A thread that did not get it would go on with the access.
const CLOSED_ARENA: &str = "jdk.internal.misc.ScopedMemoryAccess$ScopedAccessError";

impl Jvmti {
    /// Whether this is a `TestVm`, which says so through its JNI table.
    pub(crate) fn is_scripted(&self) -> bool {
        let Ok(jni) = self.admit_jni().and_then(|()| self.attached_jni()) else { return false };
        // SAFETY: JNI is usable, and both functions may be called while an exception is pending.
        unsafe {
            let status = raw_jni!(jni, PushLocalFrame, 1);
            if status == sys::JNI_OK {
                raw_jni!(jni, PopLocalFrame, ptr::null_mut());
            }
            status == NO_JAVA
        }
    }

    /// Runs `f` with JNI. A thread of Rust's own is attached for the call, once the JVM is live.
    ///
    /// - Local references that `f` makes are released afterwards.
    /// - A Java exception that was pending before is set aside and restored. One that `f` leaves pending becomes
    ///   an [`Error`], and never reaches the application.
    /// - Method, step, breakpoint, field, exception, allocation, monitor and mount events that `f` causes reach
    ///   only the agent's `reentrant` handlers.
    ///
    /// It is an error:
    /// - before the start phase, after `VmDeath`, and during an event that has no JNI;
    /// - in `VirtualThreadUnmount` and `MonitorWaited`;
    /// - on JDK 8, in an event for contention on the collector's `Reference$Lock`;
    /// - once the application has made a shared `Arena`, in an event from the middle of the JDK's access to a buffer or
    ///   a memory segment;
    /// - while a thread that attaches has no `Thread`, and from JDK 19 on while it begins to construct that;
    /// - in an event that may have interrupted HotSpot's own work. That is an allocation or `ResourceExhausted` while it
    ///   deoptimizes; a sampled `Object[]` that the innermost frame does not explain; from JDK 23 on, a sampled `Class`
    ///   that no loader is defining; any of those two that `with_jni` has caused; before 15 or with compact headers, a
    ///   sampled clone; before 21, metaspace that runs out outside a native method; and from 16 on, contention at the end
    ///   of `Object.wait`.
    ///
    /// A handler that returns one of the last two errors is not reported.
    ///
    /// It is also an error while the heap or metaspace of a JVM that was full at the attach has no room. Finding that
    /// out takes an allocation and so a full collection, at most once a second.
    ///
    /// To throw into the application, use an event's `throw_new`. The prelude has `jni_str!`, `jni_sig!` and
    /// `native_method!` in forms that work without a dependency on `jni`.
    pub fn with_jni<T>(&self, f: impl for<'f> FnOnce(&mut Env<'f>) -> Result<T>) -> Result<T> {
        let attachment = Attachment::begin(self)?;
        // SAFETY: it is this thread's `JNIEnv` until `attachment` is dropped.
        unsafe { self.with_raw_jni(attachment.jni, f) }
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
        let is_nested = ThreadFlag::OwnJni.is_current();
        let _own = super::slow_path::enter_own_jni(jni);
        // SAFETY: the caller vouches for `jni`.
        let scope = unsafe { Scope::open(self, jni) }?;
        self.refuse_in_memory_access()?;
        if !is_nested {
            // SAFETY: `open` found JNI usable, and set the exception aside.
            unsafe { self.refuse_before_thread_has_state(jni) }?;
        }
        // SAFETY: `open` found JNI usable.
        unsafe { self.release_queued(jni) };
        // SAFETY: `open` found JNI usable. The guard stays in this function and is dropped before the scope's
        // frame is popped, and `f` takes any lifetime, which keeps the frame's references inside it.
        let mut guard = unsafe { AttachGuard::from_unowned(jni) };
        let env = guard.borrow_env_mut();
        let result = super::warm_up::catch_up(self, env).and_then(|()| f(env));
        drop(guard);
        match (scope.take_exception(), result) {
            (None, result) => result,
            (Some(exception), Ok(_)) => Err(exception.context("Java exception was left pending")),
            (Some(exception), Err(error)) => Err(exception.context(error)),
        }
    }

    /// Lends the raw `JNIEnv` for calls that run no Java and throw nothing, in the current local frame.
    ///
    /// Reading a field also needs `enter_own_jni`. It sends `FieldAccess`, whose handler would otherwise take it for
    /// the application's, and could force a return that the next Java call would then make.
    pub(crate) fn with_quiet_jni<T>(&self, f: impl FnOnce(*mut sys::JNIEnv) -> T) -> Result<T> {
        self.admit_jni()?;
        let jni = self.attached_jni()?;
        // SAFETY: JNI is usable on this thread.
        let pending = unsafe { set_aside(jni) };
        let result = f(jni);
        // SAFETY: `pending` comes from `set_aside`.
        unsafe { self.put_back(jni, pending) };
        Ok(result)
    }

    /// As [`restore`], but a [`CLOSED_ARENA`] that has arrived meanwhile is not lost.
    ///
    /// # Safety
    /// As for that.
    unsafe fn put_back(&self, jni: *mut sys::JNIEnv, pending: sys::jthrowable) {
        // SAFETY: the caller vouches for both, and the late exception is null or a new local reference.
        unsafe {
            if !pending.is_null() {
                return restore(jni, pending);
            }
            let late = Temporary::new(self, set_aside(jni));
            if !late.as_raw().is_null()
                && self.object_class_name(late.view()).is_ok_and(|name| name == CLOSED_ARENA)
            {
                restore(jni, late.into_raw());
            }
        }
    }

    /// The current thread's `JNIEnv`. Having one does not mean that Java may be called.
    pub(crate) fn attached_jni(&self) -> Result<*mut sys::JNIEnv> {
        // SAFETY: the `JavaVM` outlives the environment.
        let jni = unsafe { current_jni(self.0.vm) };
        if jni.is_null() {
            let message = "this thread is not attached to the JVM; make the call inside `Jvmti::with_jni`";
            return Err(Error::with_code(ErrorCode::UNATTACHED_THREAD, message));
        }
        Ok(jni)
    }

    /// Refuses JNI where it would crash or hang.
    #[inline(never)]
    pub(crate) fn admit_jni(&self) -> Result<()> {
        if ThreadFlag::NoJni.is_current() || ThreadFlag::Restricted.is_current() {
            return Err(Error::msg("JNI cannot be used during this event or in a heap walk"));
        }
        let phase = match self.env_state() {
            EnvState::Live => return Ok(()),
            EnvState::Starting | EnvState::Disposed => self.phase()?,
            EnvState::Dead => Phase::DEAD,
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
        if ThreadFlag::Leaving.is_current() {
            return Err(Error::msg("JNI cannot be used while the thread is about to leave its frame"));
        }
        if ThreadFlag::Unmounting.is_current() {
            return Err(Error::msg(
                "JNI cannot be used in VirtualThreadUnmount, where Java that parks never wakes",
            ));
        }
        if ThreadFlag::Waking.is_current() {
            return Err(Error::msg("JNI cannot be used in MonitorWaited, where the wait is not over"));
        }
        if ThreadFlag::Collecting.is_current() {
            return Err(Error::msg(
                "JNI cannot be used in an event for the collector's lock, where JDK 8 must not allocate",
            ));
        }
        if jni.is_null() {
            return Err(Error::msg("the VM gave no JNIEnv with this event"));
        }
        // SAFETY: it is this thread's.
        unsafe { jvmti.pass_java_bar(jni) }?;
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

    /// Describes the pending exception, and clears any but a [`CLOSED_ARENA`]. No Java runs: the heap or the stack may be what ran out.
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
            if description == CLOSED_ARENA {
                restore(jni, exception.into_raw());
                return Some(Error::msg("another thread has closed the `Arena` that this one is using"));
            }
            // Up to `Throwable`. A subclass may have a field of the same name, which may be watched.
            let parent = |class: &Temporary<'_>| {
                Temporary::new(self.jvmti, raw_jni!(jni, GetSuperclass, class.as_raw()))
            };
            let mut class = Temporary::new(self.jvmti, raw_jni!(jni, GetObjectClass, exception.as_raw()));
            while !parent(&parent(&class)).as_raw().is_null() {
                class = parent(&class);
            }
            let class = class.as_raw();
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
            self.jvmti.put_back(self.jni, self.pending);
        }
    }
}
