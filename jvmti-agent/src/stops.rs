//! Stopping a thread that moves. It is single-stepped, and stops itself at an instruction where that is harmless.
#![forbid(unsafe_code)]

use std::cell::Cell;
use std::mem;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use jni::objects::{JThread, JThrowable};
use jvmti_core::__private::IgnorePoison;

use crate::env::polling::wait_briefly;
use crate::events::{MonitorContendedEntered, SingleStep};
use crate::functions::threads::async_exceptions::unstoppable;
use crate::functions::threads::stopping::LATE;
use crate::listener::delivery::Delivery;
use crate::listener::plan::{HandlerInfo, Plan};
use crate::subscriptions::{IntoListener, subscribe_thread};
use crate::{
    Capabilities, CapabilityScope, Error, ErrorCode, Event, GlobalRef, Jvmti, Listener, Result, Subscription,
    sys,
};

impl Jvmti {
    /// Makes a thread throw `exception`.
    ///
    /// It is refused in an event without JNI, and until `VmInit` is over. So is a thread that runs none of the
    /// application's code, such as the JVM's own or an idle worker of a pool, and one that is initializing a class of
    /// the JDK, or is under a cleaner, a `premain`, a foreign function or the scheduler.
    ///
    /// A thread is not stopped in the JDK's internals, `java.nio` or `java.util.zip`, which may be freeing memory. And
    /// compiled code may run on before it throws, so:
    ///
    /// | A thread that | Is stopped |
    /// |---|---|
    /// | Makes this call | Anywhere but in `Exception`, a `MethodExit` by an exception, a class event or one for a contended monitor |
    /// | Has suspended itself | In an execution event, such as `Breakpoint` |
    /// | Another has suspended | Where it sleeps, waits or is parked |
    /// | Sleeps, waits or is parked | There. It is suspended for the check, which is an error while another agent, such as a debugger, has `can_suspend`. |
    /// | Runs | At its next harmless instruction outside `with_jni`. It is single-stepped for up to a second. |
    /// | Is blocked on a monitor | As soon as it has the monitor, unless the agent is detached first. The call does not wait for that. |
    /// | Is virtual | Only in an execution event, or in a native method of the application that makes this call |
    ///
    /// Inside a `try` or `synchronized` block, only an instruction that could itself throw is harmless, so a loop of
    /// arithmetic on local variables is not stopped there. HotSpot has single steps only if an agent has taken them, or
    /// `can_signal_thread`, at start-up. A thread that waits inside `with_jni` gets the exception there, as an error.
    /// Of two stops at once, only one may arrive.
    ///
    /// Only a `Throwable` will do:
    ///
    /// ```compile_fail,E0308
    /// use jvmti_agent::jni::objects::{JObject, JThread};
    ///
    /// fn stop(jvmti: &jvmti_agent::Jvmti, thread: &JThread<'_>, object: &JObject<'_>) {
    ///     let _ = jvmti.stop_thread(thread, object);
    /// }
    /// ```
    ///
    /// As with `Thread.stop`, a lock of `java.util.concurrent` that the thread holds may stay locked. A thread that
    /// is being made to leave its frame is refused.
    pub fn stop_thread(&self, thread: &JThread<'_>, exception: &JThrowable<'_>) -> Result<()> {
        let alive = self.keep_alive(thread)?;
        self.admit_stop(exception)?;
        if !self.may_move_on(thread)? {
            let _still = self.check_stop(thread)?;
            return self.send_stop(thread, exception);
        }
        // This spares the JVM's own threads a suspension.
        self.check_stoppable(thread)?;
        drop(alive);
        Stop::new(self, exception)?.deliver(thread)
    }
}

/// An exception on its way to a thread. The caller and the thread itself each look for a place to send it.
struct Stop {
    exception: GlobalRef<JThrowable<'static>>,
    /// Set by whoever sends it, or takes it back.
    is_claimed: AtomicBool,
    /// The thread's events that it waits for. Never held over a call to the JVM.
    waits: Mutex<Vec<Subscription>>,
    jvmti: CapabilityScope,
}

impl Stop {
    fn new(jvmti: &Jvmti, exception: &JThrowable<'_>) -> Result<Arc<Self>> {
        if !jvmti.capabilities()?.contains(Capabilities::SIGNAL_THREAD) {
            return Err(jvmti.failure(&sys::functions::StopThread, ErrorCode::MUST_POSSESS_CAPABILITY));
        }
        let (exception, jvmti) = (jvmti.global_ref(exception)?, jvmti.capability_scope());
        // The agent may give its own back before the thread has its monitor.
        jvmti.add_capabilities(Capabilities::SIGNAL_THREAD)?;
        Ok(Arc::new(Self { exception, is_claimed: false.into(), waits: Mutex::default(), jvmti }))
    }

