//! Keeps a walk from the roots out of a virtual thread that has no continuation yet.
//!
//! From JDK 21 on, HotSpot looks for the stack of each virtual thread that such a walk enters, and crashes on one that
//! is still being constructed. Any pause may catch one, so only the walk's own callbacks can tell.

use std::sync::OnceLock;

use jni::objects::JClass;

use super::items::HeapTags;
use super::oops::{Klass, Layout, Oop};
use super::walker::Walk;
use crate::env::Jvmti;
use crate::env::memory::{Temporary, get_array};
use crate::{Error, Result, VmKind};

/// Finding these takes walks of the roots.
static KNOWN: OnceLock<(Layout, Klass)> = OnceLock::new();
/// There is one once `VirtualThread` is prepared.
static CONTINUATION_AT: OnceLock<usize> = OnceLock::new();

#[derive(Clone, Copy)]
pub(super) struct BareThreads {
    pub(super) layout: Layout,
    virtual_thread: Klass,
    /// Without it the class was not prepared, so each instance is younger than the call, and counts as bare.
    continuation_at: Option<usize>,
}

impl BareThreads {
    /// What becomes of `next` at a reference to this object.
    ///
    /// # Safety
    /// As for [`Oop::of`].
    pub(super) unsafe fn steer(&self, object: HeapTags<'_>, next: Walk) -> Walk {
        // SAFETY: the caller vouches for the tags, and the offset is that of a reference in this class.
        let is_bare = unsafe {
            let object = Oop::of(object);
            self.layout.klass(object) == self.virtual_thread
                && self.continuation_at.is_none_or(|offset| self.layout.is_null(object, offset))
        };
        if is_bare && next == Walk::Continue { Walk::Skip } else { next }
    }
}

impl Jvmti {
    /// `None` if a walk from the roots needs no guard.
    pub(super) fn bare_threads(&self) -> Result<Option<BareThreads>> {
        if self.vm_kind() != VmKind::HotSpot || self.version().jdk() < 21 {
            return Ok(None);
        }
        if KNOWN.get().is_none() || CONTINUATION_AT.get().is_none() {
            self.study_virtual_threads()?;
        }
        match (KNOWN.get(), CONTINUATION_AT.get().copied()) {
            (Some(&(layout, virtual_thread)), continuation_at) => {
                Ok(Some(BareThreads { layout, virtual_thread, continuation_at }))
            }
            (None, None) => Ok(None),
            (None, Some(_)) => Err(Error::msg(
                "on this JVM, a heap walk cannot start at the roots once there are virtual threads",
            )),
        }
    }

    fn study_virtual_threads(&self) -> Result<()> {
        let thread_class = self.system_class("Ljava/lang/VirtualThread;")?;
        // SAFETY: it is a class.
        let thread_class = unsafe { thread_class.view() };
        if KNOWN.get().is_none() {
            let class_class = self.system_class("Ljava/lang/Class;")?;
            // SAFETY: it is a class.
            if let Some(layout) = self.object_layout(unsafe { class_class.view() })? {
                let _ = KNOWN.set((layout, self.klass_of_root(layout, thread_class)?));
            }
        }
        self.continuation_offset(thread_class)?.map(|offset| CONTINUATION_AT.set(offset));
        Ok(())
    }

    /// JNI's look-up would initialize the class. HotSpot loads both of these at start-up.
    fn system_class(&self, signature: &str) -> Result<Temporary<'_>> {
        // SAFETY: the result is an array of new local references to classes.
        let list = || unsafe {
            get_array!(self, GetClassLoaderClasses, std::ptr::null_mut()).map(|all| self.temporaries(&all))
        };
        let has_jni = self.admit_jni().and(self.attached_jni()).is_ok();
        let all = if has_jni { self.with_quiet_jni(|_| list())? } else { list() }?;
        let is_it = |class: &Temporary<'_>| {
            // SAFETY: each is a class.
            self.class_signature(unsafe { class.view() }).is_ok_and(|it| it == signature)
        };
        all.into_iter().find(is_it).ok_or_else(|| Error::msg(format_args!("this JVM has no {signature}")))
    }

    fn continuation_offset(&self, thread_class: &JClass<'_>) -> Result<Option<usize>> {
        if !self.class_status(thread_class)?.is_prepared() {
            return Ok(None);
        }
        for field in self.class_fields(thread_class)? {
            if self.field_descriptor(thread_class, field)? == "Ljdk/internal/vm/Continuation;" {
                // HotSpot's id of an instance field is its offset, above two bits.
                return Ok(Some(field.as_raw().addr() >> 2));
            }
        }
        Err(Error::msg("this JVM's virtual threads have no continuation"))
    }
}
