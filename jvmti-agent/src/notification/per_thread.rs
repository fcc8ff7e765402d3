//! State that belongs to a Java thread.

use std::any::Any;
use std::cell::RefCell;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Arc, Mutex, TryLockError, Weak};
use std::{fmt, ptr};

use jni::objects::JThread;
use jvmti_core::__private::IgnorePoison;

use crate::env::Jvmti;
use crate::env::components::Origin;
use crate::{Capabilities, Error, ErrorCode, Event, EventId, Result, events, notification, sys};

/// One value of `T` for each Java thread, made on first use and dropped when the thread ends.
///
/// Unlike `thread_local!`, it follows a virtual thread from carrier to carrier. A value outlasts the agent's
/// `ThreadEnd` and `VirtualThreadEnd` handlers. Those of threads that are alive at exit are never dropped.
///
/// Dropping it drops the values of all threads, on the thread that does so. So does a [detach](Jvmti::detach).
pub struct PerThread<T> {
    jvmti: Jvmti,
    key: Key,
    slots: Arc<Mutex<Vec<Weak<Slot<T>>>>>,
    /// The environment has a weak reference, for a detach.
    drop_values: Arc<dyn Fn() + Send + Sync>,
}

/// Its address names a `PerThread`. It is set when that has been dropped, and all its slots are empty.
type Key = Arc<AtomicBool>;

/// Its thread owns it. The lock never waits: it is taken by that thread, or to drop the value.
type Slot<T> = Mutex<Option<T>>;

type AnySlot = Arc<dyn Any + Send + Sync>;

/// What a thread's JVMTI local storage points to. Only that Java thread ever touches it.
#[derive(Default)]
struct Record(RefCell<Vec<(Key, AnySlot)>>);

/// In the storage of a thread that has ended, so that a late event does not make a record that nothing frees.
const ENDED: *const Record = ptr::without_provenance(1);

impl<T: Default + Send + 'static> PerThread<T> {
    /// Makes the JVM report the end of each thread, which on JDK 21 and later takes `can_support_virtual_threads`.
    pub fn new(jvmti: &Jvmti) -> Result<Self> {
        jvmti.watch_thread_ends()?;
        let slots = Arc::<Mutex<Vec<Weak<Slot<T>>>>>::default();
        let all = Arc::clone(&slots);
        let drop_values: Arc<dyn Fn() + Send + Sync> = Arc::new(move || {
            let slots = all.lock().ignore_poison().clone();
            for slot in slots.iter().filter_map(Weak::upgrade) {
                let value = match slot.try_lock() {
                    Ok(mut value) => value.take(),
                    Err(TryLockError::Poisoned(poisoned)) => poisoned.into_inner().take(),
                    // At a detach, a handler may still be running.
                    Err(TryLockError::WouldBlock) => None,
                };
                drop(value);
            }
        });
        let mut known = jvmti.0.per_thread.lock().ignore_poison();
        known.retain(|other| other.strong_count() > 0);
        known.push(Arc::downgrade(&drop_values));
        Ok(Self { jvmti: jvmti.clone(), key: Key::default(), slots, drop_values })
    }

    /// Lends the current thread's value. A thread that has already ended gets a new one each time.
    ///
    /// It is an error off a Java thread, in a restricted event, before the start phase (which JDK 8's
    /// `ClassFileLoadHook` precedes), and while this thread has the value already.
    pub fn with<R>(&self, f: impl FnOnce(&mut T) -> R) -> Result<R> {
        // The count keeps the value if `f` ends the thread, as `System.exit` does.
        let slot = self.slot().map_err(|error| error.context("`PerThread` has no thread here"))?;
        let mut value = match slot.try_lock() {
            Ok(value) => value,
            Err(TryLockError::Poisoned(poisoned)) => poisoned.into_inner(),
            Err(TryLockError::WouldBlock) => {
                let name = std::any::type_name::<T>();
                return Err(Error::msg(format_args!("this thread's `{name}` is already in use")));
            }
        };
        Ok(f(value.get_or_insert_with(T::default)))
    }

    fn slot(&self) -> Result<Arc<Slot<T>>> {
        let slot = self.jvmti.with_record(|record| {
            let mut slots = record.0.borrow_mut();
            let found = slots.iter().find(|(key, _)| Arc::ptr_eq(key, &self.key));
            found.and_then(|(_, slot)| Arc::clone(slot).downcast().ok()).unwrap_or_else(|| {
                slots.retain(|(is_dropped, _)| !is_dropped.load(Acquire));
                let slot = self.new_slot();
                slots.push((Arc::clone(&self.key), slot.clone()));
                slot
            })
        })?;
        Ok(slot.unwrap_or_default())
    }

    #[cold]
    fn new_slot(&self) -> Arc<Slot<T>> {
        let mut slots = self.slots.lock().ignore_poison();
        if slots.len() == slots.capacity() {
            slots.retain(|slot| slot.strong_count() > 0);
            // Room for as many again keeps these sweeps rare.
            let alive = slots.len();
            slots.reserve(alive);
        }
        let slot = Arc::default();
        slots.push(Arc::downgrade(&slot));
        slot
    }
}

