//! Changes that cannot be made where they are asked for. Those from the JVM's start-up wait for the live phase.

use std::sync::{Mutex, MutexGuard};

use jvmti_core::__private::IgnorePoison;

use super::worker;
use crate::Jvmti;
use crate::env::state::{EnvState, env_state};

/// Each closure hands its job to the thread for work. So an agent without subscriptions does not link that.
type Waiting = Vec<(Jvmti, Box<dyn FnOnce() + Send>)>;

/// Restricted events take this lock, so it is never held over a call into the JVM.
static WAITING: Mutex<Waiting> = Mutex::new(Vec::new());

fn lock() -> MutexGuard<'static, Waiting> {
    WAITING.lock().ignore_poison()
}

/// Has another thread run `job` once the JVM is live, after those that came before it.
pub(crate) fn run(jvmti: &Jvmti, job: impl FnOnce() + Send + 'static) {
    let mut waiting = lock();
    if env_state(jvmti) == EnvState::Starting
        || waiting.iter().any(|(other, _)| other.as_raw() == jvmti.as_raw())
    {
        waiting.push((jvmti.clone(), Box::new(|| worker::defer(job))));
    } else {
        worker::defer(job);
    }
}

/// Starts the jobs that waited for the JVM to be live.
pub(crate) fn release(jvmti: &Jvmti) {
    lock()
        .extract_if(.., |(other, _)| other.as_raw() == jvmti.as_raw())
        .for_each(|(_, hand_over)| hand_over());
}
