//! Keeps `objects_with_tags` from the filler between an object that has regions of G1's to itself and their end.
//!
//! An iteration shows it. G1 frees those regions with their object, whatever refers to the filler, so not even a local
//! reference may be made to look at it. Only the object before it tells, and that a filtered iteration leaves out.

use std::ffi::c_void;
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use crate::env::Jvmti;
use crate::env::aligned_stack::AlignedStack;
use crate::env::polling::lock_within;
use crate::env::vm_structs::read;
use crate::sys::{jint, jlong};
use crate::{Context, Result, VmKind, sys};

/// Whether an iteration has given an object its first tag since the fillers lost theirs.
pub(super) static MAY_BE_TAGGED: AtomicBool = AtomicBool::new(false);

/// The wait has an end because the other thread may be suspended.
const PATIENCE: Duration = Duration::from_secs(60);

/// While it lives, no other thread iterates or fetches tagged objects.
pub(super) struct Turn {
    region: jlong,
    _held: MutexGuard<'static, ()>,
}

impl Jvmti {
    /// `None` under another collector.
    pub(super) fn turn_among_fillers(&self) -> Result<Option<Turn>> {
        static TURN: Mutex<()> = Mutex::new(());

        // A walk's closure must not wait for its own walk.
        self.admit(&sys::functions::IterateThroughHeap)?;
        // SAFETY: the first flag is a `bool`, the second has the size of a pointer, and both are settled by now.
        let region = unsafe {
            let is_g1 = self.vm_kind() == VmKind::HotSpot && self.boolean_flag(c"UseG1GC") == Some(true);
            is_g1.then(|| self.flag_address(c"G1HeapRegionSize")).flatten().map(|at| read::<usize>(at, 0))
        };
        let Some(region @ 1..) = region else { return Ok(None) };
        let held =
            lock_within(PATIENCE, &TURN).context("another thread has been walking the heap for a minute")?;
        Ok(Some(Turn { region: region as jlong, _held: held }))
    }

    pub(super) fn untag_fillers(&self, turn: &Turn) -> Result<()> {
        if !MAY_BE_TAGGED.load(SeqCst) {
            return Ok(());
        }
        let mut search = Search { region: turn.region, last_size: 0 };
        let callbacks =
            sys::jvmtiHeapCallbacks { heap_iteration_callback: Some(on_object), ..Default::default() };
        let data = (&raw mut search).cast_const().cast();
        // SAFETY: the callback is the one for this data.
        unsafe { call!(self, IterateThroughHeap, 0, ptr::null_mut(), &raw const callbacks, data) }?;
        MAY_BE_TAGGED.store(false, SeqCst);
        Ok(())
    }
}

struct Search {
    region: jlong,
    last_size: jlong,
}

unsafe extern "system" fn on_object(
    _: jlong,
    size: jlong,
    tag: *mut jlong,
    _: jint,
    data: *mut c_void,
) -> jint {
    let _aligned = AlignedStack::HERE;
    // SAFETY: these are the JVM's arguments in the iteration of `untag_fillers`, whose caller waits.
    let (Search { region, last_size }, tag) = unsafe { (&mut *data.cast::<Search>(), &mut *tag) };
    let is_filler = *last_size > *region / 2 && *last_size % *region + size == *region && size < *region;
    if is_filler {
        *tag = 0;
    }
    *last_size = if is_filler { 0 } else { size };
    0
}
