//! A list that only grows, so reading it takes no lock and no snapshot.
#![forbid(unsafe_code)]

use std::sync::OnceLock;

/// A list that only grows.
#[derive(Debug)]
pub(crate) struct GrowingList<T>(OnceLock<Box<(T, GrowingList<T>)>>);

impl<T> Default for GrowingList<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> GrowingList<T> {
    /// An empty list.
    pub(crate) const fn new() -> Self {
        Self(OnceLock::new())
    }

    /// Oldest first.
    #[inline(always)]
    pub(crate) fn iter(&self) -> impl Iterator<Item = &T> {
        let mut list = self;
        std::iter::from_fn(move || {
            let (item, rest) = &**list.0.get()?;
            list = rest;
            Some(item)
        })
    }

    /// Appends `item` and gives true, unless one that `is_rival` accepts is there or gets there first.
    pub(crate) fn push_unless(&self, item: T, is_rival: impl Fn(&T) -> bool) -> bool {
        let (mut link, mut list) = (Box::new((item, Self::default())), self);
        while let Err(refused) = list.0.set(link) {
            let (taken, rest) = &**list.0.wait();
            if is_rival(taken) {
                return false;
            }
            (link, list) = (refused, rest);
        }
        true
    }
}
