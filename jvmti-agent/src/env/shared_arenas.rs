//! Keeps Java from running on top of an access to memory that another thread can free.
//!
//! When a shared `Arena` is closed, HotSpot stops each thread that is using it. It looks only at the innermost access,
//! and only in ten frames, so Java that a handler calls would hide the access that its event has interrupted.

use std::ptr;
use std::sync::OnceLock;

use jni::objects::{JClass, JClassLoader};
use jni::refs::LoaderContext;
use jni::strings::JNIStr;
use jni::{Env, jni_str};

use super::confirmed_ids::are_real;
use super::memory::Temporary;
use super::{Jvmti, VmKind};
use crate::{Error, Frame, GlobalRef, Result, sys};

/// HotSpot's ten, and the two that a hook puts on top.
const DEPTH: usize = 12;

struct Classes {
    /// It is initialized when the first arena is shared.
    session: JClass<'static>,
    /// Each access is made by one of its methods.
    access: JClass<'static>,
}

static CLASSES: OnceLock<Classes> = OnceLock::new();

impl Jvmti {
    /// Runs Java, and initializes neither class. Every agent links it, so it uses only what `jni`'s own look-ups do.
    pub(super) fn find_arena_classes(&self, env: &mut Env<'_>) -> Option<()> {
        if self.vm_kind() != VmKind::HotSpot || self.version().jdk() < 17 {
            return Some(());
        }
        let mut find = |name: &JNIStr| {
            let class = LoaderContext::Loader(&JClassLoader::null()).load_class(env, name, false).ok()?;
            self.global_ref(&class).ok().map(GlobalRef::leak)
        };
        let session = find(match self.version().jdk() {
            // It is there only with the module `jdk.incubator.foreign`.
            ..19 => jni_str!("jdk.internal.foreign.SharedScope"),
            _ => jni_str!("jdk.internal.foreign.SharedSession"),
        })?;
        _ = CLASSES.set(Classes { session, access: find(jni_str!("jdk.internal.misc.ScopedMemoryAccess"))? });
        Some(())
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
