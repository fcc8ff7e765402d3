//! One word that all agents of this crate in a JVM can reach, whatever their versions.
//!
//! | JDK | It holds |
//! |---|---|
//! | Up to 18 | 1 once an agent has iterated over the heap |
//! | 19 to 25 | The counts and marks of [`attaching`](super::attaching) |

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::{EnvState, Jvmti, VmKind};

impl Jvmti {
    /// It is the first slot of HotSpot's table of JVMTI functions, which is reserved. Where that table is not known to
    /// be writable, this library has the word to itself.
    pub(crate) fn shared_word(&self) -> &'static AtomicUsize {
        static OWN: AtomicUsize = AtomicUsize::new(0);

        if !self.has_writable_table() {
            return &OWN;
        }
        // SAFETY: the environment is not disposed. These JDKs have one table, a static that is not
        // constant, and make no use of that slot, which begins as null.
        unsafe { AtomicUsize::from_ptr((*self.as_raw()).cast_mut().cast()) }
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
