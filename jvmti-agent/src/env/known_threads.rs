//! Numbers for the Java threads that have masks of their own.
//!
//! A thread is found by its identity hash. Its JVMTI local storage would be no faster, and another thread could not
//! write there without a lock that every thread's start and end would then have to take.

use std::sync::Arc;

use arc_swap::ArcSwap;
use jni::objects::JThread;
use jvmti_core::__private::{ShardedMap, ThreadId};

use crate::env::memory::Temporary;
use crate::{GlobalRef, Jvmti, Result, sys};

type Known = (ThreadId, Arc<GlobalRef<JThread<'static>>>);

/// By hash. An id is the hash, under a number that tells apart the threads that share it.
/// Writers hold the installed's lock.
#[derive(Default)]
pub(crate) struct KnownThreads(ArcSwap<ShardedMap<Vec<Known>>>);

fn hash_of(id: ThreadId) -> u64 {
    id.0 & u64::from(u32::MAX)
}

impl KnownThreads {
    /// `thread` is null, which finds nothing, or a valid reference.
    pub(crate) fn find(&self, jvmti: &Jvmti, thread: sys::jthread) -> Option<ThreadId> {
        let known = self.0.load();
        if known.is_empty() || thread.is_null() {
            return None;
        }
        let candidates = known.get(identity_hash(jvmti, thread).ok()?)?;
        // SAFETY: JNI is usable, and both references are valid.
        let is_same =
            |jni, other: &JThread<'_>| unsafe { raw_jni!(jni, IsSameObject, thread, other.as_raw()) };
        jvmti
            .with_quiet_jni(|jni| candidates.iter().find(|(_, other)| is_same(jni, other)).map(|(id, _)| *id))
            .ok()?
    }

    /// As `find`, for an event's thread. An event that names none is the current thread's.
    pub(crate) fn of_event(&self, jvmti: &Jvmti, thread: sys::jthread) -> Option<ThreadId> {
        if !thread.is_null() {
            return self.find(jvmti, thread);
        }
        // SAFETY: the result is a new local reference to a thread, or null before there is one.
        let current = unsafe { Temporary::new(jvmti, get!(jvmti, GetCurrentThread).ok()?) };
        self.find(jvmti, current.as_raw())
    }

    pub(crate) fn register(&self, jvmti: &Jvmti, thread: &JThread<'_>) -> Result<ThreadId> {
        if thread.is_null() {
            // SAFETY: the result is a new local reference to a thread, or null before there is one.
            let current = unsafe { Temporary::new(jvmti, get!(jvmti, GetCurrentThread)?) };
            identity_hash(jvmti, current.as_raw())?;
            // SAFETY: it is a thread, and the hash has shown that it is not null.
            return self.register(jvmti, unsafe { current.view() });
        }
        if let Some(id) = self.find(jvmti, thread.as_raw()) {
            return Ok(id);
        }
        let (hash, reference) = (identity_hash(jvmti, thread.as_raw())?, Arc::new(jvmti.global_ref(thread)?));
        let mut id = ThreadId(hash);
        self.edit(hash, |known| {
            id.0 = known.iter().map(|(other, _)| other.0 + (1 << 32)).max().unwrap_or(hash);
            known.push((id, reference));
        });
        Ok(id)
    }

    pub(crate) fn get(&self, id: ThreadId) -> Option<Arc<GlobalRef<JThread<'static>>>> {
        self.0
            .load()
            .get(hash_of(id))?
            .iter()
            .find(|(other, _)| *other == id)
            .map(|(_, thread)| Arc::clone(thread))
    }

    pub(crate) fn remove(&self, id: ThreadId) {
        self.edit(hash_of(id), |known| known.retain(|(other, _)| *other != id));
    }

    pub(crate) fn clear(&self) {
        self.0.store(Arc::default());
    }

    fn edit(&self, hash: u64, edit: impl FnOnce(&mut Vec<Known>)) {
        let mut map = ShardedMap::clone(&self.0.load());
        let mut known = map.get(hash).cloned().unwrap_or_default();
        edit(&mut known);
        map.put(hash, (!known.is_empty()).then_some(known));
        self.0.store(Arc::new(map));
    }
}

fn identity_hash(jvmti: &Jvmti, thread: sys::jthread) -> Result<u64> {
    // SAFETY: the reference is valid, or null, which the JVM refuses.
    unsafe { get!(jvmti, GetObjectHashCode, thread) }.map(|hash: sys::jint| u64::from(hash as u32))
}
