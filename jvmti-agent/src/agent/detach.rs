//! Ending an agent in a JVM that goes on.

use std::time::Duration;

use jvmti_core::__private::IgnorePoison;

use crate::env::detaching::Stage;
use crate::env::polling::wait_until;
use crate::env::state::EnvState;
use crate::events::Detach;
use crate::functions::system::environments::empty;
use crate::listener::delivery::Path;
use crate::listener::instance::Instance;
use crate::notification::subscribers::{drop_receivers, for_each_receiver};
use crate::notification::{attached, per_thread, silence, switch_all_off};
use crate::report::report_failure;
use crate::subscriptions::deferred;
use crate::{Error, Jvmti, Listener, Result};

/// How long a detach waits for a call on another thread, which a debugger may have stopped.
const PATIENCE: Duration = Duration::from_secs(5);

impl Jvmti {
    /// Ends the agent, while the JVM goes on. It returns at once, so it works in any handler and on any thread.
    ///
    /// Another thread then turns all handlers and subscriptions off, gives woven methods their code back, removes
    /// breakpoints and watches, and resumes suspended threads. It runs the [`Detach`] and
    /// [`AgentUnload`](crate::events::AgentUnload) handlers, and gives the capabilities back. An attach that comes
    /// meanwhile waits, and then loads the agent anew.
    ///
    /// An attach with the options `jvmti-agent:detach` does the same. Subscribed listeners and `PerThread` values are
    /// dropped, but the agent's state is not. Native methods stay bound, and tags last as long as their objects. A
    /// class that [cannot be restored](crate::instrumentation#what-is-retransformed) is named, and its woven code
    /// reaches no handler.
    pub fn detach(&self) {
        if self.reach_stage(Stage::Wanted) {
            let jvmti = self.clone();
            deferred::run(self, move || {
                if let Err(error) = finish(&jvmti) {
                    report_failure(format_args!("{error}"));
                }
            });
        }
    }
}

/// Does a detach that is wanted, or waits for the thread that is doing it.
pub(crate) fn finish(jvmti: &Jvmti) -> Result<()> {
    let detaching = &jvmti.0.detaching;
    let _turn = detaching.turn.lock().ignore_poison();
    let is_due = jvmti.has_reached(Stage::Wanted) && jvmti.env_state() == EnvState::Live && !jvmti.is_dying();
    match detaching.run.get() {
        Some(run) if is_due && !jvmti.has_reached(Stage::Undoing) => {
            attached(jvmti, Box::new(run)).map_err(|error| error.context("the detach is incomplete"))
        }
        _ => Ok(()),
    }
}

/// Takes every step, and gives the first error. `unweave` stops the exported handlers that follow methods.
pub(super) fn run<A: Listener>(instance: &Instance<A>, unweave: &dyn Fn() -> Result<()>) -> Result<()> {
    let jvmti = &instance.handlers.jvmti;
    jvmti.reach_stage(Stage::Undoing);
    instance.handlers.keep_only_the_last();
    let undone = undo(jvmti, unweave);
    let told = instance.deliver_to_all(&Detach { jvmti: jvmti.clone() }, Path::Slow);
    instance.unload();
    undone.and(told).and(let_go(jvmti))
}

fn undo(jvmti: &Jvmti, unweave: &dyn Fn() -> Result<()>) -> Result<()> {
    // A thread that suspends itself is in that call until it is resumed.
    let (steps, mut resumed) = (&jvmti.0.detaching, Ok(()));
    let is_quiet = wait_until(PATIENCE, &mut || {
        let is_quiet = !jvmti.has_changes();
        resumed = steps.resume_threads.run(jvmti);
        is_quiet && resumed.is_ok()
    });
    // A class that has a breakpoint is not retransformed.
    let clearing = [&steps.clear_breakpoints, &steps.clear_access_watches, &steps.clear_modification_watches];
    let cleared = clearing.iter().map(|step| step.run(jvmti)).fold(Ok(()), Result::and);
    let unwoven = unweave();
    for_each_receiver(jvmti, &|receiver| receiver.stop_methods());
    jvmti.reach_stage(Stage::Silent);
    let silenced = silence(jvmti);
    let waited =
        is_quiet.then_some(()).ok_or_else(|| Error::msg("another thread stays in a call of the agent's"));
    resumed.and(waited).and(unwoven).and(silenced).and(cleared)
}

/// The environment itself stays: a handler that was running, or a thread of the agent's, may still be using it.
fn let_go(jvmti: &Jvmti) -> Result<()> {
    per_thread::drop_all_values(jvmti);
    for_each_receiver(jvmti, &|receiver| receiver.cancel());
    jvmti.reach_stage(Stage::Detached);
    // On JDK 8, the end of a thread waits for these calls only while its event is on.
    wait_until(PATIENCE, &mut || !jvmti.has_calls_on_threads());
    let switched = switch_all_off(jvmti);
    wait_until(PATIENCE, &mut || !drop_receivers(jvmti, None));
    empty(jvmti);
    switched
}
