//! A weak reference to one class of each loader, through which all of that loader's classes can be held.
//!
//! These are kept for the process, and work in an event without JNI, where JVMTI makes references too.

use std::collections::BTreeMap;
use std::mem;
use std::sync::{Arc, Mutex};

use jni::objects::JClass;
use jvmti_core::__private::IgnorePoison;

use super::loader_data::Loader;
use crate::env::Jvmti;
use crate::env::memory::Temporary;
use crate::env::pending::without_pending;
use crate::{Error, ErrorCode, MethodId, Result, sys};

/// A full table starts again. That of loaders needs no limit, since their addresses are used again.
const MAX_METHODS: usize = 1 << 16;

/// By the address of a method id, and by that of a loader. No lock is held over a call to the JVM.
static OF_METHODS: Table = Table(Mutex::new(BTreeMap::new()));
static OF_LOADERS: Table = Table(Mutex::new(BTreeMap::new()));
/// The references that are to be deleted.
static DROPPED: Mutex<Vec<usize>> = Mutex::new(Vec::new());

struct Witness(usize);

impl Drop for Witness {
    fn drop(&mut self) {
        DROPPED.lock().ignore_poison().push(self.0);
    }
}

struct Table(Mutex<BTreeMap<usize, Arc<Witness>>>);

impl Table {
    fn get(&self, key: usize) -> Option<Arc<Witness>> {
        self.0.lock().ignore_poison().get(&key).cloned()
    }

    fn insert(&self, key: usize, witness: Arc<Witness>, limit: usize) {
        let mut all = self.0.lock().ignore_poison();
        if all.len() >= limit {
            all.clear();
        }
        all.insert(key, witness);
    }
}

impl Jvmti {
    /// `None` for a method that is not known, and within that for one whose class is dead.
    pub(super) fn hold_known_method(&self, method: MethodId) -> Result<Option<Option<Temporary<'_>>>> {
        OF_METHODS.get(method.as_raw().addr()).map(|witness| self.hold_witness(&witness)).transpose()
    }

    /// `None` for a loader that is not known, or whose address was a dead one's. `method` is one of the loader's.
    pub(super) fn hold_known_loader(
        &self,
        loader: Loader,
        method: Option<MethodId>,
    ) -> Result<Option<Temporary<'_>>> {
        let Some(witness) = OF_LOADERS.get(loader) else { return Ok(None) };
        let held = self.hold_witness(&witness)?;
        if let (Some(method), Some(_)) = (method, &held) {
            OF_METHODS.insert(method.as_raw().addr(), witness, MAX_METHODS);
        }
        Ok(held)
    }

    /// `class` is one of the loader's.
    pub(super) fn remember_loader(&self, loader: Loader, class: &JClass<'_>) -> Result<()> {
        let jni = self.jni_for_references()?;
        let dropped = mem::take(&mut *DROPPED.lock().ignore_poison());
        // SAFETY: it is this thread's `JNIEnv`, the class is valid, and nothing uses the dropped references.
        let weak = unsafe {
            without_pending(jni, || {
                for weak in dropped {
                    raw_jni!(jni, DeleteWeakGlobalRef, std::ptr::with_exposed_provenance_mut(weak));
                }
                raw_jni!(jni, NewWeakGlobalRef, class.as_raw())
            })
        };
        if weak.is_null() {
            return Err(Error::with_code(ErrorCode::OUT_OF_MEMORY, "the JVM has no memory for a reference"));
        }
        OF_LOADERS.insert(loader, Arc::new(Witness(weak.expose_provenance())), usize::MAX);
        Ok(())
    }

    fn hold_witness(&self, witness: &Witness) -> Result<Option<Temporary<'_>>> {
        let (jni, weak) = (self.jni_for_references()?, std::ptr::with_exposed_provenance_mut(witness.0));
        // SAFETY: it is this thread's `JNIEnv`, the weak reference is valid, and the result is null or a new local one.
        unsafe {
            let raw = without_pending(jni, || raw_jni!(jni, NewLocalRef, weak));
            Ok((!raw.is_null()).then(|| Temporary::new(self, raw)))
        }
    }

    fn jni_for_references(&self) -> Result<*mut sys::JNIEnv> {
        self.admit(&sys::functions::GetMethodDeclaringClass).and_then(|_| self.attached_jni())
    }
}
