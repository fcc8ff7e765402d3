//! The record that a Java thread's JVMTI local storage points to, and the events by which it is freed.
//!
//! Once nothing needs them, the events are turned off and all records are freed. The JVM cannot list its virtual
//! threads, so their pointers stay behind. The highest bits of each say which generation it is of.

use std::any::Any;
use std::cell::RefCell;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Arc, MutexGuard};
use std::{mem, ptr};

use jni::objects::JThread;
use jvmti_core::__private::{IgnorePoison, Target};

use super::sources::JvmSources;
use crate::env::Jvmti;
use crate::env::components::Origin;
use crate::env::notification_state::KeptRecords;
use crate::{Capabilities, Error, ErrorCode, Event, EventId, Result, events, sys};

/// Its address names a `PerThread`. It is set when that has been dropped, and all its slots are empty.
pub(super) type Key = Arc<AtomicBool>;

type AnySlot = Arc<dyn Any + Send + Sync>;

/// Only its Java thread touches it, for as long as there is a [`Records`].
type Record = RefCell<Vec<(Key, AnySlot)>>;

/// In the storage of a thread that has ended, so that a late event does not make a record that nothing frees.
const ENDED: usize = 1;
/// A generation is above these. Without room for the next, the present one is the last.
const ADDRESS_BITS: u32 = 48;
/// Who holds `can_support_virtual_threads` for the events.
const WATCHER: Origin = Origin { scope: usize::MAX, ..Origin::FRAMEWORK };

/// Keeps each thread's record until that thread ends.
pub(super) struct Records(Jvmti);

impl Records {
    pub(super) fn new(jvmti: &Jvmti) -> Result<Self> {
        jvmti.kept_records().users += 1;
        let records = Self(jvmti.clone());
        jvmti.watch_thread_ends().map(|()| records)
    }

    /// Lends the current thread's slots, unless it has ended or may never start. `f` runs none of the agent's code.
    pub(super) fn with_own<R>(&self, f: impl FnOnce(&mut Vec<(Key, AnySlot)>) -> R) -> Result<Option<R>> {
        let stored = self.0.stored(ptr::null_mut())?;
        let address = match self.0.record_address(stored) {
            Some(address) => address,
            None if stored == ENDED || self.0.may_fail_to_attach() => return Ok(None),
            None => self.make_own()?,
        };
        // SAFETY: a record of this generation is freed only by its own thread while `self` lives. When that moves to
        // another carrier, the JVM orders what it did before and after, and the values are `Send`.
        Ok(Some(f(&mut unsafe { &*ptr::with_exposed_provenance::<Record>(address) }.borrow_mut())))
    }

    #[cold]
    fn make_own(&self) -> Result<usize> {
        let (jvmti, record) = (&self.0, Box::<Record>::default());
        let (address, mark) = (ptr::from_ref(&*record).addr(), jvmti.generation_mark());
        if mark != 0 && address as u64 >> ADDRESS_BITS != 0 {
            return Err(Error::msg("the allocator has given an address above 48 bits"));
        }
        // SAFETY: a null thread is the current one, and the JVM only keeps the value.
        unsafe {
            call!(jvmti, SetThreadLocalStorage, ptr::null_mut(), ptr::without_provenance(address | mark))
        }?;
        jvmti.kept_records().addresses.insert(Box::into_raw(record).expose_provenance());
        Ok(address)
    }
}

impl Drop for Records {
    fn drop(&mut self) {
        self.0.kept_records().users -= 1;
    }
}

/// # Safety
/// The caller has removed it from the kept addresses, and its thread is not using it.
unsafe fn take(address: usize) -> Vec<(Key, AnySlot)> {
    // SAFETY: each kept address is that of a box.
    unsafe { Box::from_raw(ptr::with_exposed_provenance_mut::<Record>(address)) }.into_inner()
}

