//! Has HotSpot call native methods from the interpreter, in a JVM whose fields can be watched.
//!
//! When JNI uses a watched field, HotSpot takes the innermost frame for an interpreted one, and crashes on a native
//! method's compiled wrapper. Sending the threads to the interpreter is not enough: one that is changing its code or its
//! carrier just then gets away. With `-XX:+PreferInterpreterNativeStubs`, HotSpot makes no wrappers.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use super::{Jvmti, VmKind};
use crate::{Capabilities, Error, ErrorCode, Phase, Result};

/// Whether the capability to watch reads was free for another agent in the running JVM, before this one took it.
pub(crate) static WATCHES_LATE: AtomicBool = AtomicBool::new(false);

impl Jvmti {
    /// Call it before taking a capability for watches. Once the JVM has started, it is too late to set the flag.
    pub(crate) fn interpret_native_calls(&self) -> Result<()> {
        if self.vm_kind() != VmKind::HotSpot {
            return Ok(());
        }
        let is_early = self.phase()? == Phase::ONLOAD;
        if !is_early && !self.capabilities()?.contains(Capabilities::GENERATE_FIELD_ACCESS_EVENTS) {
            WATCHES_LATE.store(true, SeqCst);
        }
        // Before JDK 11, the interpreter otherwise fuses `aload_0` with a `getfield`, which then sends no event.
        if is_early && self.version().jdk() < 11 {
            // SAFETY: the flag is a static `bool`, and the JVM has no other thread.
            self.flag_address(c"RewriteFrequentPairs").inspect(|flag| unsafe { flag.write(0) });
        }
        // SAFETY: the flag is a static `bool`, and it is written only while the JVM has no other thread.
        let is_set = self.flag_address(c"PreferInterpreterNativeStubs").is_some_and(|flag| unsafe {
            is_early.then(|| flag.write(1));
            flag.read() != 0
        });
        let message = "HotSpot crashes if a compiled native method uses a watched field; take the capability for \
                       watches at start-up, or start the JVM with -XX:+PreferInterpreterNativeStubs";
        is_set.then_some(()).ok_or_else(|| Error::with_code(ErrorCode::NOT_AVAILABLE, message))
    }
}
