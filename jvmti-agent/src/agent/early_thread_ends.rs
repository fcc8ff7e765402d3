//! On JDK 8, keeps threads from ending during the calls that `Agent::load` makes on them in an attach, before the agent
//! has its callbacks.

use std::sync::{Arc, Mutex, Weak};

use jvmti_core::__private::IgnorePoison;

use crate::env::Environment;
use crate::env::aligned_stack::AlignedStack;
use crate::notification::thread_records::guard_thread_ends;
use crate::notification::update_callbacks;
use crate::{Jvmti, Result, events, sys};

/// The JVM attaches one agent at a time. It is weak, so that a failed load leaves nothing.
static LOADING: Mutex<Weak<Environment>> = Mutex::new(Weak::new());

pub(super) fn guard(jvmti: &Jvmti) -> Result<()> {
    if !jvmti.frees_threads_in_use() {
        return Ok(());
    }
    *LOADING.lock().ignore_poison() = Arc::downgrade(&jvmti.0);
    // SAFETY: the callback needs nothing but a static.
    unsafe {
        update_callbacks(jvmti, &|callbacks| {
            callbacks.set::<events::ThreadEnd>(thread_end);
            true
        })
    }?;
    guard_thread_ends(jvmti)
}

extern "system" fn thread_end(env: *mut sys::jvmtiEnv, _: *mut sys::JNIEnv, thread: sys::jthread) {
    let _aligned = AlignedStack::HERE;
    let loading = LOADING.lock().ignore_poison().upgrade().map(|loading| Jvmti(loading, Default::default()));
    if let Some(jvmti) = loading.filter(|jvmti| jvmti.as_raw() == env) {
        // It fails only once the load or the JVM has ended.
        let _ = jvmti.let_end(thread);
    }
}
