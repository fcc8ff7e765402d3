//! Two words that all agents of this crate in a JVM can reach, whatever their versions.
//!
//! | JDK | The first holds |
//! |---|---|
//! | Up to 18 | 1 once an agent has iterated over the heap |
//! | 19 to 25 | The counts and marks of [`attaching`](super::attaching) |
//!
//! The second holds the list of claims on classes.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::{EnvState, Jvmti, VmKind};

impl Jvmti {
    pub(crate) fn shared_word(&self) -> &'static AtomicUsize {
        static OWN: AtomicUsize = AtomicUsize::new(0);

        self.reserved_slot::<1>().unwrap_or(&OWN)
    }

    pub(crate) fn shared_claims(&self) -> &'static AtomicUsize {
        static OWN: AtomicUsize = AtomicUsize::new(0);

        self.reserved_slot::<105>().unwrap_or(&OWN)
    }

    /// A slot of HotSpot's table of JVMTI functions, by its number in the spec. Where that table is not known to be
    /// writable, this library has each word to itself.
    fn reserved_slot<const NUMBER: usize>(&self) -> Option<&'static AtomicUsize> {
        // SAFETY: the environment is not disposed. These JDKs have one table, a static that is not
        // constant, and make no use of either slot, which begins as null.
        self.has_writable_table().then(|| unsafe {
            AtomicUsize::from_ptr((*self.as_raw()).cast_mut().cast::<usize>().add(NUMBER - 1))
        })
    }

    fn has_writable_table(&self) -> bool {
        let is_known = &self.0.has_writable_table;
        // A host may go by HotSpot's name.
        if !is_known.load(Relaxed) && self.vm_kind() == VmKind::HotSpot && self.version().jdk() <= 25 {
            is_known.fetch_or(self.export(c"gHotSpotVMStructs").is_some(), Relaxed);
        }
        is_known.load(Relaxed) && self.env_state() != EnvState::Disposed
    }
}