impl Jvmti {
    fn kept_records(&self) -> MutexGuard<'_, KeptRecords> {
        self.0.records.kept.lock().ignore_poison()
    }

    fn generation_mark(&self) -> usize {
        self.0.records.generation.load(Relaxed).unbounded_shl(ADDRESS_BITS)
    }

    /// `thread` is null, or a reference that the JVM accepts.
    fn stored(&self, thread: sys::jthread) -> Result<usize> {
        // SAFETY: the reference is valid, and a null thread is the current one.
        Ok(unsafe { get!(self, GetThreadLocalStorage, thread) }?.addr())
    }

    fn record_address(&self, stored: usize) -> Option<usize> {
        let mark = self.generation_mark();
        let address = stored ^ mark;
        (stored > ENDED && (mark == 0 || address as u64 >> ADDRESS_BITS == 0)).then_some(address)
    }

    pub(super) fn watch_thread_ends_for_good(&self) -> Result<()> {
        self.kept_records().is_for_good = true;
        self.watch_thread_ends()
    }

    fn watch_thread_ends(&self) -> Result<()> {
        if self.0.records.are_ends_watched.load(Acquire) {
            return Ok(());
        }
        self.update_modes(&mut |sources| {
            if self.has_virtual_thread_ends() {
                self.with_origin(WATCHER).add_capabilities(Capabilities::SUPPORT_VIRTUAL_THREADS)?;
            }
            self.switch_thread_ends(sources, true)?;
            self.0.records.are_ends_watched.store(true, Release);
            Ok(())
        })
    }

    pub(crate) fn stop_watching_thread_ends_if_idle(&self) -> Result<()> {
        let (records, mut kept) = (&self.0.records, self.kept_records());
        let next = records.generation.load(Relaxed) + 1;
        let has_room = || {
            next.unbounded_shl(ADDRESS_BITS) != 0
                && kept.addresses.iter().all(|&address| address as u64 >> ADDRESS_BITS == 0)
        };
        if kept.users > 0 || kept.is_for_good || !has_room() || !records.are_ends_watched.swap(false, Relaxed)
        {
            return Ok(());
        }
        records.generation.store(next, Relaxed);
        let addresses = mem::take(&mut kept.addresses);
        drop(kept);
        // SAFETY: they are removed, and there is no user. The slots are empty, so nothing of the agent's is dropped.
        addresses.into_iter().for_each(|address| drop(unsafe { take(address) }));
        self.update_modes(&mut |sources| {
            // A new user has come meanwhile.
            if records.are_ends_watched.load(Relaxed) {
                return Ok(());
            }
            self.switch_thread_ends(sources, false)?;
            self.with_origin(WATCHER).disown_capabilities(None)
        })
    }

    fn has_virtual_thread_ends(&self) -> bool {
        self.version() >= events::VirtualThreadEnd::INFO.since()
    }

    fn switch_thread_ends(&self, sources: &JvmSources<'_>, on: bool) -> Result<()> {
        let switch = |event| self.switch(sources, self.0.modes.thread_ends, event, Target::Global, on);
        if self.has_virtual_thread_ends() {
            switch(EventId::VIRTUAL_THREAD_END)?;
        }
        switch(EventId::THREAD_END)
    }

    /// A thread that has had its last event still looks alive to the JVM for a moment.
    pub(crate) fn check_not_ended(&self, thread: &JThread<'_>) -> Result<()> {
        if self.stored(self.thread_argument(thread)?)? == ENDED {
            return Err(Error::with_code(ErrorCode::THREAD_NOT_ALIVE, "the thread has ended"));
        }
        Ok(())
    }
}

/// Drops the masks and the values of the current thread, which is `thread`, at its end.
///
/// `release` gets the values one by one, because a second panic in one drop would abort.
pub(crate) fn end_thread(jvmti: &Jvmti, thread: sys::jthread, release: &dyn Fn(AnySlot)) -> Result<()> {
    if !jvmti.0.records.are_ends_watched.load(Relaxed) {
        return Ok(());
    }
    let stored = jvmti.stored(ptr::null_mut())?;
    // SAFETY: a null thread is the current one, and the JVM only keeps the value.
    unsafe { call!(jvmti, SetThreadLocalStorage, ptr::null_mut(), ptr::without_provenance(ENDED)) }?;
    if stored > ENDED {
        let mut kept = jvmti.kept_records();
        let own = jvmti.record_address(stored).filter(|address| kept.addresses.remove(address));
        drop(kept);
        // SAFETY: it is removed, and this is its thread.
        own.into_iter().flat_map(|address| unsafe { take(address) }).for_each(|(_, value)| release(value));
    }
    // Pairs with the check that follows a registration: one of the two sees what the other wrote.
    std::sync::atomic::fence(std::sync::atomic::Ordering::SeqCst);
    let forgotten = jvmti.0.modes.forget_masks.get().map_or(Ok(()), |forget| forget(jvmti, thread));
    jvmti.let_end(thread).and(forgotten)
}

/// Call it before any handler can run: a thread that is past its `ThreadEnd` would be missed.
pub(crate) fn guard_thread_ends(jvmti: &Jvmti) -> Result<()> {
    if jvmti.frees_threads_in_use() { jvmti.watch_thread_ends_for_good() } else { Ok(()) }
}
