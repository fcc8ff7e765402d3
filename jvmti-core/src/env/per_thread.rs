//! State that belongs to a Java thread.

use std::any::Any;
use std::cell::RefCell;
use std::marker::PhantomData;
use std::rc::Rc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{fmt, ptr};

use jni::objects::JThread;

use super::{Jvmti, switches};
use crate::{Capabilities, Error, ErrorCode, Event, EventId, Result, events};

/// One value of `T` for each Java thread, made on first use and dropped when the thread ends.
///
/// Unlike `thread_local!`, it follows a virtual thread from carrier to carrier. A value outlasts the agent's
/// `ThreadEnd` and `VirtualThreadEnd` handlers. Those of threads that are alive at exit are never dropped.
pub struct PerThread<T> {
    jvmti: Jvmti,
    key: usize,
    values: PhantomData<fn() -> T>,
}

/// What a thread's JVMTI local storage points to. Only that Java thread ever touches it.
#[derive(Default)]
struct Record(RefCell<Vec<(usize, Rc<dyn Any>)>>);

/// In the storage of a thread that has ended, so that a late event does not make a record that nothing frees.
const ENDED: *const Record = ptr::without_provenance(1);

impl<T: Default + Send + 'static> PerThread<T> {
    /// Makes the JVM report the end of each thread, which on JDK 21 and later takes `can_support_virtual_threads`.
    pub fn new(jvmti: &Jvmti) -> Result<Self> {
        static KEYS: AtomicUsize = AtomicUsize::new(0);
        jvmti.watch_thread_ends()?;
        Ok(Self { jvmti: jvmti.clone(), key: KEYS.fetch_add(1, Relaxed), values: PhantomData })
    }

    /// Lends the current thread's value. A thread that has already ended gets a new one each time.
    ///
    /// It is an error off a Java thread, in a restricted event, and while this thread has the value already.
    pub fn with<R>(&self, f: impl FnOnce(&mut T) -> R) -> Result<R> {
        // The count keeps the value if `f` ends the thread, as `System.exit` does.
        let value = self.value()?;
        let mut value = value.try_borrow_mut().map_err(|_| {
            Error::msg(format_args!("this thread's `{}` is already in use", std::any::type_name::<T>()))
        })?;
        Ok(f(&mut value))
    }

    fn value(&self) -> Result<Rc<RefCell<T>>> {
        let find = |record: &Record| {
            let values = record.0.borrow();
            values
                .iter()
                .find(|(key, _)| *key == self.key)
                .and_then(|(_, value)| Rc::clone(value).downcast().ok())
        };
        if let Some(value) = self.jvmti.with_record(find)?.flatten() {
            return Ok(value);
        }
        // Made outside `with_record`, because `T::default` may do anything.
        let value = Rc::new(RefCell::new(T::default()));
        self.jvmti.with_record(|record| record.0.borrow_mut().push((self.key, value.clone())))?;
        Ok(value)
    }
}

impl<T> fmt::Debug for PerThread<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PerThread<{}>", std::any::type_name::<T>())
    }
}

impl Jvmti {
    pub(super) fn watch_thread_ends(&self) -> Result<()> {
        if self.0.watches_thread_ends.load(Relaxed) {
            return Ok(());
        }
        if self.version() >= events::VirtualThreadEnd::INFO.since() {
            self.add_capabilities(Capabilities::SUPPORT_VIRTUAL_THREADS)?;
            switches::enable(self, EventId::VIRTUAL_THREAD_END)?;
        }
        switches::enable(self, EventId::THREAD_END)?;
        self.0.watches_thread_ends.store(true, Relaxed);
        Ok(())
    }

    /// A thread that has had its last event still looks alive to the JVM for a moment.
    pub(super) fn check_not_ended(&self, thread: &JThread<'_>) -> Result<()> {
        // SAFETY: the reference is valid, and the result is only compared.
        if unsafe { get!(self, GetThreadLocalStorage, thread.as_raw()) }?.cast_const().cast() == ENDED {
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

/// Drops the masks and the values of the current thread, whose end `event` tells of.
///
/// `release` gets the values one by one, because a second panic in one drop would abort.
pub fn end_thread(jvmti: &Jvmti, event: &impl Event, mut release: impl FnMut(Rc<dyn Any>)) -> Result<()> {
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
    jvmti.forget_masks(event.raw_thread())
}
