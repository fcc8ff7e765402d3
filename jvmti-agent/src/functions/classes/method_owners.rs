//! The class of a method id, on a VM that must not be shown a stale one.
//!
//! OpenJ9 and ART follow an id as a pointer, free its memory with its class, and may use that for another method. So
//! an id is passed on only once it is found in the current thread's stack, or in a class that is being held.

use std::sync::Arc;

use jni::objects::{JClass, JThread};

use crate::env::Jvmti;
use crate::env::memory::{Temporary, get_array};
use crate::{Error, ErrorCode, MethodId, Phase, Result};

/// ART aborts when its table of weak references is full.
const MAX_CLASSES: usize = 4096;

impl Jvmti {
    /// The method's class, which keeps the id valid, or `INVALID_METHODID`.
    #[cold]
    pub(crate) fn find_owner(&self, method: MethodId) -> Result<Temporary<'_>> {
        if let Some(class) = self.known_owner(method) {
            return Ok(class);
        }
        // Classes are unloaded only in the live phase, and after it the VM refuses the call.
        let class = if self.phase()? != Phase::LIVE || self.is_running_here(method) {
            // SAFETY: the method's class is loaded, and stays so for the call.
            unsafe { self.ask_declaring_class(method) }?
        } else {
            self.search_owner(method)?
        };
        // SAFETY: it is a class.
        self.remember_owner(method, unsafe { class.view() });
        Ok(class)
    }

    fn known_owner(&self, method: MethodId) -> Option<Temporary<'_>> {
        let owner = self.0.method_owners.lock().owners.get(&method).cloned()?;
        let class = owner.upgrade().ok()??;
        self.hold_non_null(&class).ok()
    }

    pub(super) fn is_running_here(&self, method: MethodId) -> bool {
        let frames = self.frames(&JThread::null(), usize::MAX).unwrap_or_default();
        frames.iter().any(|frame| frame.method() == method)
    }

    fn search_owner(&self, method: MethodId) -> Result<Temporary<'_>> {
        // SAFETY: the result is an array of new local references.
        let classes = unsafe { self.temporaries(&get_array!(self, GetLoadedClasses)?) };
        // SAFETY: each is a class.
        let methods = |class: &Temporary<'_>| self.class_methods(unsafe { class.view() }).unwrap_or_default();
        classes.into_iter().rev().find(|class| methods(class).contains(&method)).ok_or_else(|| {
            let code = ErrorCode::INVALID_METHODID;
            Error::with_code(code, format_args!("no loaded class has this method: {code}"))
        })
    }

    /// Where there is no JNI, nothing is remembered.
    fn remember_owner(&self, method: MethodId, class: &JClass<'_>) {
        let Ok(owner) = self.weak_ref(class).map(Arc::new) else { return };
        let siblings = self.class_methods(class).unwrap_or_default();
        let owners = &self.0.method_owners;
        if owners.lock().classes >= MAX_CLASSES {
            owners.forget();
        }
        let mut known = owners.lock();
        known.classes += 1;
        // An obsolete method is not among those of its class.
        let all = siblings.into_iter().chain([method]);
        let replaced: Vec<_> = all.filter_map(|id| known.owners.insert(id, Arc::clone(&owner))).collect();
        drop(known);
        drop(replaced);
    }
}
