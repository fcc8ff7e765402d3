//! Keeps HotSpot's compiler from removing allocations, in a JVM whose frames can be popped.
//!
//! A popped frame's arguments wait where no collection sees them while a compiled caller is deoptimized. If that has to
//! allocate objects, the call may be repeated with stale references. Before JDK 16 HotSpot removes none in such a JVM.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::{Jvmti, VmKind};
use crate::Phase;

impl Jvmti {
    /// Call it with `true` on taking the capability to pop frames, and with `false` on giving it back. Once the JVM has
    /// started, it does nothing.
    pub(crate) fn keep_allocations(&self, is_wanted: bool) {
        static WAS_ON: AtomicBool = AtomicBool::new(false);

        if self.vm_kind() == VmKind::HotSpot
            && self.version().jdk() >= 16
            && self.phase().is_ok_and(|phase| phase == Phase::ONLOAD)
            && let Some(flag) = self.flag_address(c"EliminateAllocations")
        {
            // SAFETY: the flag is a static `bool`, and the JVM has no other thread yet.
            unsafe {
                if is_wanted {
                    WAS_ON.fetch_or(flag.replace(0) != 0, Relaxed);
                } else if WAS_ON.swap(false, Relaxed) {
                    flag.write(1);
                }
            }
        }
    }

    /// Whether compiled code may have done without objects, as another compiler and the Vector API still do.
    pub(crate) fn eliminates_allocations(&self) -> bool {
        // SAFETY: each of these is a `bool`, which does not change once the JVM has started.
        let is_on =
            |flag| self.vm_kind() == VmKind::HotSpot && unsafe { self.boolean_flag(flag) } == Some(true);
        (self.version().jdk() >= 16 && is_on(c"EliminateAllocations"))
            || (is_on(c"EnableVectorSupport") && is_on(c"EnableVectorReboxing"))
            || is_on(c"EnableJVMCI")
            || is_on(c"UseAOT")
    }
}
