//! Keeps a class from being redefined while another thread changes a breakpoint in it, or changes it in a rival way.
//!
//! A method's id passes to its new code. A location that was checked against the old code may be inside an
//! instruction by the time the breakpoint is written.

use std::collections::HashSet;
use std::sync::{Condvar, Mutex, MutexGuard};
use std::time::Duration;

use jni::objects::JClass;
use jvmti_core::__private::IgnorePoison;

use crate::env::Jvmti;
use crate::{Error, Result};

/// The wait has an end because the other thread may be suspended, or need a lock that this one holds.
const PATIENCE: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Breakpoint,
    Retransformation,
    /// From JDK 20 on, a redefinition frees the saved bytes, which a retransformation takes before it claims the class.
    /// And HotSpot links a class under that claim, so it may wait for a thread that must not wait for the claim.
    RedefinitionOrLinking,
}

struct Entry {
    thread: usize,
    purpose: Purpose,
    /// Identity hashes.
    classes: HashSet<i32>,
}

/// Never held over a call to the JVM.
static ENTRIES: Mutex<Vec<Entry>> = Mutex::new(Vec::new());
static RELEASED: Condvar = Condvar::new();

fn entries() -> MutexGuard<'static, Vec<Entry>> {
    ENTRIES.lock().ignore_poison()
}

/// `std::thread::current` would leave a destructor on a thread of the JVM's.
fn current_thread() -> usize {
    thread_local!(static PLACE: u8 = const { 0 });
    PLACE.with(|place| std::ptr::from_ref(place).addr())
}

/// The current thread's latest entry, which goes when this is dropped.
pub(crate) struct RedefinitionLock(());

impl Jvmti {
    /// A thread is not in its own way: its redefinition takes effect after the handlers that it calls.
    pub(crate) fn lock_redefinition(
        &self,
        purpose: Purpose,
        classes: &[&JClass<'_>],
    ) -> Result<RedefinitionLock> {
        let classes = classes.iter().map(|class| self.object_hash_code(class).unwrap_or(0)).collect();
        let own = Entry { thread: current_thread(), purpose, classes };
        let is_rival = |other: &Entry| {
            other.thread != own.thread
                && (other.purpose != purpose || purpose == Purpose::RedefinitionOrLinking)
                && !other.classes.is_disjoint(&own.classes)
        };
        let (mut entries, wait) = RELEASED
            .wait_timeout_while(entries(), PATIENCE, |entries| entries.iter().any(is_rival))
            .ignore_poison();
        if wait.timed_out() {
            return Err(Error::msg(match purpose {
                Purpose::Breakpoint => "another thread is redefining the method's class",
                _ if entries.iter().any(|other| is_rival(other) && other.purpose == Purpose::Breakpoint) => {
                    "another thread is changing a breakpoint in one of the classes"
                }
                _ => "another thread is redefining or retransforming one of the classes",
            }));
        }
        entries.push(own);
        Ok(RedefinitionLock(()))
    }
}

impl Drop for RedefinitionLock {
    fn drop(&mut self) {
        let (mut entries, thread) = (entries(), current_thread());
        if let Some(index) = entries.iter().rposition(|entry| entry.thread == thread) {
            entries.remove(index);
        }
        RELEASED.notify_all();
    }
}
