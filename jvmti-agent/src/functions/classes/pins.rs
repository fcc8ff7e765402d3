//! The events during which HotSpot has a method where a redefinition would not replace it.

use jni::objects::{JClass, JThread};

use super::redefinition_lock::{Purpose, RedefinitionLock};
use crate::env::Jvmti;
use crate::{MethodId, VmKind};

pub(crate) struct Pin<'a> {
    jvmti: &'a Jvmti,
    _claim: RedefinitionLock,
}

impl Drop for Pin<'_> {
    /// A thread that has been suspended stops at its next call. On its way back into the JVM it would have no claim.
    fn drop(&mut self) {
        _ = self.jvmti.frame_count(&JThread::null());
    }
}

impl Jvmti {
    /// The function is stored after the event. In an old version of the method it would be lost.
    pub(crate) fn pin_for_binding(&self, method: MethodId) -> Option<Pin<'_>> {
        self.can_pin().then_some(())?;
        let class = self.declaring_class(method).ok()?;
        // SAFETY: it is a class.
        self.pin(unsafe { class.view() })
    }

    /// An array class has the methods of `Object` when its `Class` is allocated, and is not listed yet. Before JDK 23,
    /// that allocation is not sampled.
    pub(crate) fn pin_for_array_class(&self, allocated: &JClass<'_>) -> Option<Pin<'_>> {
        (self.can_pin() && self.raw_class_signature(allocated).ok()?.to_bytes() == b"Ljava/lang/Class;")
            .then_some(())?;
        let object = self.parent_class(allocated).ok()??;
        // SAFETY: it is a class.
        self.pin(unsafe { object.view() })
    }

    fn pin(&self, class: &JClass<'_>) -> Option<Pin<'_>> {
        Some(Pin { jvmti: self, _claim: self.lock_redefinition(Purpose::Event, &[class]).ok()? })
    }

    fn can_pin(&self) -> bool {
        self.vm_kind() == VmKind::HotSpot && self.env_state() == crate::env::state::EnvState::Live
    }
}
