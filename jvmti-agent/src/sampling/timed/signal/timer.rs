//! A timer on one thread's CPU clock, and what its signal does.

use std::collections::VecDeque;
use std::ffi::c_int;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, AtomicUsize};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;
use std::{io, mem, ptr};

use jvmti_core::__private::IgnorePoison;

use super::SIGNAL;
use super::clock::{Tid, clock_of, cpu_time, read_clock, user_clock_of};
use super::hotspot::{self, IN_NATIVE, JavaThread};
use super::ring::{Head, Ring, RingLease};
use super::walk::Walk;
use crate::Sampling;

/// Each chunk is twice as long as the one before. A signal carries a place in them, counted from 1.
static TARGETS: [OnceLock<Box<[Target]>>; 24] = [const { OnceLock::new() }; 24];
/// How many places have been used, and those of them that are free again.
static PLACES: Mutex<(usize, VecDeque<usize>)> = Mutex::new((0, VecDeque::new()));

/// What a signal's handler knows of its timer.
#[derive(Default)]
struct Target {
    /// The `JavaThread`, or 0 once the timer has ended.
    thread: AtomicUsize,
    number: AtomicU64,
    ring: AtomicPtr<Ring>,
    is_wall: AtomicBool,
    /// For CPU time, the clock's reading up to which it is in samples; it wraps if the thread began with a debt. For
    /// wall time, what the thread is owed.
    account: AtomicU64,
    has_fired: AtomicBool,
}

fn target(place: usize) -> Option<&'static Target> {
    let chunk = place.checked_ilog2()?;
    TARGETS.get(chunk as usize)?.get()?.get(place - (1 << chunk))
}

pub(crate) struct Timer {
    tid: Tid,
    /// The clock's reading at the start.
    began: u64,
    place: usize,
    target: &'static Target,
    /// The kernel's id, until the timer has ended.
    id: Mutex<Option<c_int>>,
}

impl Timer {
    /// The first sample also stands for `debt` nanoseconds.
    pub(crate) fn new(
        thread: JavaThread,
        tid: Tid,
        ring: &RingLease,
        sampling: Sampling,
        debt: u64,
    ) -> io::Result<Self> {
        static NUMBERS: AtomicU64 = AtomicU64::new(0);

        let now = cpu_time(tid).ok_or_else(io::Error::last_os_error)?;
        let mut places = PLACES.lock().ignore_poison();
        let place = places.1.pop_front().unwrap_or_else(|| {
            places.0 += 1;
            places.0
        });
        drop(places);
        TARGETS
            .get(place.ilog2() as usize)
            .map(|chunk| chunk.get_or_init(|| (0..1 << place.ilog2()).map(|_| Target::default()).collect()));
        let target = target(place).ok_or(io::ErrorKind::OutOfMemory)?;
        let timer = Self { tid, began: now, place, target, id: Mutex::new(None) };
        target.number.store(NUMBERS.fetch_add(1, Relaxed), SeqCst);
        target.ring.store(ptr::from_ref(ring.0).cast_mut(), SeqCst);
        target.is_wall.store(sampling.is_wall, SeqCst);
        target.account.store(if sampling.is_wall { debt } else { now.wrapping_sub(debt) }, SeqCst);
        target.has_fired.store(false, SeqCst);
        target.thread.store(thread.0, SeqCst);

        let clock = if sampling.is_wall { user_clock_of(tid) } else { clock_of(tid) };
        let mut id: c_int = 0;
        // SAFETY: zeros are a valid `sigevent`, and the kernel writes an `int`.
        let status = unsafe {
            let mut event: libc::sigevent = mem::zeroed();
            (event.sigev_notify, event.sigev_signo) = (libc::SIGEV_THREAD_ID, SIGNAL.load(Relaxed));
            (event.sigev_notify_thread_id, event.sigev_value.sival_ptr) =
                (tid, ptr::without_provenance_mut(place));
            // Before glibc 2.34 the function is in a library of its own.
            libc::syscall(libc::SYS_timer_create, clock, &raw const event, &raw mut id)
        };
        if status != 0 {
            return Err(io::Error::last_os_error());
        }
        *timer.id.lock().ignore_poison() = Some(id);
        match sampling.is_wall {
            false => {
                timer.set(sampling.interval.saturating_sub(Duration::from_nanos(debt)), sampling.interval)
            }
            true if debt > 0 => timer.set(Duration::ZERO, Duration::ZERO),
            true => {}
        }
        Ok(timer)
    }

