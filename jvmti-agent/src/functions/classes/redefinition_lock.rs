//! Keeps a class from being redefined while another thread changes a breakpoint in it, or changes it in a rival way.
//!
//! A method's id passes to its new code. A location that was checked against the old code may be inside an
//! instruction by the time the breakpoint is written, and the old code may have been freed.
//!
//! All agents of this crate in a JVM have one list of claims, in the order of asking. They may be of different
//! versions, so the layout of [`Entry`], the numbers of [`Purpose`] and the lock in [`with_list`] must stay as they are.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::time::Duration;
use std::{iter, ptr, slice, thread};

use jni::objects::JClass;

use crate::env::Jvmti;
use crate::env::polling::{wait_briefly, wait_until};
use crate::{Error, Result};

/// How long one retransformation waits for another. HotSpot itself would wait for ever.
const PATIENCE_AMONG_RETRANSFORMATIONS: Duration = Duration::from_secs(60);

const IN_USE: &str = "in an event during which the JVM has a method of one of the classes";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Breakpoint = 0,
    /// It takes the saved bytes before it claims the class. From JDK 20 on, any other change of the class may free them.
    Retransformation = 1,
    /// HotSpot links a class under its claim, so it may wait for a thread that must not wait for that claim.
    RedefinitionOrLinking = 2,
    /// An event during which HotSpot has one of its methods. This cannot wait, and is granted at once.
    Event = 3,
}

/// Whether a claim for this purpose needs the class to stay as it is.
fn is_pin(purpose: usize) -> bool {
    purpose == Purpose::Breakpoint as usize || purpose == Purpose::Event as usize
}

#[repr(C)]
struct Entry {
    /// The address of the next, or 0.
    next: Cell<usize>,
    thread: usize,
    purpose: usize,
    /// Identity hashes, sorted.
    classes: *const i32,
    class_count: usize,
    is_granted: Cell<bool>,
}

impl Entry {
    fn classes(&self) -> &[i32] {
        // SAFETY: the lock that owns the entry owns these too.
        unsafe { slice::from_raw_parts(self.classes, self.class_count) }
    }

    fn shares_class(&self, other: &Self) -> bool {
        self.classes().iter().any(|class| other.classes().binary_search(class).is_ok())
    }

    fn address(&self) -> usize {
        ptr::from_ref(self).expose_provenance()
    }
}

/// The address of the first entry, or 0.
struct List(Cell<usize>);

impl List {
    fn entries(&self) -> impl Iterator<Item = &Entry> {
        // SAFETY: the list is locked, and an entry is taken off it before it is freed.
        let at = |link: &Cell<usize>| unsafe { ptr::with_exposed_provenance::<Entry>(link.get()).as_ref() };
        iter::successors(at(&self.0), move |entry| at(&entry.next))
    }

    /// Has the link that leads to one address lead to another.
    fn relink(&self, old: usize, new: usize) {
        let mut links = iter::once(&self.0).chain(self.entries().map(|entry| &entry.next));
        links.find(|link| link.get() == old).inspect(|link| link.set(new));
    }
}

/// The word has the list, and its lowest bit is the lock. `f` must not panic or call the JVM.
fn with_list<T>(word: &AtomicUsize, f: impl FnOnce(&List) -> T) -> T {
    let list = loop {
        match word.fetch_or(1, Acquire) {
            first if first & 1 == 0 => break List(Cell::new(first)),
            _ => thread::yield_now(),
        }
    };
    let result = f(&list);
    word.store(list.0.get(), Release);
    result
}

/// The system's number for it, which is the same in every library.
fn current_thread() -> usize {
    #[cfg(unix)]
    unsafe extern "C" {
        safe fn pthread_self() -> usize;
    }
    #[cfg(windows)]
    #[link(name = "kernel32")]
    unsafe extern "system" {
        safe fn GetCurrentThreadId() -> u32;
    }

    #[cfg(unix)]
    return pthread_self();
    #[cfg(windows)]
    return GetCurrentThreadId() as usize;
}

/// An entry, which is on the list until this is dropped.
pub(crate) struct RedefinitionLock {
    word: &'static AtomicUsize,
    /// Not a `Box`, which no other pointer may lead into.
    entry: Rc<Entry>,
    _classes: Vec<i32>,
    /// Whether another thread may have the class for the same purpose.
    is_shared: bool,
}

