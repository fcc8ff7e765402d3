//! Keeps Java from running on top of an access to memory that another thread can free.
//!
//! When a shared `Arena` is closed, HotSpot stops each thread that is using it. It looks only at the innermost access,
//! and only in ten frames, so Java that a handler calls would hide the access that its event has interrupted.

use std::ptr;
use std::sync::OnceLock;

use jni::Env;
use jni::objects::{JClass, JClassLoader};
use jni::refs::Global;

use super::confirmed_ids::are_real;
use super::memory::Temporary;
use super::{Jvmti, VmKind};
use crate::{Error, Frame, Result, sys};

/// HotSpot's ten, and the two that a hook puts on top.
const DEPTH: usize = 12;

struct Classes {
    /// It is initialized when the first arena is shared.
    session: Global<JClass<'static>>,
    /// Each access is made by one of its methods.
    access: Global<JClass<'static>>,
}

static CLASSES: OnceLock<Classes> = OnceLock::new();

impl Jvmti {
    /// Runs Java, and initializes neither class.
    pub(super) fn find_arena_classes(&self, env: &mut Env<'_>) -> Result<()> {
        if self.vm_kind() != VmKind::HotSpot || self.version().jdk() < 17 {
            return Ok(());
        }
        let mut find = |name| -> Result<_> {
            let name = env.new_string(name)?;
            let class = JClass::for_name_with_loader(env, name, false, JClassLoader::null())?;
            Ok(env.new_global_ref(class)?)
        };
        let session = find(match self.version().jdk() {
            // It is there only with the module `jdk.incubator.foreign`.
            ..19 => "jdk.internal.foreign.SharedScope",
            _ => "jdk.internal.foreign.SharedSession",
        })?;
        _ = CLASSES.set(Classes { session, access: find("jdk.internal.misc.ScopedMemoryAccess")? });
        Ok(())
    }

    /// Call it before anything that may run Java.
    pub(crate) fn refuse_in_memory_access(&self) -> Result<()> {
        let Some(classes) = CLASSES.get().filter(|_| self.vm_kind() == VmKind::HotSpot) else {
            return Ok(());
        };
        // SAFETY: the reference is valid.
        let status = unsafe { get!(self, GetClassStatus, classes.session.as_raw()) };
        if status.is_ok_and(|status: sys::jint| status & sys::JVMTI_CLASS_STATUS_INITIALIZED != 0)
            && self.is_called_by(&classes.access)
        {
            return Err(Error::msg(
                "JNI cannot be used in the middle of an access to a buffer or segment, once an `Arena` is shared",
            ));
        }
        Ok(())
    }

    #[cold]
    fn is_called_by(&self, class: &JClass<'_>) -> bool {
        let Ok(jni) = self.attached_jni() else { return false };
        let read = || {
            let mut frames = Vec::<Frame>::with_capacity(DEPTH);
            let (own, most, room) = (ptr::null_mut(), DEPTH as sys::jint, frames.as_mut_ptr().cast());
            // SAFETY: a null thread is the current one. The JVM writes at most that many frames, and says how many.
            unsafe { frames.set_len(get!(self, GetStackTrace, own, 0, most, room).unwrap_or(0) as usize) };
            frames
        };
        // SAFETY: the id is that of a running method, and the result is a new local reference. No Java runs.
        let is_of_class = |frame: &Frame| unsafe {
            get!(self, GetMethodDeclaringClass, frame.method().as_raw()).is_ok_and(|holder| {
                let holder = Temporary::new(self, holder);
                raw_jni!(jni, IsSameObject, holder.as_raw(), class.as_raw())
            })
        };
        let frames = read();
        !are_real(&frames, &read) || frames.iter().any(is_of_class)
    }
}
