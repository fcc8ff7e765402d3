//! The woven methods by number, and which selections each one belongs to.
#![forbid(unsafe_code)]

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use jni::objects::{JObject, JThread};

use super::Methods;
use crate::{Error, MethodName, Result};

const CHUNK: usize = 512;
/// Woven code may outlive any listener, so a site is never freed. Equal names share one, which keeps an application
/// that loads the same classes again and again from running out.
const CHUNKS: usize = 512;
const CAPACITY: usize = CHUNK * CHUNKS;
const SLOTS: usize = u64::BITS as usize;

/// A lasting handler of entries, which a stub can call without the list of listeners.
pub(super) trait Shortcut: Send + Sync {
    fn entered(&self, site: &Site, thread: JThread<'_>, this: JObject<'_>);
}

pub(super) struct Site {
    pub(super) method: MethodName,
    pub(super) is_in_jdk: bool,
    /// A bit for each slot whose pattern matches.
    pub(super) selections: AtomicU64,
    /// Set if exactly one lasting handler wants the entries, and the method is not the JDK's.
    pub(super) shortcut: OnceLock<&'static dyn Shortcut>,
}

impl Site {
    fn find_shortcut(&self, shortcuts: &[(usize, &'static dyn Shortcut)]) {
        let selections = self.selections.load(Ordering::Acquire);
        let mut matching = shortcuts.iter().filter(|(slot, _)| selections >> slot & 1 != 0);
        if let (Some(&(_, only)), None, false) = (matching.next(), matching.next(), self.is_in_jdk) {
            self.shortcut.get_or_init(|| only);
        }
    }
}

/// Reading a site takes no lock.
pub(super) struct Sites {
    /// The first site's number. What a failed attach has woven stays, and its numbers must mean nothing to the next.
    first: usize,
    chunks: [OnceLock<Box<[OnceLock<Site>; CHUNK]>>; CHUNKS],
    index: Mutex<Index>,
}

struct Index {
    numbers: HashMap<MethodName, usize>,
    slots: [Option<Methods>; SLOTS],
    shortcuts: Vec<(usize, &'static dyn Shortcut)>,
}

impl Sites {
    pub(super) fn new() -> Self {
        static MADE: AtomicUsize = AtomicUsize::new(0);

        let first = MADE.fetch_add(CAPACITY, Ordering::Relaxed) & i32::MAX as usize;
        let index = Index { numbers: HashMap::new(), slots: [const { None }; SLOTS], shortcuts: Vec::new() };
        Self { first, chunks: [const { OnceLock::new() }; CHUNKS], index: Mutex::new(index) }
    }

    #[inline]
    pub(super) fn get(&self, number: usize) -> Option<&Site> {
        let place = number.wrapping_sub(self.first);
        self.chunks.get(place / CHUNK)?.get()?[place % CHUNK].get()
    }

    /// The number of a method's site, unless there is no room for another.
    pub(super) fn number(&self, method: MethodName) -> Option<usize> {
        let mut index = self.lock();
        if let Some(&number) = index.numbers.get(&method) {
            return Some(number);
        }
        let place = index.numbers.len();
        let number = self.first + place;
        let chunk = self.chunks.get(place / CHUNK)?.get_or_init(new_chunk);
        let matches = |slot: &usize| {
            index.slots[*slot].as_ref().is_some_and(|methods| methods.matches(method.class(), method.name()))
        };
        let selections = (0..SLOTS).filter(matches).map(|slot| 1 << slot).sum();
        let site = chunk[place % CHUNK].get_or_init(|| Site {
            is_in_jdk: super::carriers::is_jdk_class(method.class()),
            method: method.clone(),
            selections: AtomicU64::new(selections),
            shortcut: OnceLock::new(),
        });
        site.find_shortcut(&index.shortcuts);
        index.numbers.insert(method, number);
        Some(number)
    }

    /// Gives a pattern a slot, and marks the sites that it matches.
    pub(super) fn take_slot(&self, methods: &Methods) -> Result<usize> {
        let mut index = self.lock();
        let slot = index.slots.iter().position(Option::is_none);
        let slot = slot
            .ok_or_else(|| Error::msg(format_args!("at most {SLOTS} handlers can select methods at once")))?;
        index.slots[slot] = Some(methods.clone());
        for site in index.numbers.values().filter_map(|&number| self.get(number)) {
            if methods.matches(site.method.class(), site.method.name()) {
                site.selections.fetch_or(1 << slot, Ordering::Release);
            } else {
                site.selections.fetch_and(!(1 << slot), Ordering::Release);
            }
        }
        Ok(slot)
    }

    /// Takes all lasting handlers of entries at once, each with its slot.
    pub(super) fn set_shortcuts(&self, shortcuts: Vec<(usize, &'static dyn Shortcut)>) {
        let mut index = self.lock();
        let sites = index.numbers.values().filter_map(|&number| self.get(number));
        sites.for_each(|site| site.find_shortcut(&shortcuts));
        index.shortcuts = shortcuts;
    }

    pub(super) fn free_slot(&self, slot: usize) {
        self.lock().slots[slot] = None;
    }

    fn lock(&self) -> MutexGuard<'_, Index> {
        self.index.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Made on the heap: a class may be loaded where little stack is left.
fn new_chunk() -> Box<[OnceLock<Site>; CHUNK]> {
    let chunk: Box<[_]> = (0..CHUNK).map(|_| OnceLock::new()).collect();
    chunk.try_into().unwrap_or_else(|_| unreachable!("it has that length"))
}
