//! Finds an environment from its raw pointer, for callbacks that know no agent.

use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};

use crate::{Jvmti, sys};

/// How a callback finds its environment. Being generic over this keeps unused callbacks from being compiled.
pub(crate) trait Find {
    fn find(env: *mut sys::jvmtiEnv) -> Option<&'static Jvmti>;
}

/// Every environment that has had a subscription, newest first. Outside of tests, a library has one.
pub(crate) struct Registry;

struct Entry {
    jvmti: Jvmti,
    older: Option<&'static Entry>,
}

/// Null, or leaked.
static NEWEST: AtomicPtr<Entry> = AtomicPtr::new(ptr::null_mut());

#[inline(always)]
fn entry(raw: *const Entry) -> Option<&'static Entry> {
    // SAFETY: `NEWEST` only ever holds null or an entry that is never changed or freed.
    unsafe { raw.as_ref() }
}

impl Registry {
    #[inline(always)]
    pub(crate) fn find_newest(env: *mut sys::jvmtiEnv) -> Option<&'static Jvmti> {
        entry(NEWEST.load(Ordering::Acquire)).map(|entry| &entry.jvmti).filter(|jvmti| jvmti.as_raw() == env)
    }
}

impl Find for Registry {
    #[inline(always)]
    fn find(env: *mut sys::jvmtiEnv) -> Option<&'static Jvmti> {
        let mut entry = entry(NEWEST.load(Ordering::Acquire))?;
        while entry.jvmti.as_raw() != env {
            entry = entry.older?;
        }
        Some(&entry.jvmti)
    }
}

/// An entry's clone keeps the JVM from freeing the environment, so its address is never another's.
pub(super) fn register(jvmti: &Jvmti) {
    if Registry::find(jvmti.as_raw()).is_some() {
        return;
    }
    let new = Box::into_raw(Box::new(Entry { jvmti: jvmti.clone(), older: None }));
    let _ = NEWEST.fetch_update(Ordering::AcqRel, Ordering::Acquire, |newest| {
        // SAFETY: the entry is ours alone until the update succeeds.
        unsafe { (*new).older = entry(newest) };
        Some(new)
    });
}
