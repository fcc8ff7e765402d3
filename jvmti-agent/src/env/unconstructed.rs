//! Objects whose constructor has not run. An allocation event, a heap walk or a constructor's `this` shows them, and
//! HotSpot follows their fields unchecked.

use std::ffi::CStr;

use jni::objects::JThread;

use super::memory::Temporary;
use super::thread_flags::ThreadFlag;
use super::{EnvState, Jvmti};
use crate::{Error, ErrorCode, Result, VmKind, sys};

impl Jvmti {
    /// A thread as an argument of a JVMTI function.
    #[inline]
    pub(crate) fn thread_argument(&self, thread: &JThread<'_>) -> Result<sys::jthread> {
        if !thread.is_null() && self.version().jdk() >= 21 && self.is_unconstructed_thread(thread)? {
            return Err(Error::with_code(ErrorCode::INVALID_THREAD, "the thread's constructor has not run"));
        }
        Ok(thread.as_raw())
    }

    fn is_unconstructed_thread(&self, thread: &JThread<'_>) -> Result<bool> {
        // In each of these cases the call itself is refused, or there is no virtual thread.
        if self.vm_kind() != VmKind::HotSpot
            || self.env_state() != EnvState::Live
            || ThreadFlag::Restricted.is_current()
        {
            return Ok(false);
        }
        let Ok(jni) = self.attached_jni() else { return Ok(false) };
        // SAFETY: the references are valid or new local ones, and the class is that of the held thread. None of these
        // functions runs Java, so a thread of the JVM's own may call them too.
        unsafe {
            // This much is allowed with an exception pending, and does not make a stop pending.
            let current = Temporary::new(self, get!(self, GetCurrentThread)?);
            if raw_jni!(jni, IsSameObject, current.as_raw(), thread.as_raw()) {
                return Ok(false);
            }
            let ask = |jni| {
                let held = Temporary::new(self, raw_jni!(jni, NewLocalRef, thread.as_raw()));
                if held.as_raw().is_null() {
                    return Ok(false);
                }
                let class = Temporary::new(self, raw_jni!(jni, GetObjectClass, held.as_raw()));
                let field = (c"runContinuation", c"Ljava/lang/Runnable;");
                Ok(self.class_signature(class.view())? == "Ljava/lang/VirtualThread;"
                    && self.is_field_null(jni, &held, &class, field))
            };
            if ThreadFlag::NoJni.is_current() { ask(jni) } else { self.with_quiet_jni(ask)? }
        }
    }

    /// `base` is `java.lang.ClassLoader`, and `loader` one of those.
    pub(crate) fn check_loader_constructed(
        &self,
        loader: &Temporary<'_>,
        base: &Temporary<'_>,
    ) -> Result<()> {
        let fields = [(c"unnamedModule", c"Ljava/lang/Module;"), (c"nameAndId", c"Ljava/lang/String;")];
        // SAFETY: JNI is usable, and the caller's references are as it says.
        let is_bare =
            |jni| fields.iter().any(|&field| unsafe { self.is_field_null(jni, loader, base, field) });
        if self.vm_kind() == VmKind::HotSpot && self.version().jdk() >= 11 && self.with_quiet_jni(is_bare)? {
            return Err(Error::with_code(
                ErrorCode::ILLEGAL_ARGUMENT,
                "the class loader's constructor has not run",
            ));
        }
        Ok(())
    }

    /// Whether the class has such a field, and it is null.
    ///
    /// # Safety
    /// `jni` is the current thread's with no exception pending, and `object` is an instance of `class`.
    unsafe fn is_field_null(
        &self,
        jni: *mut sys::JNIEnv,
        object: &Temporary<'_>,
        class: &Temporary<'_>,
        (name, descriptor): (&CStr, &CStr),
    ) -> bool {
        let _own = super::slow_path::enter_own_jni(jni);
        // SAFETY: the caller vouches for the references, and the field holds a reference.
        unsafe {
            let field = raw_jni!(jni, GetFieldID, class.as_raw(), name.as_ptr(), descriptor.as_ptr());
            if field.is_null() {
                raw_jni!(jni, ExceptionClear);
                return false;
            }

            Temporary::new(self, raw_jni!(jni, GetObjectField, object.as_raw(), field)).as_raw().is_null()
        }
    }
}