impl RedefinitionLock {
    /// Grants the claim, or gives the purpose of a rival. One that waits for its turn counts those that asked before it.
    fn try_grant(&self, waits_for_turn: bool) -> Option<usize> {
        let own = &*self.entry;
        with_list(self.word, |list| {
            // Those may be waiting for this thread's outer claim.
            let is_nested = list.entries().any(|other| other.thread == own.thread && other.is_granted.get());
            let mut is_ahead = waits_for_turn && !is_nested;
            let rival = list.entries().find(|&other| {
                is_ahead &= !ptr::eq(other, own);
                (is_ahead || other.is_granted.get())
                    && other.thread != own.thread
                    && !(is_pin(other.purpose) && is_pin(own.purpose))
                    && (other.purpose != own.purpose || !self.is_shared)
                    && own.shares_class(other)
            });
            own.is_granted.set(rival.is_none());
            rival.map(|rival| rival.purpose)
        })
    }

    fn is_pinned_by_own_thread(&self) -> bool {
        let own = &*self.entry;
        let is_it =
            |other: &Entry| other.thread == own.thread && is_pin(other.purpose) && own.shares_class(other);
        !is_pin(own.purpose) && with_list(self.word, |list| list.entries().any(is_it))
    }
}

impl Jvmti {
    /// Whether this thread is in an event during which some class cannot be redefined.
    pub(crate) fn is_pinning_class(&self) -> bool {
        let (thread, purpose) = (current_thread(), Purpose::Event as usize);
        with_list(self.shared_claims(), |list| {
            list.entries().any(|it| (it.thread, it.purpose) == (thread, purpose))
        })
    }

    /// A thread's redefinition is not in its own way: it takes effect after the handlers that it calls.
    ///
    /// The wait has an end because the other thread may be suspended, or need a lock that this one holds.
    pub(crate) fn lock_redefinition(
        &self,
        purpose: Purpose,
        classes: &[&JClass<'_>],
    ) -> Result<RedefinitionLock> {
        let mut classes: Vec<_> =
            classes.iter().map(|class| self.object_hash_code(class).unwrap_or(0)).collect();
        classes.sort_unstable();
        let entry = Entry {
            next: Cell::new(0),
            thread: current_thread(),
            purpose: purpose as usize,
            classes: classes.as_ptr(),
            class_count: classes.len(),
            is_granted: Cell::new(purpose == Purpose::Event),
        };
        let is_shared = match purpose {
            Purpose::Breakpoint | Purpose::Event => true,
            Purpose::Retransformation => self.version().jdk() < 20,
            Purpose::RedefinitionOrLinking => false,
        };
        let own = RedefinitionLock {
            word: self.shared_claims(),
            entry: entry.into(),
            _classes: classes,
            is_shared,
        };
        with_list(own.word, |list| list.relink(0, own.entry.address()));
        if own.is_pinned_by_own_thread() {
            return Err(Error::msg(format_args!("this thread is {IN_USE}")));
        }
        if purpose == Purpose::Event || wait_briefly(|| own.try_grant(true).is_none()) {
            return Ok(own);
        }
        let Some(rival) = own.try_grant(false) else { return Ok(own) };
        if purpose == Purpose::Retransformation
            && rival == purpose as usize
            && wait_until(PATIENCE_AMONG_RETRANSFORMATIONS, &mut || own.try_grant(false).is_none())
        {
            return Ok(own);
        }
        if rival == Purpose::Event as usize {
            return Err(Error::msg(format_args!("another thread is {IN_USE}")));
        }
        Err(Error::msg(match purpose {
            Purpose::Breakpoint => "another thread is redefining the method's class",
            _ if rival == Purpose::Breakpoint as usize => {
                "another thread is changing a breakpoint in one of the classes"
            }
            _ => "another thread is redefining or retransforming one of the classes",
        }))
    }
}

impl Drop for RedefinitionLock {
    fn drop(&mut self) {
        with_list(self.word, |list| list.relink(self.entry.address(), self.entry.next.get()));
    }
}
