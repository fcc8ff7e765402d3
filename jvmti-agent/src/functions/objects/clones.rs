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
use crate::{Error, ErrorCode, Frame, Result, WeakRef};

/// The latest of each thread. Never held over a call to the JVM.
static SAMPLED: Mutex<Vec<Arc<SampledClone>>> = Mutex::new(Vec::new());

struct SampledClone {
    object: WeakRef<JObject<'static>>,
    thread: WeakRef<JThread<'static>>,
    /// How many frames the thread had, with that of `clone`.
    depth: usize,
}

impl Jvmti {
    /// Whether this is the native `Object.clone`. Compiled code that does without it leaves the header alone.
    pub(crate) fn is_cloning(&self, frame: Frame) -> bool {
        frame.location() < 0
            && self.method_name(frame.method()).is_ok_and(|name| name.to_string() == "java.lang.Object.clone")
    }

    /// Call it before any handler gets a sampled object.
    pub(crate) fn note_if_clone(&self, thread: &JThread<'_>, object: &JObject<'_>) -> Result<()> {
        if !self.is_cloning(self.frame(&JThread::null(), 0)?) {
            return Ok(());
        }
        let depth = self.frame_count(&JThread::null())?;
        let own = SampledClone { object: self.weak_ref(object)?, thread: self.weak_ref(thread)?, depth };
        let is_past = |other: &Arc<SampledClone>| {
            let is_replaced = other.depth >= depth && other.thread.refers_to(thread)?;
            Ok::<_, Error>(is_replaced || other.object.is_collected()? || other.thread.is_collected()?)
        };
        let mut past = SAMPLED.lock().ignore_poison().clone();
        past.retain(|other| is_past(other).unwrap_or(false));
        let mut all = SAMPLED.lock().ignore_poison();
        all.retain(|other| !past.iter().any(|past| Arc::ptr_eq(past, other)));
        all.push(Arc::new(own));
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
