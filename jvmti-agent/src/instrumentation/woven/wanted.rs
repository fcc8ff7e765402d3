//! What the load hook is to weave.

use std::sync::Arc;
use std::sync::atomic::AtomicU32;

use crate::instrumentation::hooks::selection::Selection;

/// The selections that the load hook weaves.
#[derive(Default)]
pub(crate) struct Wanted {
    pub(super) selections: Vec<Arc<Selection>>,
    /// How often their wrong guesses have been gathered, to get their own code back.
    pub(super) restorations: AtomicU32,
}
