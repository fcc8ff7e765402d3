//! Catches the faults of a walk, and of reading an address that is only a guess, before the JVM takes them for a crash.

use std::arch::naked_asm;
use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::{mem, ptr};

use crate::{Error, Result};

const FAULTS: [c_int; 2] = [libc::SIGSEGV, libc::SIGBUS];

/// The handlers that get all other faults. The JVM causes many on purpose.
static NEXT: [AtomicUsize; 2] = [const { AtomicUsize::new(0) }; 2];
/// How many of `CALLS` may be in use.
static ACTIVE: AtomicUsize = AtomicUsize::new(0);
static CALLS: [Call; 256] = [const { Call { thread: AtomicUsize::new(0), stack: AtomicUsize::new(0) } }; 256];

/// A guarded call in progress.
struct Call {
    thread: AtomicUsize,
    /// The stack pointer with which it can be abandoned, or 0 until it has begun and once it has returned.
    stack: AtomicUsize,
}

/// The kernel's own `sigaction`, on x86-64 and aarch64.
#[repr(C)]
#[derive(Clone, Copy, Default)]
struct KernelAction {
    handler: usize,
    flags: u64,
    restorer: usize,
    mask: u64,
}

fn action_of(signal: c_int) -> KernelAction {
    let mut action = KernelAction { handler: libc::SIG_ERR, ..KernelAction::default() };
    // SAFETY: this only reads the action, into a struct of the kernel's layout.
    unsafe { libc::syscall(libc::SYS_rt_sigaction, signal, ptr::null::<c_void>(), &raw mut action, 8_usize) };
    action
}

/// A signal's handler can call this, which takes no lock even with `libjsig`.
pub(super) fn handler_of(signal: c_int) -> usize {
    action_of(signal).handler
}

/// Puts the guard in front of the JVM's handlers, unless it or a later library's is there. Calls must not overlap.
///
/// It goes past the C library, where `libjsig` would put it behind them. `jvm_code` is any address in the JVM's library.
pub(super) fn install(jvm_code: usize) -> Result<()> {
    for (signal, next) in FAULTS.into_iter().zip(&NEXT) {
        let mut action = action_of(signal);
        // A library that came before the guard may put the JVM's handler back when it goes.
        if next.load(SeqCst) != 0
            && action.handler != next.load(SeqCst)
            && !is_beside(action.handler, jvm_code)
        {
            continue;
        }
        if action.handler <= libc::SIG_IGN || action.flags & libc::SA_SIGINFO as u64 == 0 {
            return Err(Error::msg(format_args!(
                "sampling cannot be guarded: signal {signal} does not have the JVM's handler"
            )));
        }
        next.store(mem::replace(&mut action.handler, on_fault as *const () as usize), SeqCst);
        // SAFETY: only the handler changes, to one that passes on what is not its own.
        if unsafe {
            libc::syscall(libc::SYS_rt_sigaction, signal, &raw const action, ptr::null::<c_void>(), 8_usize)
        } != 0
        {
            next.store(0, SeqCst);
            return Err(Error::new(std::io::Error::last_os_error()).context("sampling cannot be guarded"));
        }
    }
    Ok(())
}

fn is_beside(one: usize, other: usize) -> bool {
    let library = |address| {
        // SAFETY: zeros are a valid `Dl_info`, and any address may be asked about.
        unsafe {
            let mut info: libc::Dl_info = mem::zeroed();
            (libc::dladdr(ptr::without_provenance(address), &raw mut info) != 0).then_some(info.dli_fbase)
        }
    };
    // The loader's lock is taken only where another library is in front.
    one != on_fault as *const () as usize && library(one).is_some_and(|own| Some(own) == library(other))
}

/// The word at `address`, or 0 if that cannot be read, or the guard is not installed.
pub(super) fn peek(address: usize) -> usize {
    // SAFETY: a fault of this load is caught, and the value is only a number.
    if NEXT.iter().all(|next| next.load(SeqCst) != 0) { unsafe { load(address) } } else { 0 }
}

