//! One tool through its life, with the thread that keeps its schedule.

use std::any::Any;
use std::fmt::{self, Debug};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, mpsc};
use std::time::{Duration, Instant};
use std::{mem, thread};

use jvmti_agent::CapabilityScope;
use jvmti_agent::prelude::*;

use crate::entry::{Entry, Output};
use crate::lock::lock;
use crate::output::{copy_to, say};
use crate::schedule::{Alarms, Due, Schedule};
use crate::tool::{Moment, Start, Started, Tool, Writer};

/// How long one thread waits for what another does with the tool. That may be inside a JVM call that never returns.
pub(crate) const PATIENCE: Duration = Duration::from_secs(10);

/// A tool whose options have been read.
pub(crate) struct Request {
    pub(crate) entry: &'static Entry,
    pub(crate) start: Start,
    pub(crate) schedule: Schedule,
    /// Gets what the tool says at the exit, when nobody can attach to hear it.
    pub(crate) exit_log: Option<PathBuf>,
}

pub(crate) struct Slot {
    pub(crate) entry: &'static Entry,
    pub(crate) session: Option<String>,
    schedule: Schedule,
    exit_log: Option<PathBuf>,
    /// In the tool's scope.
    jvmti: Jvmti,
    /// Never held over I/O or a call into the JVM.
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    stage: Stage,
    alarms: Alarms,
    /// Whether a thread has its turn with the tool.
    is_busy: bool,
    /// The process exits without the JVM, and leaves the last write to the tool's thread. It says whether that may call the JVM.
    exit: Option<bool>,
}

enum Stage {
    /// The scope is dropped after the subscriptions.
    Running(Started, #[expect(dead_code)] CapabilityScope),
    /// It has stopped, and its output could not be written.
    Unwritten(Writer),
    Ended,
}

impl Debug for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Slot").field(&self.entry.name()).field(&self.session).finish()
    }
}

impl Slot {
    pub(crate) fn start(jvmti: &Jvmti, request: Request, session: Option<&str>) -> Result<Arc<Self>> {
        let (Request { entry, start, schedule, exit_log }, scope) = (request, jvmti.capability_scope());
        let (started, jvmti) = (start(&scope)?, Jvmti::clone(&scope));
        let stage = Stage::Running(started, scope);
        let state = Mutex::new(State { stage, alarms: Alarms::default(), is_busy: false, exit: None });
        let session = session.map(str::to_owned);
        Ok(Arc::new(Self { entry, session, schedule, exit_log, jvmti, state, changed: Condvar::new() }))
    }

    /// Takes the steps that need a live JVM and can fail. From here on, the slot must be ended, and not only dropped.
    pub(crate) fn go_live(self: &Arc<Self>) -> Result<()> {
        let Some(tool) = self.tool() else { return Ok(()) };
        let mut subscriptions = Vec::from_iter(guarded(|| tool.go_live(&self.jvmti))?);
        if self.entry.output == Output::Profile {
            subscriptions.push(self.await_exhaustion()?);
        }
        if let Stage::Running(started, _) = &mut lock(&self.state).stage {
            started.subscriptions.append(&mut subscriptions);
        }
        // `jvmti ps` knows the running tools by these names.
        let (thread, slot) =
            (thread::Builder::new().name(format!("jvmti:{}", self.entry.name())), Arc::clone(self));
        let (named, naming) = mpsc::channel::<()>();
        let run = move || {
            drop(named);
            slot.keep_schedule();
        };
        thread.spawn(run).context("cannot start a thread")?;
        // A thread gives itself its name, which must be there when the attach returns.
        let _ = naming.recv();
        Ok(())
    }

    pub(crate) fn begin(&self) -> Result<()> {
        let Some(tool) = self.tool() else { return Ok(()) };
        tool.begin();
        self.change(|state| state.alarms = self.schedule.begin(Instant::now()));
        guarded(|| tool.catch_up(&self.jvmti))
    }

    pub(crate) fn renew(&self) {
        self.change(|state| state.alarms.renew(Instant::now()));
    }

    pub(crate) fn has_ended(&self) -> bool {
        matches!(lock(&self.state).stage, Stage::Ended)
    }

    /// Has the tool write. After a stop that fails here, it costs only its memory, and any later moment tries again.
    pub(crate) fn write(&self, moment: Moment) -> Result<()> {
        let mut state = self.wait_while(Instant::now() + PATIENCE, |state| state.is_busy);
        if mem::replace(&mut state.is_busy, true) && moment != Moment::Exit {
            return Err(Error::msg(format!("`{}` is still writing; try again", self.entry.name())));
        }
        drop(state);
        let write = || guarded(|| self.write_in_turn(moment));
        let written = match &self.exit_log {
            Some(path) if moment == Moment::Exit => copy_to(path, write),
            _ => write(),
        };
        if moment == Moment::Exit {
            // Ending a subscription, which may restore methods' code, would only delay the exit.
            mem::forget(self.enter(Stage::Ended));
        }
        self.change(|state| state.is_busy = false);
        written
    }

    /// Stops the tool, whether its output can be written or not.
    pub(crate) fn stop_anyway(&self) {
        self.write(Moment::Stop).unwrap_or_else(say);
        self.end();
    }

    /// Ends the tool, and writes nothing.
    pub(crate) fn end(&self) {
        drop(self.enter(Stage::Ended));
    }

    /// Has the tool's thread do what `VmDeath` would have.
    pub(crate) fn announce_exit(&self, has_jvm: bool) {
        self.change(|state| state.exit = Some(has_jvm));
    }

