//! A thread that suspends itself.
//!
//! JDK 17 and 18 keep it inside the call, where it pins the list of all threads. No thread on that list can then end or
//! detach, and so the JVM cannot exit. There a helper thread makes the call, and the thread stops on its way into the
//! next one, where it pins nothing.

use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock};
use std::thread;
use std::time::Duration;

use jni::objects::JThread;
use jvmti_core::__private::IgnorePoison;

use crate::env::Jvmti;
use crate::env::attach_guard::Attachment;
use crate::env::state::EnvState;
use crate::{ErrorCode, GlobalRef, Result, VmKind};

/// An idle helper that takes longer may have been suspended.
const PROMPT: Duration = Duration::from_millis(20);
/// A new helper runs Java, which may need a lock that the waiting thread holds.
const PATIENCE: Duration = Duration::from_secs(5);
/// How long a helper waits for more work.
const LINGER: Duration = Duration::from_secs(5);

struct Request {
    jvmti: Jvmti,
    thread: GlobalRef<JThread<'static>>,
    outcome: OnceLock<Result<()>>,
}

struct Helpers {
    waiting: VecDeque<Arc<Request>>,
    idle: usize,
}

/// Never held over a call to the JVM.
static HELPERS: Mutex<Helpers> = Mutex::new(Helpers { waiting: VecDeque::new(), idle: 0 });
static CHANGED: Condvar = Condvar::new();

thread_local! {
    static IS_HELPER: Cell<bool> = const { Cell::new(false) };
}

fn helpers() -> MutexGuard<'static, Helpers> {
    HELPERS.lock().ignore_poison()
}

impl Jvmti {
    /// Returns when another thread has resumed the current one, which `own` is.
    pub(super) fn suspend_self(&self, own: &JThread<'_>) -> Result<()> {
        let needs_help = self.vm_kind() == VmKind::HotSpot
            && (17..=18).contains(&self.version().jdk())
            && self.env_state() == EnvState::Live
            && !IS_HELPER.get();
        // Whatever else made a helper fail, the thread's own call gives the error for it.
        if !(needs_help && self.is_suspended_by_helper(own)) {
            // SAFETY: the reference is valid.
            unsafe { call!(self, SuspendThread, own.as_raw()) }?;
        }
        // Unless it has stopped in that call, the thread does when it next enters the JVM.
        self.thread_state(&JThread::null()).map(drop)
    }

    fn is_suspended_by_helper(&self, own: &JThread<'_>) -> bool {
        loop {
            match self.ask_helper(own) {
                // Another thread came first. This one stops in that call, and then asks again.
                Some(Err(error)) if error.code() == Some(ErrorCode::THREAD_SUSPENDED) => {
                    _ = self.thread_state(&JThread::null());
                    self.note_suspended(own, true);
                }
                outcome => return matches!(outcome, Some(Ok(()))),
            }
        }
    }

    /// `None` if no helper took the request.
    fn ask_helper(&self, own: &JThread<'_>) -> Option<Result<()>> {
        let thread = self.global_ref(own).ok()?;
        let request = Arc::new(Request { jvmti: self.clone(), thread, outcome: OnceLock::new() });
        let place = |all: &Helpers| all.waiting.iter().position(|other| Arc::ptr_eq(other, &request));
        let wait = |all, limit| {
            CHANGED.wait_timeout_while(all, limit, |all: &mut Helpers| place(all).is_some()).ignore_poison().0
        };
        let mut all = helpers();
        all.waiting.push_back(Arc::clone(&request));
        CHANGED.notify_all();
        if all.idle > 0 {
            all = wait(all, PROMPT);
        }
        if place(&all).is_some() {
            let jvmti = self.clone();
            if thread::Builder::new().name("jvmti-suspend".into()).spawn(move || help(&jvmti)).is_ok() {
                all = wait(all, PATIENCE);
            }
        }
        if let Some(index) = place(&all) {
            all.waiting.remove(index);
            return None;
        }
        drop(CHANGED.wait_while(all, |_| request.outcome.get().is_none()));
        request.outcome.get().cloned()
    }
}

fn help(jvmti: &Jvmti) {
    IS_HELPER.set(true);
    let Ok(_attached) = Attachment::begin(jvmti) else { return };
    loop {
        // If it has been suspended it stops here, and leaves the request to another.
        _ = jvmti.thread_state(&JThread::null());
        let mut all = helpers();
        let Some(request) = all.waiting.pop_front() else {
            all.idle += 1;
            let (mut all, wait) =
                CHANGED.wait_timeout_while(all, LINGER, |all| all.waiting.is_empty()).ignore_poison();
            all.idle -= 1;
            if wait.timed_out() {
                return;
            }
            continue;
        };
        drop(all);
        // SAFETY: the reference is valid.
        let outcome = unsafe { call!(&request.jvmti, SuspendThread, request.thread.as_raw()) };
        let _all = helpers();
        _ = request.outcome.set(outcome);
        CHANGED.notify_all();
    }
}
