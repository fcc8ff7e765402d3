//! HotSpot allocates the objects that compiled code did without in the middle of deoptimizing it, and sends events there.
//!
//! It keeps that code, and an exception that is on its way, in the thread. Java that ran now could overwrite both.

use super::thread_flags::ThreadFlag;
use super::{Jvmti, VmKind};
use crate::sys;

impl Jvmti {
    /// # Safety
    /// `jni` is the current thread's.
    pub(crate) unsafe fn is_deoptimizing(&self, jni: *mut sys::JNIEnv) -> bool {
        ThreadFlag::Loading.is_current()
            && self.vm_kind() == VmKind::HotSpot
            && self.version().jdk() <= 25
            // SAFETY: there the `JNIEnv` is a member of the thread, and the next is `_deopt_mark`, which only it writes.
            && unsafe { jni.add(1).cast::<usize>().read() } != 0
    }
}