    pub(crate) fn await_end(&self, deadline: Instant) {
        if !matches!(
            self.wait_while(deadline, |state| !matches!(state.stage, Stage::Ended)).stage,
            Stage::Ended
        ) {
            say(format_args!(
                "`{}` could not finish: the process exits, and the JVM does not answer",
                self.entry.name()
            ));
        }
    }

    fn write_in_turn(&self, moment: Moment) -> Result<()> {
        let Some(tool) = self.tool() else { return self.write_again() };
        if matches!(moment, Moment::Dump | Moment::Stop) {
            tool.catch_up(&self.jvmti).unwrap_or_else(say);
        }
        let mut writer = tool.collect(&self.jvmti, moment)?;
        let written = writer();
        if moment != Moment::Stop {
            return written;
        }
        drop(self.enter(if written.is_ok() { Stage::Ended } else { Stage::Unwritten(writer) }));
        // A lease is for the probes, and must not cost data that is still to be written.
        self.change(|state| state.alarms.end_lease());
        // This deletes the references that the tool held. If it fails, they only stay longer.
        let _ = self.jvmti.with_jni(|_| Ok(()));
        written
    }

    fn write_again(&self) -> Result<()> {
        let taken = match &mut lock(&self.state).stage {
            Stage::Unwritten(writer) => mem::replace(writer, Box::new(|| Ok(()))),
            _ => return Ok(()),
        };
        let mut writer = taken;
        let written = writer();
        drop(self.enter(if written.is_ok() { Stage::Ended } else { Stage::Unwritten(writer) }));
        written
    }

    /// Writes at once, since a JVM that dies of a full heap may send no `VmDeath`, and by then a leak may be gone.
    fn await_exhaustion(self: &Arc<Self>) -> Result<Subscription> {
        let (slot, has_come) = (Arc::downgrade(self), AtomicBool::new(false));
        self.jvmti.subscribe(move |event: &ResourceExhausted| {
            if event.is_heap() && !has_come.swap(true, Relaxed) {
                slot.upgrade().inspect(|slot| slot.write(Moment::Exhausted).unwrap_or_else(say));
            }
        })
    }

    fn keep_schedule(&self) {
        let needs_jvm = self.entry.output == Output::Profile;
        let mut is_failing = false;
        while let Some(due) = self.await_alarm() {
            match due {
                Due::End => self.attached(true, || self.write(Moment::Stop).unwrap_or_else(say)),
                Due::LeaseOver => self.attached(true, || {
                    say(format_args!("`{}` stops: its lease was not renewed", self.entry.name()));
                    self.stop_anyway();
                }),
                Due::Period => self.attached(needs_jvm, || {
                    // A full disk gives one message, and not one for each period.
                    let written = self.write(Moment::Period);
                    if let (false, Err(error)) = (mem::replace(&mut is_failing, written.is_err()), written) {
                        say(error);
                    }
                }),
            }
            self.change(|state| {
                state.alarms.done(due, Instant::now());
                if due == Due::End && matches!(state.stage, Stage::Running(..)) {
                    state.alarms.end_at(Instant::now() + PATIENCE);
                }
            });
        }
        let exit = lock(&self.state).exit;
        if let Some(has_jvm) = exit {
            self.attached(needs_jvm && has_jvm, || self.write(Moment::Exit).unwrap_or_else(say));
        }
    }

    /// Gives none once the tool or the process ends.
    fn await_alarm(&self) -> Option<Due> {
        let mut state = lock(&self.state);
        while state.exit.is_none() && !matches!(state.stage, Stage::Ended) {
            let wait = match state.alarms.next() {
                Some((time, due)) if time <= Instant::now() => return Some(due),
                Some((time, _)) => time.saturating_duration_since(Instant::now()),
                None => Duration::MAX,
            };
            (state, _) = self.changed.wait_timeout(state, wait).unwrap_or_else(PoisonError::into_inner);
        }
        None
    }

    /// A full heap has no room for another thread. What needs no JVM is done all the same.
    fn attached(&self, needs_jvm: bool, step: impl FnOnce()) {
        let mut step = Some(step);
        if needs_jvm {
            let _ = self.jvmti.with_jni(|_| Ok(step.take().map(|step| step())));
        }
        step.into_iter().for_each(|step| step());
    }

    fn tool(&self) -> Option<Arc<dyn Tool>> {
        match &lock(&self.state).stage {
            Stage::Running(started, _) => Some(Arc::clone(&started.tool)),
            _ => None,
        }
    }

    /// Gives what is to be dropped, which may call the JVM.
    #[must_use]
    fn enter(&self, stage: Stage) -> Stage {
        self.change(|state| {
            if matches!(state.stage, Stage::Ended) { stage } else { mem::replace(&mut state.stage, stage) }
        })
    }

    fn change<T>(&self, edit: impl FnOnce(&mut State) -> T) -> T {
        let result = edit(&mut lock(&self.state));
        self.changed.notify_all();
        result
    }

    fn wait_while(
        &self,
        deadline: Instant,
        condition: impl FnMut(&mut State) -> bool,
    ) -> MutexGuard<'_, State> {
        let patience = deadline.saturating_duration_since(Instant::now());
        self.changed
            .wait_timeout_while(lock(&self.state), patience, condition)
            .unwrap_or_else(PoisonError::into_inner)
            .0
    }
}

/// One tool's panic must not keep a step from the others.
fn guarded<T>(step: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(step)).unwrap_or_else(|panic| Err(describe(&*panic)))
}

fn describe(panic: &dyn Any) -> Error {
    let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
    Error::msg(format!("a tool panicked: {}", text.unwrap_or("no message")))
}
