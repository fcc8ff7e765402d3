//! Keeps a class loaded while HotSpot has a record of a breakpoint in it that may be stale.
//!
//! A breakpoint gets a record for each version of its method, and clearing it removes one for each version that is left.
//! When the class is unloaded, HotSpot writes the opcode of each other record back, although a redefinition may have
//! made the method shorter since.
#![forbid(unsafe_code)]

use std::sync::{Arc, Mutex};

use jni::objects::JClass;
use jvmti_core::__private::IgnorePoison;

use crate::env::Jvmti;
use crate::{GlobalRef, Result, VmKind};

type Kept = Arc<GlobalRef<JClass<'static>>>;

/// Each with its hash code. It outlasts a detach, as the records do. Never held over a call to the JVM.
static KEPT: Mutex<Vec<(i32, Kept)>> = Mutex::new(Vec::new());

impl Jvmti {
    /// Call it after setting a breakpoint in a class that may have old versions.
    pub(super) fn keep_recorded(&self, class: &JClass<'_>) -> Result<()> {
        if self.vm_kind() == VmKind::HotSpot {
            // A thread that is clearing another may be about to release the earlier entry.
            let (earlier, own) = (self.kept(class), Arc::new(self.global_ref(class)?));
            let hash = self.object_hash_code(class)?;
            KEPT.lock().ignore_poison().push((hash, own));
            earlier.into_iter().for_each(|earlier| self.release_kept(earlier));
        }
        Ok(())
    }

    /// Call it after a redefinition, under its claim. That has cleared the class's breakpoints, whichever agent set them.
    pub(crate) fn keep_if_recorded(&self, class: &JClass<'_>) -> Result<()> {
        if self.has_any_breakpoint(class)? == Some(true) {
            return self.keep_recorded(class);
        }
        self.kept(class).into_iter().for_each(|kept| self.release_kept(kept));
        Ok(())
    }

    /// Call it after clearing a breakpoint.
    pub(super) fn release_unrecorded(&self, class: &JClass<'_>) {
        if let Some(kept) = self.kept(class)
            && self.has_any_breakpoint(class).is_ok_and(|has_any| has_any != Some(true))
        {
            self.release_kept(kept);
        }
    }

    fn release_kept(&self, kept: Kept) {
        KEPT.lock().ignore_poison().retain(|(_, other)| !Arc::ptr_eq(other, &kept));
        drop(kept);
        self.release_dropped();
    }

    fn kept(&self, class: &JClass<'_>) -> Option<Kept> {
        let hash = self.object_hash_code(class).ok()?;
        let alike = Vec::from_iter(
            KEPT.lock().ignore_poison().iter().filter(|it| it.0 == hash).map(|it| it.1.clone()),
        );
        alike.into_iter().find(|kept| self.is_same_object(kept, class).unwrap_or(false))
    }
}
