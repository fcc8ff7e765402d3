//! Sampled clones that HotSpot has yet to fill.
//!
//! It does that some time after the event, and then resets the header. A thread that had locked the clone meanwhile
//! would corrupt the JVM's monitors.
#![forbid(unsafe_code)]

use std::sync::{Arc, Mutex};

use jni::objects::{JObject, JThread};
use jvmti_core::__private::IgnorePoison;

use crate::env::Jvmti;
use crate::env::polling::wait_briefly;
use crate::env::thread_flags::thread_address;
use crate::{Error, ErrorCode, Frame, Result, WeakRef};

/// The latest of each of the system's threads. Never held over a call to the JVM.
static SAMPLED: Mutex<Vec<Arc<SampledClone>>> = Mutex::new(Vec::new());

struct SampledClone {
    object: WeakRef<JObject<'static>>,
    thread: WeakRef<JThread<'static>>,
    /// The system's thread, which a virtual one keeps during a native call.
    carrier: usize,
    /// How many frames the thread had, with that of `clone`.
    depth: usize,
}

impl Jvmti {
    /// Whether this may be the native `Object.clone`. Compiled code that does without it leaves the header alone.
    pub(crate) fn is_cloning(&self, frame: Frame) -> bool {
        frame.location() < 0
            && self
                .method_name(frame.method())
                .ok()
                .is_none_or(|name| (name.class(), name.name()) == ("java.lang.Object", "clone"))
    }

    /// Call it before any handler gets a sampled object.
    pub(crate) fn note_if_clone(&self, thread: &JThread<'_>, object: &JObject<'_>) -> Result<()> {
        if !self.is_cloning(self.frame(&JThread::null(), 0)?) {
            return Ok(());
        }
        let depth = self.frame_count(&JThread::null())?;
        let (object, thread, carrier) = (self.weak_ref(object)?, self.weak_ref(thread)?, thread_address());
        let mut all = SAMPLED.lock().ignore_poison();
        // One with fewer frames may be that of an outer event.
        all.retain(|other| other.carrier != carrier || other.depth < depth);
        all.push(Arc::new(SampledClone { object, thread, carrier, depth }));
        Ok(())
    }

    /// Call it before any Java gets the object.
    pub(crate) fn wait_until_filled(&self, object: &JObject<'_>) -> Result<()> {
        let all = SAMPLED.lock().ignore_poison().clone();
        let Some(clone) = all.iter().find(|clone| clone.object.refers_to(object).unwrap_or(false)) else {
            return Ok(());
        };
        if let Some(thread) = clone.thread.upgrade()? {
            let is_filled = || {
                let frames = self.frames(&thread, usize::MAX).unwrap_or_default();
                !frames.len().checked_sub(clone.depth).is_some_and(|index| self.is_cloning(frames[index]))
            };
            if !(if self.is_current_thread(&thread)? { is_filled() } else { wait_briefly(is_filled) }) {
                let message = "this clone is filled only after its allocation's event";
                return Err(Error::with_code(ErrorCode::INVALID_OBJECT, message));
            }
        }
        SAMPLED.lock().ignore_poison().retain(|other| !Arc::ptr_eq(other, clone));
        Ok(())
    }
}
