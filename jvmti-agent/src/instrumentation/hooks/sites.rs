//! The woven methods by number, each with its handlers.
#![forbid(unsafe_code)]

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use arc_swap::ArcSwap;

use super::selection::Selection;
use crate::MethodName;

const CHUNK: usize = 512;
/// Woven code may outlive any listener, so a site is never freed. Equal names share one, which keeps an application
/// that loads the same classes again and again from running out.
const CHUNKS: usize = 512;
const CAPACITY: usize = CHUNK * CHUNKS;

pub(crate) struct Site {
    pub(crate) method: MethodName,
    pub(crate) is_in_jdk: bool,
    /// Those whose pattern matches, in the order of delivery.
    pub(crate) selections: ArcSwap<Vec<Arc<Selection>>>,
}

/// Reading a site takes no lock.
pub(crate) struct Sites {
    /// The first site's number. What a failed attach has woven stays, and its numbers must mean nothing to the next.
    first: usize,
    chunks: [OnceLock<Box<[OnceLock<Site>; CHUNK]>>; CHUNKS],
    index: Mutex<Index>,
}

#[derive(Default)]
struct Index {
    numbers: HashMap<MethodName, usize>,
    selections: Vec<Arc<Selection>>,
}

impl Sites {
    pub(crate) fn new() -> Self {
        static MADE: AtomicUsize = AtomicUsize::new(0);

        let first = MADE.fetch_add(CAPACITY, Ordering::Relaxed) & i32::MAX as usize;
        Self { first, chunks: [const { OnceLock::new() }; CHUNKS], index: Mutex::default() }
    }

    #[inline]
    pub(crate) fn get(&self, number: usize) -> Option<&Site> {
        let place = number.wrapping_sub(self.first);
        self.chunks.get(place / CHUNK)?.get()?[place % CHUNK].get()
    }

    /// The number of a method's site, unless there is no room for another.
    pub(crate) fn number(&self, method: MethodName) -> Option<usize> {
        let mut index = self.lock();
        if let Some(&number) = index.numbers.get(&method) {
            return Some(number);
        }
        let place = index.numbers.len();
        let number = self.first + place;
        let chunk = self.chunks.get(place / CHUNK)?.get_or_init(new_chunk);
        let selections = index.selections.iter().filter(|selection| selection.matches(&method)).cloned();
        chunk[place % CHUNK].get_or_init(|| Site {
            is_in_jdk: super::carriers::is_jdk_class(method.class()),
            method: method.clone(),
            selections: ArcSwap::from_pointee(selections.collect()),
        });
        index.numbers.insert(method, number);
        Some(number)
    }

    /// Gives a selection to the sites that it matches, now and later.
    pub(crate) fn add(&self, selection: &Arc<Selection>) {
        self.edit(selection, &|list| selection.join(list));
    }

    pub(crate) fn remove(&self, selection: &Arc<Selection>) {
        self.edit(selection, &|list| list.retain(|other| !Arc::ptr_eq(other, selection)));
    }

    fn edit(&self, selection: &Selection, edit: &dyn Fn(&mut Vec<Arc<Selection>>)) {
        let mut index = self.lock();
        edit(&mut index.selections);
        let matching = index.numbers.iter().filter(|(method, _)| selection.matches(method));
        for site in matching.filter_map(|(_, &number)| self.get(number)) {
            let mut list = Vec::clone(&site.selections.load());
            edit(&mut list);
            site.selections.store(Arc::new(list));
        }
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
