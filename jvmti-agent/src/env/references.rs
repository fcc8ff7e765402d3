//! References that an agent keeps in its state.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

use jni::refs::Reference;

use super::Jvmti;
use super::release_queue::Dropped;
use crate::{Error, ErrorCode, Result, sys};

/// Keeps a Java object alive, and derefs to its `jni` type, as in `GlobalRef<JThread<'static>>`.
///
/// It may be sent to any thread and dropped anywhere, a garbage collection event included. Dropping only queues
/// the deletion: the object is released at the agent's next `with_jni`, or when it next makes such a reference.
///
/// ```
/// use std::sync::Mutex;
///
/// use jvmti_agent::GlobalRef;
/// use jvmti_agent::prelude::*;
///
/// static THREADS: Mutex<Vec<GlobalRef<JThread<'static>>>> = Mutex::new(Vec::new());
///
/// #[jvmti_event]
/// fn started(event: &ThreadStart) -> Result<()> {
///     let thread = event.jvmti().global_ref(event.thread())?;
///     THREADS.lock()?.push(thread);
///     Ok(())
/// }
/// ```
pub struct GlobalRef<T: Reference> {
    object: T,
    jvmti: Jvmti,
}

/// Refers to a Java object without keeping it alive. It is sent and dropped as a [`GlobalRef`] is.
pub struct WeakRef<T> {
    raw: sys::jweak,
    jvmti: Jvmti,
    kind: PhantomData<fn() -> T>,
}

// SAFETY: a weak global reference works on every thread.
unsafe impl<T> Send for WeakRef<T> {}
// SAFETY: as above, and it is never changed.
unsafe impl<T> Sync for WeakRef<T> {}

impl Jvmti {
    /// A reference that keeps `object` alive. Null gives a null one.
    ///
    /// No Java runs. It is an error where there is no JNI, and on a thread that is not attached.
    pub fn global_ref<T: Reference>(&self, object: &T) -> Result<GlobalRef<T::GlobalKind>> {
        // SAFETY: the reference is valid.
        let raw = self.new_reference(|jni| unsafe { raw_jni!(jni, NewGlobalRef, object.as_raw()) })?;
        self.check_made(object, raw)?;
        // SAFETY: it is null or a new global reference to a `T`.
        Ok(GlobalRef { object: unsafe { T::global_kind_from_raw(raw) }, jvmti: self.clone() })
    }

    /// A reference that lets `object` be collected. It works where [`global_ref`](Self::global_ref) does.
    pub fn weak_ref<T: Reference>(&self, object: &T) -> Result<WeakRef<T::GlobalKind>> {
        // SAFETY: the reference is valid.
        let raw = self.new_reference(|jni| unsafe { raw_jni!(jni, NewWeakGlobalRef, object.as_raw()) })?;
        self.check_made(object, raw)?;
        Ok(WeakRef { raw, jvmti: self.clone(), kind: PhantomData })
    }

    /// Releasing here bounds the queue of an agent that never calls `with_jni`.
    fn new_reference(&self, make: impl FnOnce(*mut sys::JNIEnv) -> sys::jobject) -> Result<sys::jobject> {
        self.with_quiet_jni(|jni| {
            // SAFETY: JNI is usable on this thread.
            unsafe { self.release_queued(jni) };
            make(jni)
        })
    }

    fn check_made(&self, object: &impl Reference, made: sys::jobject) -> Result<()> {
        if !made.is_null() || object.is_null() {
            return Ok(());
        }
        let raw = object.as_raw();
        // SAFETY: the reference is valid, and any object is a `JObject`.
        self.hold_non_null(unsafe { super::memory::view(&raw) })?;
        Err(Error::with_code(ErrorCode::OUT_OF_MEMORY, "the JVM has no memory for a reference"))
    }
}

impl<T: Reference<GlobalKind = T>> WeakRef<T> {
    /// The object, unless it was collected. It works where [`Jvmti::global_ref`] does.
    pub fn upgrade(&self) -> Result<Option<GlobalRef<T>>> {
        // SAFETY: the reference is null or valid, and gives null once its object is gone.
        let raw = self.jvmti.new_reference(|jni| unsafe { raw_jni!(jni, NewGlobalRef, self.raw) })?;
        // SAFETY: it is null or a new global reference to a `T`.
        let object = unsafe { T::global_kind_from_raw(raw) };
        Ok((!raw.is_null()).then(|| GlobalRef { object, jvmti: self.jvmti.clone() }))
    }

    pub(crate) fn as_raw(&self) -> sys::jweak {
        self.raw
    }

    pub(crate) fn refers_to(&self, object: &impl Reference) -> Result<bool> {
        // SAFETY: both references are null or valid.
        self.jvmti.with_quiet_jni(|jni| unsafe { raw_jni!(jni, IsSameObject, self.raw, object.as_raw()) })
    }

    /// Whether the object was collected. Unlike [`upgrade`](Self::upgrade), asking does not keep it alive,
    /// except on JDK 8 with G1: there it survives a marking that is under way, so do not ask all the time.
    pub fn is_collected(&self) -> Result<bool> {
        // SAFETY: the reference is null or valid, and equals null once its object is gone.
        self.jvmti
            .with_quiet_jni(|jni| unsafe { raw_jni!(jni, IsSameObject, self.raw, std::ptr::null_mut()) })
    }
}

impl<T: Reference + Default> GlobalRef<T> {
    /// For a static, which must not keep the environment of a failed load.
    pub(crate) fn leak(mut self) -> T {
        std::mem::take(&mut self.object)
    }
}

impl<T: Reference> Deref for GlobalRef<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.object
    }
}

impl<T: Reference + AsRef<U>, U> AsRef<U> for GlobalRef<T> {
    #[inline]
    fn as_ref(&self) -> &U {
        self.object.as_ref()
    }
}

impl<T: Reference> Drop for GlobalRef<T> {
    fn drop(&mut self) {
        if !self.object.is_null() {
            // SAFETY: we own the reference, and nothing borrows it any more.
            unsafe { self.jvmti.release_later(Dropped::Global(self.object.as_raw())) };
        }
    }
}

impl<T> Drop for WeakRef<T> {
    fn drop(&mut self) {
        if !self.raw.is_null() {
            // SAFETY: we own the reference.
            unsafe { self.jvmti.release_later(Dropped::Weak(self.raw)) };
        }
    }
}

impl<T: Reference> fmt::Debug for GlobalRef<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "GlobalRef({:p})", self.object.as_raw())
    }
}

impl<T> fmt::Debug for WeakRef<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "WeakRef({:p})", self.raw)
    }
}

impl WeakRef<jni::objects::JClass<'static>> {
    /// False once the class is unloaded.
    pub(crate) fn has_instance(&self, object: &jni::objects::JObject<'_>) -> Result<bool> {
        // SAFETY: the references are valid, and the local one keeps the class while it is used.
        self.jvmti.with_quiet_jni(|jni| unsafe {
            let class = raw_jni!(jni, NewLocalRef, self.raw);
            !class.is_null() && {
                let is_instance = raw_jni!(jni, IsInstanceOf, object.as_raw(), class);
                raw_jni!(jni, DeleteLocalRef, class);
                is_instance
            }
        })
    }
}
