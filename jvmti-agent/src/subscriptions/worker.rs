//! A thread for what an event's thread may not do: switch events during a collection, and drop a listener that
//! another thread was still running. It exists only while there is such work.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, MutexGuard};
use std::time::Duration;
use std::{mem, thread};

use jvmti_core::__private::IgnorePoison;

use crate::report::{Sink, report, sink, with_sink};

/// How long the thread stays for more work.
const LINGER: Duration = Duration::from_secs(1);
/// How often it looks whether a listener's last call has returned.
const POLL: Duration = Duration::from_millis(10);

type Job = Box<dyn FnOnce() + Send>;
/// The address of a list of removed listeners, and what drops those that it can and says whether any are left.
type Untidy = (usize, Box<dyn Fn() -> bool + Send>);

/// Each job reports to where the thread that left it would.
struct Work {
    jobs: VecDeque<(Job, Option<Sink>)>,
    untidy: Vec<Untidy>,
    has_thread: bool,
}

/// Restricted events take this lock, so it is never held over a call into the JVM.
static WORK: Mutex<Work> = Mutex::new(Work { jobs: VecDeque::new(), untidy: Vec::new(), has_thread: false });
static WAKE: Condvar = Condvar::new();

/// Runs `job` soon, after those that came before it.
pub(crate) fn defer(job: impl FnOnce() + Send + 'static) {
    let mut work = lock();
    work.jobs.push_back((Box::new(job), sink()));
    wake(work);
}

/// Drops the removed listeners of the list at `address`, each when its last call has returned.
pub(crate) fn tidy(address: usize, drop_some: impl Fn() -> bool + Send + 'static) {
    let mut work = lock();
    if !work.untidy.iter().any(|other| other.0 == address) {
        let sink = sink();
        work.untidy.push((address, Box::new(move || with_sink(sink, &drop_some))));
        wake(work);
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

fn lock() -> MutexGuard<'static, Work> {
    WORK.lock().ignore_poison()
}

fn wake(mut work: MutexGuard<'_, Work>) {
    if work.has_thread {
        return WAKE.notify_one();
    }
    match thread::Builder::new().name("jvmti-worker".to_owned()).spawn(run) {
        Ok(_) => work.has_thread = true,
        Err(error) => {
            report(format_args!("a change of subscriptions waits for the next one: no thread: {error}"))
        }
    }
}

fn run() {
    let mut busy = Vec::<Untidy>::new();
    loop {
        let is_idle = |work: &mut Work| work.jobs.is_empty() && work.untidy.is_empty();
        let patience = if busy.is_empty() { LINGER } else { POLL };
        let (mut work, _) = WAKE.wait_timeout_while(lock(), patience, is_idle).ignore_poison();
        if is_idle(&mut work) && busy.is_empty() {
            work.has_thread = false;
            return;
        }
        let (jobs, untidy) = (mem::take(&mut work.jobs), mem::take(&mut work.untidy));
        drop(work);
        jobs.into_iter().for_each(|(job, sink)| with_sink(sink, job));
        busy.retain(|old| untidy.iter().all(|new| new.0 != old.0));
        busy.extend(untidy);
        busy.retain(|(_, drop_some)| drop_some());
    }
}
