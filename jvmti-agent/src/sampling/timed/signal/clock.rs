//! Threads as Linux knows them, and their CPU clocks.

pub(crate) type Tid = libc::pid_t;

pub(crate) fn current_tid() -> Tid {
    // SAFETY: the call has no arguments, and cannot fail.
    unsafe { libc::syscall(libc::SYS_gettid) as Tid }
}

/// In nanoseconds. There is none if this process has no such thread.
pub(crate) fn cpu_time(tid: Tid) -> Option<u64> {
    (tid > 0).then(|| read_clock(clock_of(tid)))?
}

/// Linux makes a clock's id from the thread's, a bit for "one thread", and 2 for the scheduler's exact count.
pub(super) fn clock_of(tid: Tid) -> libc::clockid_t {
    (!tid << 3) | 4 | 2
}

/// With 1 it counts only the ticks that find the thread outside the kernel. So no timer on it fires in a system call.
pub(super) fn user_clock_of(tid: Tid) -> libc::clockid_t {
    (!tid << 3) | 4 | 1
}

pub(super) fn read_clock(clock: libc::clockid_t) -> Option<u64> {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the only pointer is to the result.
    let status = unsafe { libc::clock_gettime(clock, &raw mut time) };
    (status == 0).then(|| (time.tv_sec as u64).wrapping_mul(1_000_000_000).wrapping_add(time.tv_nsec as u64))
}
