//! A thread for what an event's thread may not do: switch events during a collection, and drop a listener that
//! another thread was still running. It exists only while there is such work.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{mem, thread};

use jvmti_core::__private::subscribers::drop_receivers;

use crate::Jvmti;
use crate::report::report;

/// How long the thread stays for more work.
const LINGER: Duration = Duration::from_secs(1);
/// How often it looks whether a listener's last call has returned.
const POLL: Duration = Duration::from_millis(10);

type Job = Box<dyn FnOnce() + Send>;

struct Chores {
    jobs: VecDeque<Job>,
    /// Environments with removed listeners that are not dropped yet.
    untidy: Vec<Jvmti>,
    has_thread: bool,
}

/// Restricted events take this lock, so it is never held over a call into the JVM.
static CHORES: Mutex<Chores> =
    Mutex::new(Chores { jobs: VecDeque::new(), untidy: Vec::new(), has_thread: false });
static WAKE: Condvar = Condvar::new();

/// Runs `job` soon, after those that came before it.
pub(super) fn defer(job: impl FnOnce() + Send + 'static) {
    let mut chores = lock();
    chores.jobs.push_back(Box::new(job));
    wake(chores);
}

/// Drops the environment's removed listeners, each when its last call has returned.
pub(super) fn tidy(jvmti: &Jvmti) {
    let mut chores = lock();
    if !chores.untidy.iter().any(|other| other.as_raw() == jvmti.as_raw()) {
        chores.untidy.push(jvmti.clone());
        wake(chores);
    }
}

fn lock() -> MutexGuard<'static, Chores> {
    CHORES.lock().unwrap_or_else(PoisonError::into_inner)
}

fn wake(mut chores: MutexGuard<'_, Chores>) {
    if chores.has_thread {
        return WAKE.notify_one();
    }
    match thread::Builder::new().name("jvmti-chores".to_owned()).spawn(work) {
        Ok(_) => chores.has_thread = true,
        Err(error) => {
            report(format_args!("a change of subscriptions waits for the next one: no thread: {error}"))
        }
    }
}

fn work() {
    let mut busy = Vec::<Jvmti>::new();
    loop {
        let is_idle = |chores: &mut Chores| chores.jobs.is_empty() && chores.untidy.is_empty();
        let patience = if busy.is_empty() { LINGER } else { POLL };
        let (mut chores, _) =
            WAKE.wait_timeout_while(lock(), patience, is_idle).unwrap_or_else(PoisonError::into_inner);
        if is_idle(&mut chores) && busy.is_empty() {
            chores.has_thread = false;
            return;
        }
        let (jobs, untidy) = (mem::take(&mut chores.jobs), mem::take(&mut chores.untidy));
        drop(chores);
        jobs.into_iter().for_each(|job| job());
        busy.retain(|old| untidy.iter().all(|new| new.as_raw() != old.as_raw()));
        busy.extend(untidy);
        busy.retain(|jvmti| drop_receivers(jvmti, None));
    }
}
