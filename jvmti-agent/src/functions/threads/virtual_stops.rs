//! Where a virtual thread cannot take a stop.
//!
//! From JDK 24 on it leaves its carrier from inside the JVM, to wait for a monitor or in `Object.wait`. A stop that
//! arrives on the way back from the first is thrown by compiled code that restores the old carrier's frame pointer.
//! One around the second stays with the carrier, and is thrown in the scheduler.
#![forbid(unsafe_code)]

use jni::objects::JThread;
use jvmti_classfile::MONITORENTER;

use super::async_exceptions::unstoppable;
use crate::env::Jvmti;
use crate::env::thread_flags::ThreadFlag;
use crate::functions::frames::guards::{FrameGuard, FrameUse, frame_uses};
use crate::{Frame, Result, VmKind};

impl Jvmti {
    /// Hold the result over the other checks and `StopThread`: it keeps the thread where it is.
    pub(super) fn check_virtual_stop(&self, thread: &JThread<'_>) -> Result<Option<FrameGuard>> {
        if self.version().jdk() < 21 || self.vm_kind() != VmKind::HotSpot || !self.is_virtual(thread)? {
            return Ok(None);
        }
        let still = self.keep_still(thread)?;
        let frames = self.frames(thread, 1)?;
        let Some(&top) = frames.first().filter(|_| self.version().jdk() >= 24) else { return Ok(still) };
        let may_be_mounting = if still.is_none() {
            ThreadFlag::Mounting.is_current()
        } else {
            let (key, uses) = (self.thread_key(thread)?, frame_uses());
            uses.contains(&FrameUse::Mounting(key))
                || !(uses.contains(&FrameUse::Parked(key)) || uses.contains(&FrameUse::Pinned(key)))
        };
        let is_waiting = self.method_name(top.method())?.to_string() == "java.lang.Object.wait0";
        if is_waiting || (may_be_mounting && self.enters_monitor(top)?) {
            return Err(unstoppable("it is virtual, and waits for a monitor or on one"));
        }
        self.check_unchanged(thread, 0, top).map(|()| still)
    }

    /// The interpreter has moved on to the next instruction while it waits, and can throw from there.
    fn enters_monitor(&self, frame: Frame) -> Result<bool> {
        Ok(match usize::try_from(frame.location()) {
            Err(_) => false,
            Ok(0) => self.method_modifiers(frame.method())?.is_synchronized(),
            Ok(index) => self.bytecodes(frame.method())?.get(index) == Some(&MONITORENTER),
        })
    }
}
