//! All of sampling that is `unsafe`: the timers, their signal's handler, the walk that it makes, and HotSpot's insides.
//!
//! The handler takes no lock, allocates nothing, reads no thread-local of Rust's and cannot panic. What it uses is
//! never freed, and it stays installed, so a signal that comes late finds nothing to do.

mod clock;
mod guard;
mod hotspot;
mod ring;
mod timer;
mod walk;
mod white_box;

use std::ffi::{c_int, c_void};
use std::sync::Mutex;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};
use std::{io, mem, ptr};

use jni::Env;
use jvmti_core::__private::IgnorePoison;

pub(super) use self::clock::{Tid, cpu_time, current_tid};
use self::guard::handler_of;
pub(super) use self::hotspot::{JavaThread, record_inlining};
pub(super) use self::ring::{Ring, RingLease};
pub(super) use self::timer::Timer;
pub(super) use self::walk::WalkedFrame;
pub(super) use self::white_box::deoptimize;
use crate::{Error, Jvmti, Result};

/// Those of other profilers.
const OTHERS_SIGNALS: [c_int; 2] = [libc::SIGPROF, libc::SIGVTALRM];

/// The signal of this library's timers, once it has one.
static SIGNAL: AtomicI32 = AtomicI32::new(0);
/// Held while a handler is installed.
static INSTALLING: Mutex<()> = Mutex::new(());

/// Checks the JVM, and takes a signal. It works in any phase.
pub(super) fn prepare(jvmti: &Jvmti) -> Result<()> {
    hotspot::describe(jvmti)?;
    let _turn = INSTALLING.lock().ignore_poison();
    if SIGNAL.load(Relaxed) != 0 && owns_signal() {
        return Ok(());
    }
    // Other profilers and the JDK take SIGPROF and its neighbours, and real-time signals from either end.
    let mut candidates = libc::SIGRTMIN() + 8..libc::SIGRTMAX() - 8;
    let signal = candidates.find(|&signal| handler_of(signal) == libc::SIG_DFL);
    let signal =
        signal.ok_or_else(|| Error::msg("sampling needs a real-time signal, and all have handlers"))?;
    // SAFETY: zeros are a valid `sigaction`, and the handler is fit for any thread at any time.
    let status = unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = on_timer as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART | libc::SA_ONSTACK;
        // The walk is not reentrant, so another profiler's signal has to wait. A fault that is blocked would kill.
        libc::sigfillset(&raw mut action.sa_mask);
        for fault in [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGTRAP] {
            libc::sigdelset(&raw mut action.sa_mask, fault);
        }
        libc::sigaction(signal, &raw const action, ptr::null_mut())
    };
    if status != 0 {
        return Err(Error::new(io::Error::last_os_error()).context("cannot handle a signal"));
    }
    SIGNAL.store(signal, Relaxed);
    Ok(())
}

/// Guards walks and learns how to find a thread. That needs a live JVM, which has installed its own handlers.
pub(super) fn install(jvmti: &Jvmti, env: &mut Env<'_>) -> Result<()> {
    let _turn = INSTALLING.lock().ignore_poison();
    install_guard()?;
    hotspot::learn_threads(jvmti, env)
}

/// Fails if another library has taken the signal since.
pub(super) fn check_handlers() -> Result<()> {
    let _turn = INSTALLING.lock().ignore_poison();
    if !owns_signal() {
        return Err(Error::msg(format_args!("another library has taken signal {}", SIGNAL.load(Relaxed))));
    }
    install_guard()
}

fn install_guard() -> Result<()> {
    guard::install(hotspot::walk_function().unwrap_or(0))
}

/// Lets the signal reach this thread, whatever mask it has inherited.
pub(super) fn unblock() {
    // SAFETY: the set is initialized before it is used.
    unsafe {
        let mut set = mem::zeroed();
        libc::sigemptyset(&raw mut set);
        libc::sigaddset(&raw mut set, SIGNAL.load(Relaxed));
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &raw const set, ptr::null_mut());
    }
}

/// Whether one has ever begun. It leaves its handler installed.
pub(super) fn is_there_another_profiler() -> bool {
    OTHERS_SIGNALS.into_iter().any(|other| handler_of(other) > libc::SIG_IGN)
}

fn owns_signal() -> bool {
    handler_of(SIGNAL.load(Relaxed)) == on_timer as *const () as usize
}

/// If this signal has interrupted another profiler's handler, which may be in a walk, has it come again after that one.
///
/// # Safety
/// The arguments are those of a signal that this thread is handling.
unsafe fn gives_way(info: *mut libc::siginfo_t, context: *mut libc::ucontext_t) -> bool {
    // SAFETY: the mask is the one that this handler's return restores, and the other's return replaces it in turn.
    unsafe {
        let mask = &raw mut (*context).uc_sigmask;
        let is_in_handler = |other| libc::sigismember(mask, other) == 1 && handler_of(other) > libc::SIG_IGN;
        OTHERS_SIGNALS.into_iter().any(is_in_handler)
            && libc::syscall(
                libc::SYS_rt_tgsigqueueinfo,
                libc::getpid(),
                current_tid(),
                (*info).si_signo,
                info,
            ) == 0
            && libc::sigaddset(mask, (*info).si_signo) == 0
    }
}

#[inline(never)]
unsafe extern "C" fn on_timer(_: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel passes this thread's information and context, and a timer's information has a value.
    unsafe {
        let errno = libc::__errno_location();
        let saved = *errno;
        if (*info).si_code == libc::SI_TIMER && !gives_way(info, context.cast()) {
            timer::fired((*info).si_value().sival_ptr.addr(), context.cast());
        }
        *errno = saved;
    }
}