    /// No other timer of this library has it.
    pub(crate) fn number(&self) -> u64 {
        self.target.number.load(SeqCst)
    }

    pub(crate) fn tid(&self) -> Tid {
        self.tid
    }

    /// There is none once the timer or the thread has ended.
    pub(crate) fn cpu_time(&self) -> Option<u64> {
        (self.target.thread.load(SeqCst) != 0).then(|| cpu_time(self.tid))?
    }

    /// The thread's CPU time since the start.
    pub(crate) fn elapsed(&self) -> u64 {
        self.cpu_time().map_or(0, |now| since(self.began, now))
    }

    pub(crate) fn has_fired(&self) -> bool {
        self.target.has_fired.load(SeqCst)
    }

    /// Adds wall time to the next sample, which is taken at the next tick that finds the thread in its own code.
    pub(crate) fn owe(&self, nanos: u64) {
        // Otherwise it is set already. Setting it again would put off a signal that is due.
        if self.target.account.fetch_add(nanos, SeqCst) == 0 {
            self.set(Duration::ZERO, Duration::ZERO);
        }
    }

    /// Gives the time that is in no sample.
    pub(crate) fn end(&self) -> u64 {
        self.target.thread.store(0, SeqCst);
        let Some(id) = self.id.lock().ignore_poison().take() else { return 0 };
        // SAFETY: the timer is this one's.
        unsafe { libc::syscall(libc::SYS_timer_delete, id) };
        let account = self.target.account.load(SeqCst);
        if self.target.is_wall.load(SeqCst) {
            account
        } else {
            cpu_time(self.tid).map_or(0, |now| since(account, now))
        }
    }

    fn set(&self, first: Duration, interval: Duration) {
        let spec = |time: Duration| libc::timespec {
            tv_sec: time.as_secs() as _,
            tv_nsec: time.subsec_nanos().into(),
        };
        // Zero would turn it off.
        let times = libc::itimerspec {
            it_value: spec(first.max(Duration::from_micros(1))),
            it_interval: spec(interval),
        };
        if let Some(id) = *self.id.lock().ignore_poison() {
            // SAFETY: the timer is this one's. The call fails only if the thread has ended.
            unsafe {
                libc::syscall(
                    libc::SYS_timer_settime,
                    id,
                    0,
                    &raw const times,
                    ptr::null_mut::<libc::itimerspec>(),
                )
            };
        }
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        self.end();
        PLACES.lock().ignore_poison().1.push_back(self.place);
    }
}

/// Takes a sample, unless the timer at `place` has ended or is another thread's by now.
///
/// # Safety
/// `context` is that of the timer's signal, which this thread is handling.
pub(super) unsafe fn fired(place: usize, context: *mut libc::ucontext_t) -> Option<()> {
    let (target, (layout, live), thread) = (target(place)?, hotspot::known()?, JavaThread::current()?);
    let (account, number, is_wall) =
        (target.account.load(SeqCst), target.number.load(SeqCst), target.is_wall.load(SeqCst));
    if target.thread.load(SeqCst) != thread.0 {
        return None;
    }
    let weight = if is_wall {
        target.account.swap(0, SeqCst)
    } else {
        let now = read_clock(libc::CLOCK_THREAD_CPUTIME_ID)?;
        since(target.account.compare_exchange(account, now, SeqCst, SeqCst).ok()?, now)
    };
    // SAFETY: rings are never freed.
    let ring = unsafe { target.ring.load(SeqCst).as_ref() }?;
    let is_stored = ring.push(weight, |frames| {
        // SAFETY: the target has only Java threads, and this one is current. The caller vouches for the context.
        let walked = unsafe { Walk { layout, live, thread, frames }.run(context) };
        Head { thread: number, weight, is_in_native: thread.state() == IN_NATIVE, walked }
    });
    target.has_fired.fetch_or(is_stored, SeqCst);
    Some(())
}

/// A thread's id may have gone to another, whose clock is behind.
fn since(account: u64, now: u64) -> u64 {
    now.wrapping_sub(account).cast_signed().max(0).cast_unsigned()
}
