//! Keeps a call on a thread apart from that thread's end and from other calls on it, where HotSpot does not.
//!
//! - Before JDK 10, it finds a thread's own structure at the start of a call, and frees it when the thread ends,
//!   whoever is using it. There a thread waits in `ThreadEnd` for the calls on it, and later ones are refused.
//! - Before JDK 17, a call that waits for a thread's suspension may stop for a pause with that thread's lock. Other
//!   calls wait for the lock in a state that keeps the pause from beginning. There the calls on a thread take turns.

use std::cell::{Cell, RefCell};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use jni::objects::JThread;
use jvmti_core::__private::IgnorePoison;

use super::memory::Temporary;
use super::{Jvmti, VmKind};
use crate::{Error, ErrorCode, Result, sys};

/// A thread's identity hash.
type Key = sys::jint;

/// A thread that keeps its pass for this long has been suspended itself, and holds no such lock.
const PATIENCE: Duration = Duration::from_secs(1);

thread_local! {
    /// How many passes this thread has. It does not wait for more, because it might wait for itself.
    static HELD: Cell<usize> = const { Cell::new(0) };
    /// The JVM has let go of a thread by the time that its destructors run.
    static OWN_ENDS: RefCell<Vec<Pass>> = const { RefCell::new(Vec::new()) };
}

#[derive(Default)]
pub(crate) struct Endings {
    /// Never held over a call to the JVM.
    state: Mutex<State>,
    returned: Condvar,
}

#[derive(Default)]
struct State {
    /// Each that is held, with when it was given, from the oldest.
    passes: Vec<((Key, Purpose), Instant)>,
    /// How many suspensions have been completed, of any thread.
    suspensions: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    Call,
    Suspension,
    /// The thread itself holds this one, which keeps any other from being given.
    End,
}

/// While this lives, its thread does not end.
pub(crate) struct Pass(Arc<Endings>, (Key, Purpose));

impl State {
    fn time_to_wait(&self, key: Key) -> Option<Duration> {
        let is_in_the_way = |&&((other, purpose), _): &&_| other == key && purpose != Purpose::End;
        PATIENCE.checked_sub(self.passes.iter().rfind(is_in_the_way)?.1.elapsed())
    }

    fn has(&self, pass: (Key, Purpose)) -> bool {
        self.passes.iter().any(|(other, _)| *other == pass)
    }
}

impl Endings {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().ignore_poison()
    }

    fn give(self: &Arc<Self>, state: &mut State, pass: (Key, Purpose)) -> Pass {
        HELD.set(HELD.get() + usize::from(pass.1 != Purpose::End));
        state.passes.push((pass, Instant::now()));
        Pass(Arc::clone(self), pass)
    }
}

impl Drop for Pass {
    fn drop(&mut self) {
        let mut state = self.0.state();
        HELD.set(HELD.get() - usize::from(self.1.1 != Purpose::End));
        state.suspensions += u64::from(self.1.1 == Purpose::Suspension);
        if let Some(oldest) = state.passes.iter().position(|(other, _)| *other == self.1) {
            state.passes.remove(oldest);
        }
        self.0.returned.notify_all();
    }
}

impl Jvmti {
    pub(crate) fn frees_threads_in_use(&self) -> bool {
        self.version().jdk() < 10 && self.vm_kind() == VmKind::HotSpot
    }

    /// Hold the result over each call that takes a thread which may be running.
    #[inline]
    pub(crate) fn keep_alive(&self, thread: &JThread<'_>) -> Result<Option<Pass>> {
        self.pass(thread, Purpose::Call)
    }

    /// As [`keep_alive`](Self::keep_alive), for a call that suspends the thread.
    pub(crate) fn keep_alive_to_suspend(&self, thread: &JThread<'_>) -> Result<Option<Pass>> {
        self.stop_suspend_retries();
        self.pass(thread, Purpose::Suspension)
    }

    fn pass(&self, thread: &JThread<'_>, purpose: Purpose) -> Result<Option<Pass>> {
        if thread.is_null() || self.version().jdk() >= 17 || self.vm_kind() != VmKind::HotSpot {
            return Ok(None);
        }
        // It would keep the others waiting if it were suspended with a pass for itself.
        if purpose == Purpose::Call && self.is_surely_current(thread) {
            return Ok(None);
        }
        // SAFETY: the reference is valid.
        let hash = unsafe { get!(self, GetObjectHashCode, thread.as_raw()) };
        // Whatever keeps the hash from us makes the call itself fail, with the better error.
        let Ok(key) = hash else { return Ok(None) };
        let endings = &self.0.endings;
        let mut state = endings.state();
        while let Some(left) = state.time_to_wait(key).filter(|_| HELD.get() == 0) {
            state = endings.returned.wait_timeout(state, left).ignore_poison().0;
        }
        if state.has((key, Purpose::End)) {
            return Err(Error::with_code(ErrorCode::THREAD_NOT_ALIVE, "the thread has ended"));
        }
        if self.frees_threads_in_use() {
            self.refuse_from(super::detaching::Stage::Detached)?;
        }
        Ok(Some(endings.give(&mut state, (key, purpose))))
    }

    pub(crate) fn has_calls_on_threads(&self) -> bool {
        self.frees_threads_in_use()
            && self.0.endings.state().passes.iter().any(|((_, purpose), _)| *purpose != Purpose::End)
    }

    fn is_surely_current(&self, thread: &JThread<'_>) -> bool {
        // SAFETY: the result is null or a new local reference.
        let current = unsafe { get!(self, GetCurrentThread).map(|raw| Temporary::new(self, raw)) };
        let (Ok(current), Ok(jni)) = (current, self.attached_jni()) else {
            return false;
        };
        // SAFETY: both references are valid. This runs no Java, and is allowed while an exception is pending.
        unsafe { raw_jni!(jni, IsSameObject, current.as_raw(), thread.as_raw()) }
    }

    /// Waits for the calls on the current thread, and has later ones refused. It is the last step of `ThreadEnd`.
    pub(crate) fn let_end(&self, thread: sys::jthread) -> Result<()> {
        if !self.frees_threads_in_use() {
            return Ok(());
        }
        let endings = &self.0.endings;
        let wait = |state, pass| {
            let waited = endings.returned.wait_while(state, |state: &mut State| state.has(pass));
            waited.ignore_poison()
        };
        let end = loop {
            let before = endings.state().suspensions;
            // A suspended thread stops in this call, where it can still be resumed.
            // SAFETY: the reference is the event's.
            let key = unsafe { get!(self, GetObjectHashCode, thread) }?;
            let mut state = wait(endings.state(), (key, Purpose::Suspension));
            if state.suspensions == before {
                let end = endings.give(&mut state, (key, Purpose::End));
                drop(wait(state, (key, Purpose::Call)));
                break end;
            }
        };
        let mut end = Some(end);
        let _ = OWN_ENDS.try_with(|ends| {
            let mut ends = ends.borrow_mut();
            // An earlier one is from before this thread was attached again.
            ends.retain(|earlier| !Arc::ptr_eq(&earlier.0, endings));
            ends.extend(end.take());
        });
        // A thread that detaches in a destructor cannot say when it is gone, so it stays refused.
        std::mem::forget(end);
        Ok(())
    }
}