impl<T> Drop for PerThread<T> {
    fn drop(&mut self) {
        // After a panic in here, the remaining values go with their threads.
        (self.drop_values)();
        self.key.store(true, Release);
    }
}

impl<T> fmt::Debug for PerThread<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PerThread<{}>", std::any::type_name::<T>())
    }
}

impl Jvmti {
    pub(crate) fn watch_thread_ends(&self) -> Result<()> {
        if self.0.watches_thread_ends.load(Relaxed) {
            return Ok(());
        }
        if self.version() >= events::VirtualThreadEnd::INFO.since() {
            // The event stays on, so the capability must outlast the caller's scope.
            self.with_origin(Origin::FRAMEWORK).add_capabilities(Capabilities::SUPPORT_VIRTUAL_THREADS)?;
            notification::enable(self, EventId::VIRTUAL_THREAD_END)?;
        }
        notification::enable(self, EventId::THREAD_END)?;
        self.0.watches_thread_ends.store(true, Relaxed);
        Ok(())
    }

    /// A thread that has had its last event still looks alive to the JVM for a moment.
    pub(crate) fn check_not_ended(&self, thread: &JThread<'_>) -> Result<()> {
        // SAFETY: the reference is valid, and the result is only compared.
        if unsafe { get!(self, GetThreadLocalStorage, self.thread_argument(thread)?) }?.cast_const().cast()
            == ENDED
        {
            return Err(Error::with_code(ErrorCode::THREAD_NOT_ALIVE, "the thread has ended"));
        }
        Ok(())
    }

    /// Lends the current thread's record, unless it has ended. `f` runs none of the agent's code.
    fn with_record<R>(&self, f: impl FnOnce(&Record) -> R) -> Result<Option<R>> {
        // SAFETY: a null thread is the current one.
        let mut record =
            unsafe { get!(self, GetThreadLocalStorage, ptr::null_mut()) }?.cast::<Record>().cast_const();
        if record.is_null() {
            let new = Box::into_raw(Box::<Record>::default());
            // SAFETY: as above. If the JVM does not take the record, it is still ours.
            unsafe {
                call!(self, SetThreadLocalStorage, ptr::null_mut(), new.cast())
                    .inspect_err(|_| drop(Box::from_raw(new)))?;
            }
            record = new;
        }
        // SAFETY: only this Java thread uses or frees its record. When it moves to another carrier, the JVM orders
        // what it did before and after, and the values are `Send`.
        Ok((record != ENDED).then(|| f(unsafe { &*record })))
    }
}

/// Drops the masks and the values of the current thread, which is `thread`, at its end.
///
/// `release` gets the values one by one, because a second panic in one drop would abort.
pub(crate) fn end_thread(jvmti: &Jvmti, thread: sys::jthread, release: &dyn Fn(AnySlot)) -> Result<()> {
    if !jvmti.0.watches_thread_ends.load(Relaxed) {
        return Ok(());
    }
    // SAFETY: a null thread is the current one. Once the storage is overwritten, the record is ours alone.
    let record = unsafe {
        let record = get!(jvmti, GetThreadLocalStorage, ptr::null_mut())?.cast::<Record>();
        call!(jvmti, SetThreadLocalStorage, ptr::null_mut(), ENDED.cast())?;
        (!record.is_null() && record.cast_const() != ENDED).then(|| Box::from_raw(record))
    };
    for (_, value) in record.into_iter().flat_map(|record| record.0.into_inner()) {
        release(value);
    }
    // Pairs with the check that follows a registration: one of the two sees what the other wrote.
    std::sync::atomic::fence(std::sync::atomic::Ordering::SeqCst);
    let forgotten = jvmti.0.modes.forget_masks.get().map_or(Ok(()), |forget| forget(jvmti, thread));
    jvmti.let_end(thread).and(forgotten)
}

/// Drops the values of every `PerThread`, since no thread's end will be heard of.
pub(crate) fn drop_all_values(jvmti: &Jvmti) {
    let all = std::mem::take(&mut *jvmti.0.per_thread.lock().ignore_poison());
    for drop_values in all.iter().filter_map(Weak::upgrade) {
        jvmti_core::__private::panics::catch_drop("a `PerThread` value's destructor", || drop_values());
    }
}

/// Call it before any handler can run: a thread that is past its `ThreadEnd` would be missed.
pub(crate) fn guard_thread_ends(jvmti: &Jvmti) -> Result<()> {
    if jvmti.frees_threads_in_use() { jvmti.watch_thread_ends() } else { Ok(()) }
}
