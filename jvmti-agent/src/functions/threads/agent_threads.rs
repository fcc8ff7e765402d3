//! Threads of the agent's own, which the JVM starts.

use std::ffi::c_void;

use jni::objects::JThread;
use jvmti_core::__private::report::report_failure;

use crate::env::Jvmti;
use crate::env::aligned_stack::AlignedStack;
use crate::env::panic_hook::on_agent_thread;
use crate::env::references::GlobalRef;
use crate::env::state::EnvState;
use crate::{Error, ErrorCode, Result, sys};

struct Start<F> {
    jvmti: Jvmti,
    name: String,
    body: F,
}

impl Jvmti {
    /// Runs `body` on a new daemon thread of the JVM, which may use all of JVMTI. It needs the live phase.
    ///
    /// Java code can join or interrupt the thread. An error or a panic ends it, with one line on standard error.
    /// A panic that `body` catches is printed too.
    pub fn spawn_thread<F>(&self, name: &str, body: F) -> Result<GlobalRef<JThread<'static>>>
    where
        F: FnOnce(&Jvmti) -> Result<()> + Send + 'static,
    {
        let blame = |error: Error| error.context(format_args!("cannot start thread `{name}`"));
        if self.env_state() != EnvState::Live {
            return Err(blame(Error::with_code(
                ErrorCode::WRONG_PHASE,
                "the JVM is not live; start it in `VmInit`",
            )));
        }
        self.with_new_thread(name, |thread| {
            let start = Box::into_raw(Box::new(Start { jvmti: self.clone(), name: name.to_owned(), body }));
            // SAFETY: the thread is new. If it starts, `run` takes `start`; otherwise nothing else has it.
            unsafe {
                let priority = sys::JVMTI_THREAD_NORM_PRIORITY;
                call!(self, RunAgentThread, thread.as_raw(), Some(run::<F>), start.cast(), priority)
                    .inspect_err(|_| drop(Box::from_raw(start)))?;
            }
            Ok(thread)
        })
        .map_err(blame)
    }
}

/// # Safety
/// `start` is a boxed `Start<F>` that nothing else owns.
unsafe extern "system" fn run<F: FnOnce(&Jvmti) -> Result<()>>(
    _: *mut sys::jvmtiEnv,
    _: *mut sys::JNIEnv,
    start: *mut c_void,
) {
    let _aligned = AlignedStack::HERE;
    // SAFETY: the caller vouches for `start`.
    let Start { jvmti, name, body } = *unsafe { Box::from_raw(start.cast::<Start<F>>()) };
    if let Some(Err(error)) = on_agent_thread(&name, || body(&jvmti)) {
        report_error(&jvmti, &name, &error);
    }
}

fn report_error(jvmti: &Jvmti, name: &str, error: &Error) {
    // A daemon thread runs into the JVM's end, and one that a failed load started, into that.
    let is_expected = match jvmti.env_state() {
        EnvState::Dead => error.code() == Some(ErrorCode::WRONG_PHASE),
        EnvState::Disposed => error.code() == Some(ErrorCode::INVALID_ENVIRONMENT),
        EnvState::Starting | EnvState::Live => false,
    };
    if !is_expected {
        report_failure(format_args!("thread `{name}` failed: {error}"));
    }
}
