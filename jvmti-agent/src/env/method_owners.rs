//! The classes of the method ids that were looked up, on a VM that must not be shown a stale one.

use std::collections::HashMap;
use std::mem;
use std::sync::{Arc, Mutex, MutexGuard};

use jni::objects::JClass;
use jvmti_core::__private::IgnorePoison;

use super::references::WeakRef;
use crate::MethodId;

/// The ids that were found. An entry is right for as long as its class lives.
#[derive(Default)]
pub(crate) struct MethodOwners(Mutex<Known>);

#[derive(Default)]
pub(crate) struct Known {
    pub(crate) owners: HashMap<MethodId, Arc<WeakRef<JClass<'static>>>>,
    pub(crate) classes: usize,
}

impl MethodOwners {
    pub(crate) fn lock(&self) -> MutexGuard<'_, Known> {
        self.0.lock().ignore_poison()
    }

    /// The references are dropped after the lock.
    pub(crate) fn forget(&self) {
        let known = mem::take(&mut *self.lock());
        drop(known);
    }
}
