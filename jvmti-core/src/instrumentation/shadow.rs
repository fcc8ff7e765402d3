//! What is known of one thread's running methods.

use crate::MethodId;

/// A value for each activation whose entry was seen. A back end keeps one for each thread.
///
/// A frame's height is the number of frames up to and including it. By that, the stack tolerates frames that were
/// running before instrumentation began, and those whose end was missed while it was off. `M` tells
/// methods apart; where a running frame's id can change, use its name.
#[derive(Clone, Debug)]
pub struct ShadowStack<T, M = MethodId>(Vec<(usize, M, T)>);

impl<T, M> Default for ShadowStack<T, M> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T, M: PartialEq> ShadowStack<T, M> {
    /// Records an entry.
    pub fn push(&mut self, height: usize, method: M, value: T) {
        self.forget_from(height);
        self.0.push((height, method, value));
    }

    /// Ends an activation, and gives its value if its entry was seen.
    pub fn pop(&mut self, height: usize, method: M) -> Option<T> {
        self.forget_from(height.saturating_add(1));
        self.0.pop_if(|top| top.0 == height).filter(|top| top.1 == method).map(|top| top.2)
    }

    /// How many activations are known.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether none is known.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn forget_from(&mut self, height: usize) {
        self.0.truncate(self.0.partition_point(|frame| frame.0 < height));
    }
}
