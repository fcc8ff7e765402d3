//! Choices that follow from a seed.

use std::cell::Cell;
use std::hash::{DefaultHasher, Hash, Hasher};

pub(crate) struct Dice(Cell<u64>);

impl Dice {
    pub(crate) fn new(seed: impl Hash) -> Self {
        Self(Cell::new(hash(seed)))
    }

    pub(crate) fn below(&self, limit: usize) -> usize {
        self.0.set(hash(self.0.get()));
        (self.0.get() % limit as u64) as usize
    }

    pub(crate) fn among<T: Copy, const N: usize>(&self, choices: [T; N]) -> T {
        choices[self.below(N)]
    }

    pub(crate) fn pick<'a, T>(&self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.below(items.len().max(1)))
    }

    pub(crate) fn shuffle<T>(&self, items: &mut [T]) {
        for last in 1..items.len() {
            items.swap(last, self.below(last + 1));
        }
    }
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
