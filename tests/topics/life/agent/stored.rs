//! Loads that fail with values in the environment's storage, whose destructors panic.

use std::sync::Mutex;
use std::sync::mpsc::{self, Sender};

use jvmti_agent::prelude::*;

const THREAD: &str = "lingering";

/// Dropping it ends the thread.
static LEASH: Mutex<Option<Sender<()>>> = Mutex::new(None);

struct Bomb<const NUMBER: u8>;

impl<const NUMBER: u8> Drop for Bomb<NUMBER> {
    fn drop(&mut self) {
        panic!("bomb {NUMBER}");
    }
}

/// With `linger`, a thread has the environment until [`release`].
pub(crate) fn fail(vm: &Load<'_>) -> Result<()> {
    vm.jvmti().set_local_storage(Bomb::<1>)?;
    vm.jvmti().set_local_storage(Bomb::<2>)?;
    if vm.options().flag("linger") {
        let (leash, held) = mpsc::channel();
        *LEASH.lock().unwrap() = Some(leash);
        vm.jvmti().spawn_thread(THREAD, move |_| {
            held.iter().for_each(drop);
            Ok(())
        })?;
    }
    Err(Error::msg("no luck with the storage"))
}

/// Lets the thread of an earlier load end, and waits for that.
pub(crate) fn release(jvmti: &Jvmti) -> Result<()> {
    jvmti.with_jni(|env| {
        let threads = jvmti.all_threads(env)?;
        let is_it = |thread: &&JThread<'_>| jvmti.thread_name(thread).is_ok_and(|name| name == THREAD);
        let thread = threads.iter().find(is_it).ok_or_else(|| Error::msg("no thread lingers"))?;
        eprintln!("[life] releasing");
        LEASH.lock().unwrap().take();
        env.call_method(thread, jni_str!("join"), jni_sig!(() -> void), &[])?;
        Ok(())
    })
}