    fn claim(&self) -> bool {
        !self.is_claimed.swap(true, SeqCst)
    }

    /// Tries for a second to send it, or to leave it with the thread.
    fn deliver(self: &Arc<Self>, thread: &JThread<'_>) -> Result<()> {
        let (is_own, mut steps, mut outcome) = (Cell::new(false), None, Ok(()));
        let claim = || {
            is_own.set(is_own.get() || self.claim());
            is_own.get()
        };
        // The other two come when another thread resumes it meanwhile.
        let may_pass = |error: &Error| {
            matches!(error.code(), Some(ErrorCode::OPAQUE_FRAME | ErrorCode::THREAD_NOT_SUSPENDED) | None)
        };
        wait_briefly(|| {
            outcome = self.look(thread, &claim);
            let is_over = self.is_claimed.load(SeqCst) || !outcome.as_ref().is_err_and(may_pass);
            if !is_over {
                steps.get_or_insert_with(|| self.step(thread));
            }
            is_over
        });
        // Otherwise one of the two has sent it, or it waits for the monitor.
        let Some(error) = outcome.err().filter(|_| claim()) else { return Ok(()) };
        self.end();
        Err(match (steps, error.code()) {
            (Some(Err(cause)), Some(code @ ErrorCode::OPAQUE_FRAME)) => {
                Error::with_code(code, format_args!("{error}, and it cannot be single-stepped: {cause}"))
            }
            _ => error,
        })
    }

    /// Sends it if the thread is at rest, and leaves it with one that is blocked.
    fn look(self: &Arc<Self>, thread: &JThread<'_>, claim: &dyn Fn() -> bool) -> Result<()> {
        let jvmti = &*self.jvmti;
        if jvmti.is_at_rest(thread)? {
            return jvmti.while_held(&[thread], "a thread that waits is suspended to be stopped", &|| {
                let _held = (jvmti.keep_alive(thread)?, jvmti.check_stop(thread)?);
                if claim() { jvmti.send_stop(thread, &self.exception) } else { Ok(()) }
            });
        }
        jvmti.check_place_is_harmless(thread)?;
        // While any thread is stepped, HotSpot's interpreter is slow for all. And this one may be blocked for good.
        if jvmti.is_entering_monitor(thread)? && self.take_steps().is_ok() {
            let entry = subscribe_thread(jvmti, thread, MonitorEntry(Arc::clone(self)), |_, _| Ok(None))?;
            if jvmti.is_entering_monitor(thread)? {
                self.wait_for(entry);
                return Ok(());
            }
        }
        Err(unstoppable(jvmti.exception_hazard(jvmti.frame(thread, 0)?)?.unwrap_or(LATE)))
    }

    fn take_steps(&self) -> Result<()> {
        self.jvmti.add_capabilities(Capabilities::GENERATE_SINGLE_STEP_EVENTS)
    }

    /// Has the thread try to stop itself at each instruction.
    fn step(self: &Arc<Self>, thread: &JThread<'_>) -> Result<Subscription> {
        self.take_steps()?;
        let stop = Arc::clone(self);
        let stepped = move |event: &SingleStep| {
            let is_due = stop.jvmti.check_stop(event.thread()).is_ok() && stop.claim();
            let sent = if is_due { stop.jvmti.send_stop(event.thread(), &stop.exception) } else { Ok(()) };
            if stop.is_claimed.load(SeqCst) {
                stop.end();
            }
            sent
        };
        subscribe_thread(&self.jvmti, thread, stepped.into_listener(), |_, _| Ok(None))
    }

    fn wait_for(&self, events: Subscription) {
        self.waits.lock().ignore_poison().push(events);
    }

    fn end(&self) {
        let waits = mem::take(&mut *self.waits.lock().ignore_poison());
        drop(waits);
    }
}

/// Begins the steps once the thread has its monitor, even if that is inside `with_jni`.
struct MonitorEntry(Arc<Stop>);

impl Listener for MonitorEntry {
    const PLAN: Plan = Plan {
        handlers: &[HandlerInfo::new("stop_thread", MonitorContendedEntered::INFO).reentrant()],
        ..Plan::of(&[])
    };

    fn dispatch<E: Event>(&self, delivery: &mut Delivery<'_, E>) {
        delivery.run(|event: &MonitorContendedEntered| {
            self.0.step(event.thread()).map(|steps| self.0.wait_for(steps))
        });
    }
}