/// Calls `function`, and says whether it returned without a fault. With too many calls at once, it gives `None`.
///
/// # Safety
/// The guard is installed, and no other signal can interrupt this thread. `function` is C's, takes these arguments, and
/// holds no lock or memory. Its destructors are skipped after a fault.
pub(super) unsafe fn call(function: usize, arguments: [usize; 3]) -> Option<bool> {
    // SAFETY: it only reads the thread's register.
    let thread = unsafe { libc::pthread_self() } as usize;
    let own = CALLS.iter().find(|call| call.thread.compare_exchange(0, thread, SeqCst, SeqCst).is_ok())?;
    ACTIVE.fetch_add(1, SeqCst);
    // SAFETY: the caller vouches for the function, and no Rust frame lies between it and `enter`.
    let has_returned =
        unsafe { enter(arguments[0], arguments[1], arguments[2], function, own.stack.as_ptr()) } != 0;
    own.stack.store(0, SeqCst);
    ACTIVE.fetch_sub(1, SeqCst);
    own.thread.store(0, SeqCst);
    Some(has_returned)
}

unsafe extern "C" fn on_fault(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel, or a handler in front of this one, passes this thread's information and context. The next
    // handler takes the same arguments.
    unsafe {
        let mut registers = Registers::of(context.cast());
        // Whatever `kill` sends is no fault.
        let is_fault = (*info).si_code > 0;
        if is_fault && registers.pc == load as *const () as usize {
            registers.pc = load_nothing as *const () as usize;
            return registers.store(context.cast());
        }
        if is_fault && ACTIVE.load(SeqCst) > 0 {
            let thread = libc::pthread_self() as usize;
            let own = CALLS.iter().find(|call| call.thread.load(SeqCst) == thread);
            if let Some(stack @ 1..) = own.map(|call| call.stack.swap(0, SeqCst)) {
                (registers.pc, registers.sp) = (abandon as *const () as usize, stack);
                return registers.store(context.cast());
            }
        }
        let next = NEXT[usize::from(signal == FAULTS[1])].load(SeqCst);
        mem::transmute::<usize, unsafe extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void)>(next)(
            signal, info, context,
        );
    }
}

#[derive(Clone, Copy)]
pub(super) struct Registers {
    pub(super) pc: usize,
    pub(super) sp: usize,
    pub(super) fp: usize,
    /// Where a return goes, on a processor that keeps that in a register.
    pub(super) link: Option<usize>,
}

#[cfg(target_arch = "x86_64")]
impl Registers {
    const PLACES: [usize; 3] = [libc::REG_RIP as usize, libc::REG_RSP as usize, libc::REG_RBP as usize];

    /// # Safety
    /// `context` is a signal's, or a copy of one.
    pub(super) unsafe fn of(context: *const libc::ucontext_t) -> Self {
        // SAFETY: the caller vouches for it.
        let [pc, sp, fp] = Self::PLACES.map(|place| unsafe { (*context).uc_mcontext.gregs[place] } as usize);
        Self { pc, sp, fp, link: None }
    }

    /// # Safety
    /// As for `of`, and the thread can go on with these values if the context is its own.
    pub(super) unsafe fn store(self, context: *mut libc::ucontext_t) {
        for (place, value) in Self::PLACES.into_iter().zip([self.pc, self.sp, self.fp]) {
            // SAFETY: the caller vouches for it.
            unsafe { (*context).uc_mcontext.gregs[place] = value as i64 };
        }
    }
}

#[cfg(target_arch = "aarch64")]
impl Registers {
    /// # Safety
    /// `context` is a signal's, or a copy of one.
    pub(super) unsafe fn of(context: *const libc::ucontext_t) -> Self {
        // SAFETY: the caller vouches for it.
        let all = unsafe { &(*context).uc_mcontext };
        Self {
            pc: all.pc as usize,
            sp: all.sp as usize,
            fp: all.regs[29] as usize,
            link: Some(all.regs[30] as usize),
        }
    }

    /// # Safety
    /// As for `of`, and the thread can go on with these values if the context is its own.
    pub(super) unsafe fn store(self, context: *mut libc::ucontext_t) {
        // SAFETY: the caller vouches for it.
        let all = unsafe { &mut (*context).uc_mcontext };
        (all.pc, all.sp, all.regs[29]) = (self.pc as u64, self.sp as u64, self.fp as u64);
    }
}

