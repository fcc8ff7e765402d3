//! One word that all agents of this crate in a JVM can reach, whatever their versions.
//!
//! | JDK | It holds |
//! |---|---|
//! | Up to 18 | 1 once an agent has iterated over the heap |
//! | 19 to 21 | Bit 0 once an agent has been able to sample allocations, and bit 1 once one has attached a thread |
//! | 23 to 25 | The numbers of threads that attach, and that read a monitor's usage |

use std::sync::atomic::AtomicUsize;

use super::{Jvmti, VmKind};

impl Jvmti {
    /// It is the first slot of HotSpot's table of JVMTI functions, which is reserved. Where that table is not known to
    /// be writable, this gives `own`.
    pub(crate) fn shared_word(&self, own: &'static AtomicUsize) -> &'static AtomicUsize {
        // A host may go by HotSpot's name.
        if self.vm_kind() != VmKind::HotSpot
            || self.version().jdk() > 25
            || self.export(c"gHotSpotVMStructs").is_none()
        {
            return own;
        }
        // SAFETY: the environment is not disposed, or nothing would be exported. These JDKs have one table, a static
        // that is not constant, and make no use of that slot, which begins as null.
        unsafe { AtomicUsize::from_ptr((*self.as_raw()).cast_mut().cast()) }
    }
}
