//! Keeps HotSpot from waiting for a suspension to complete, before JDK 17.
//!
//! A thread that is suspended inside the JVM stops only on its way out. A call on it waits for that with the thread's
//! lock, and keeps the lock if a pause begins. The thread needs the lock to stop, in a state that holds up the pause.
//! With `-XX:SuspendRetryCount=0` such a call uses a pause of its own instead, or says `THREAD_NOT_SUSPENDED`.
//!
//! The flag is 0 from the agent's first suspension until it gives back `can_suspend`, which no other agent has then.

use std::sync::Mutex;
use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};

use jvmti_core::__private::IgnorePoison;

use super::{Jvmti, VmKind};

/// Never held over a call to the JVM.
static RETRIES: Mutex<Retries> = Mutex::new(Retries { replaced: None, users: 0 });

struct Retries {
    /// The flag, and the value that it had.
    replaced: Option<(&'static AtomicIsize, isize)>,
    users: usize,
}

fn edit(change: impl FnOnce(&mut Retries)) {
    let mut retries = RETRIES.lock().ignore_poison();
    change(&mut retries);
    if let Some((flag, original)) = retries.replaced {
        flag.store(if retries.users > 0 { original } else { 0 }, Relaxed);
    }
}

impl Jvmti {
    /// Call it before suspending a thread.
    pub(crate) fn stop_suspend_retries(&self) {
        if self.version().jdk() >= 17 || self.vm_kind() != VmKind::HotSpot {
            return;
        }
        let is_replaced = RETRIES.lock().ignore_poison().replaced.is_some();
        if is_replaced || !self.capabilities().is_ok_and(|held| held.contains(crate::Capabilities::SUSPEND)) {
            return;
        }
        let Some(address) = self.flag_address(c"SuspendRetryCount") else { return };
        // SAFETY: the flag is a static `intx`, which HotSpot only reads once the options are parsed.
        let flag = unsafe { AtomicIsize::from_ptr(address.cast()) };
        edit(|retries| _ = retries.replaced.get_or_insert((flag, flag.load(Relaxed))));
    }
}

/// Call it before giving back `can_suspend`.
pub(crate) fn restore() {
    edit(|retries| _ = retries.replaced.take().map(|(flag, original)| flag.store(original, Relaxed)));
}

/// While this lives, HotSpot waits. It must for a pop or a forced return, which checks twice and aborts the second
/// time. A thread that has suspended itself stops in native code, where it does not hold up a pause.
pub(crate) struct WithRetries(());

impl WithRetries {
    pub(crate) fn begin() -> Self {
        edit(|retries| retries.users += 1);
        Self(())
    }
}

impl Drop for WithRetries {
    fn drop(&mut self) {
        edit(|retries| retries.users -= 1);
    }
}