/// Its first instruction is the load.
#[unsafe(naked)]
unsafe extern "C" fn load(address: usize) -> usize {
    #[cfg(target_arch = "x86_64")]
    naked_asm!("mov rax, [rdi]", "ret");
    #[cfg(target_arch = "aarch64")]
    naked_asm!("ldr x0, [x0]", "ret");
}

/// Takes the place of a `load` that has faulted.
#[unsafe(naked)]
unsafe extern "C" fn load_nothing() -> usize {
    #[cfg(target_arch = "x86_64")]
    naked_asm!("xor eax, eax", "ret");
    #[cfg(target_arch = "aarch64")]
    naked_asm!("mov x0, #0", "ret");
}

/// Saves the registers that a caller may count on, leaves the stack pointer in `stack`, calls, and gives 1.
#[unsafe(naked)]
unsafe extern "C" fn enter(
    first: usize,
    second: usize,
    third: usize,
    function: usize,
    stack: *mut usize,
) -> usize {
    #[cfg(target_arch = "x86_64")]
    naked_asm!(
        "push rbp; push rbx; push r12; push r13; push r14; push r15; push r8",
        "mov [r8], rsp",
        "call rcx",
        "mov eax, 1",
        "jmp {}",
        sym leave,
    );
    #[cfg(target_arch = "aarch64")]
    naked_asm!(
        "stp x29, x30, [sp, #-160]!",
        "stp x19, x20, [sp, #16]; stp x21, x22, [sp, #32]; stp x23, x24, [sp, #48]",
        "stp x25, x26, [sp, #64]; stp x27, x28, [sp, #80]",
        "stp d8, d9, [sp, #96]; stp d10, d11, [sp, #112]; stp d12, d13, [sp, #128]; stp d14, d15, [sp, #144]",
        "mov x29, sp",
        "str x29, [x4]",
        "blr x3",
        "mov x0, #1",
        "b {}",
        sym leave,
    );
}

/// With the stack pointer that `enter` has left, makes that give 0.
#[unsafe(naked)]
unsafe extern "C" fn abandon() {
    #[cfg(target_arch = "x86_64")]
    naked_asm!("cld", "xor eax, eax", "jmp {}", sym leave);
    #[cfg(target_arch = "aarch64")]
    naked_asm!("mov x0, #0", "b {}", sym leave);
}

/// The end of `enter`.
#[unsafe(naked)]
unsafe extern "C" fn leave() {
    #[cfg(target_arch = "x86_64")]
    naked_asm!("pop r8; pop r15; pop r14; pop r13; pop r12; pop rbx; pop rbp", "ret");
    #[cfg(target_arch = "aarch64")]
    naked_asm!(
        "ldp x19, x20, [sp, #16]; ldp x21, x22, [sp, #32]; ldp x23, x24, [sp, #48]",
        "ldp x25, x26, [sp, #64]; ldp x27, x28, [sp, #80]",
        "ldp d8, d9, [sp, #96]; ldp d10, d11, [sp, #112]; ldp d12, d13, [sp, #128]; ldp d14, d15, [sp, #144]",
        "ldp x29, x30, [sp], #160",
        "ret",
    );
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Rust's own handler for a stack overflow stands in for the JVM's.
    #[test]
    fn a_bad_address_gives_nothing_and_a_call_that_faults_is_abandoned() {
        install(0).unwrap();
        let word = 7_usize;
        assert_eq!([ptr::from_ref(&word).expose_provenance(), 8, usize::MAX / 2].map(peek), [7, 0, 0]);
        let (compare, text) = (libc::strncmp as *const () as usize, c"text".as_ptr().expose_provenance());
        // SAFETY: `strncmp` holds nothing, and no signal is sent to the tests.
        let outcomes = [text, 8, text].map(|other| unsafe { call(compare, [text, other, 4]) });
        assert_eq!(outcomes, [Some(true), Some(false), Some(true)]);
        assert_eq!(ACTIVE.load(SeqCst), 0);
    }
}
