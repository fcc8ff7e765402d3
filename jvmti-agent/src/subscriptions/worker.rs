//! A thread for what an event's thread may not do: switch events during a collection, and drop a listener that
//! another thread was still running. It exists only while there is such work.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{mem, thread};

use crate::report::{Sink, report, sink, with_sink};

/// How long the thread stays for more work.
const LINGER: Duration = Duration::from_secs(1);
/// How often it looks whether a listener's last call has returned.
const POLL: Duration = Duration::from_millis(10);

type Job = Box<dyn FnOnce() + Send>;
/// The address of a list of removed listeners, and what drops those that it can and says whether any are left.
type Untidy = (usize, Box<dyn Fn() -> bool + Send>);

/// Each chore reports to where the thread that left it would.
struct Chores {
    jobs: VecDeque<(Job, Option<Sink>)>,
    untidy: Vec<Untidy>,
    has_thread: bool,
}

/// Restricted events take this lock, so it is never held over a call into the JVM.
static CHORES: Mutex<Chores> =
    Mutex::new(Chores { jobs: VecDeque::new(), untidy: Vec::new(), has_thread: false });
static WAKE: Condvar = Condvar::new();

/// Runs `job` soon, after those that came before it.
pub(super) fn defer(job: impl FnOnce() + Send + 'static) {
    let mut chores = lock();
    chores.jobs.push_back((Box::new(job), sink()));
    wake(chores);
}

/// Drops the removed listeners of the list at `address`, each when its last call has returned.
pub(crate) fn tidy(address: usize, drop_some: impl Fn() -> bool + Send + 'static) {
    let mut chores = lock();
    if !chores.untidy.iter().any(|other| other.0 == address) {
        let sink = sink();
        chores.untidy.push((address, Box::new(move || with_sink(sink, &drop_some))));
        wake(chores);
    }
}

/// Waits for the jobs that report to `own`, and for the environments' removed listeners to be dropped.
#[cfg(feature = "testing")]
pub(crate) fn finish(own: Sink, environments: &[crate::Jvmti]) {
    while lock().has_thread {
        let (done, has_more) = std::sync::mpsc::channel();
        let environments = environments.to_vec();
        with_sink(Some(own), || {
            defer(move || {
                for jvmti in &environments {
                    crate::notification::subscribers::drop_receivers(jvmti, None);
                }
                let is_own =
                    |(_, sink): &(Job, Option<Sink>)| sink.is_some_and(|sink| std::ptr::eq(sink, own));
                // The receiver waits below.
                let _ = done.send(lock().jobs.iter().any(is_own));
            });
        });
        if has_more.recv() != Ok(true) {
            return;
        }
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
    let mut busy = Vec::<Untidy>::new();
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
        jobs.into_iter().for_each(|(job, sink)| with_sink(sink, job));
        busy.retain(|old| untidy.iter().all(|new| new.0 != old.0));
        busy.extend(untidy);
        busy.retain(|(_, drop_some)| drop_some());
    }
}
