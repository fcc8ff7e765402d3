//! The method ids that are known to be real, where HotSpot can give one that is not.
//!
//! Before JDK 23 it replaces a class's table of ids when it first names a method that a redefinition has made obsolete.
//! A thread that was waiting for the table's lock reads the freed one. That happens once for each table, and never in
//! a pause. So an id is real once it has come twice, or from a pause, and HotSpot never frees it.

use std::collections::HashSet;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::{Jvmti, VmKind};
use crate::{Frame, MethodId};

const BUCKETS: usize = 1 << 14;

/// It is there from this library's first redefinition on. An id that is displaced only has to be confirmed again.
static CONFIRMED: OnceLock<Box<[[AtomicUsize; 4]]>> = OnceLock::new();

fn bucket(all: &[[AtomicUsize; 4]], id: MethodId) -> (&[AtomicUsize; 4], usize) {
    let address = id.as_raw().addr();
    (&all[(address as u32).wrapping_mul(0x9e37_79b9) as usize >> (u32::BITS - BUCKETS.ilog2())], address)
}

#[inline(never)]
fn is_confirmed(all: &[[AtomicUsize; 4]], id: MethodId) -> bool {
    let (slots, address) = bucket(all, id);
    address != 0 && slots.iter().any(|slot| slot.load(Relaxed) == address)
}

impl Jvmti {
    /// Call this before a redefinition. Says whether this JVM needs it.
    pub(crate) fn begin_confirming_ids(&self) -> bool {
        let is_needed = self.vm_kind() == VmKind::HotSpot && self.version().jdk() < 23;
        if is_needed {
            CONFIRMED.get_or_init(|| (0..BUCKETS).map(|_| Default::default()).collect());
        }
        is_needed
    }
}

/// Whether an id needs no second look.
#[inline]
pub(crate) fn is_known(id: MethodId) -> bool {
    CONFIRMED.get().is_none_or(|all| is_confirmed(all, id))
}

/// Whether each id is known to be real, or is also in the answer that `again` gets.
#[inline]
pub(crate) fn are_real(frames: &[Frame], again: &dyn Fn() -> Vec<Frame>) -> bool {
    let Some(all) = CONFIRMED.get() else { return true };
    let is_known = |frame: &Frame| is_confirmed(all, frame.method());
    if frames.iter().all(is_known) {
        return true;
    }
    let repeated: HashSet<_> = again().iter().map(|frame| frame.method()).collect();
    let are_real = frames.iter().all(|frame| is_known(frame) || repeated.contains(&frame.method()));
    if are_real {
        confirm(frames);
    }
    are_real
}

/// For ids that are real.
pub(crate) fn confirm(frames: &[Frame]) {
    let Some(all) = CONFIRMED.get() else { return };
    for frame in frames.iter().filter(|frame| !is_confirmed(all, frame.method())) {
        let (slots, address) = bucket(all, frame.method());
        // The oldest goes.
        slots.iter().fold(address, |newer, slot| slot.swap(newer, Relaxed));
    }
}
