//! Has HotSpot walk the thread that a signal has interrupted, and helps where it cannot find the innermost frame.

use std::mem::MaybeUninit;
use std::ptr;

use super::guard::{self, Registers, peek};
use super::hotspot::{IN_JAVA, IN_VM, JavaThread, Layout, Live};
use crate::events::SampleFailure;
use crate::sys;

const WORD: usize = size_of::<usize>();
/// The least that a thread's stack for signals must have, if it has one.
const SIGNAL_STACK: usize = 32 << 10;

/// As `AsyncGetCallTrace` writes it.
#[repr(C)]
pub(crate) struct WalkedFrame {
    pub(crate) location: i32,
    pub(crate) method: sys::jmethodID,
}

#[repr(C)]
struct Trace {
    jni: usize,
    count: i32,
    frames: *mut WalkedFrame,
}

pub(super) struct Walk<'a> {
    pub(super) layout: &'a Layout,
    pub(super) live: &'a Live,
    pub(super) thread: JavaThread,
    pub(super) frames: &'a mut [WalkedFrame],
}

impl Walk<'_> {
    /// Gives the number of frames, and the address in the innermost.
    ///
    /// # Safety
    /// The thread is the current one and a Java thread, and `context` is that of the timer's signal, which it is handling.
    pub(super) unsafe fn run(
        &mut self,
        context: *mut libc::ucontext_t,
    ) -> Result<(usize, usize), SampleFailure> {
        // SAFETY: the caller vouches for the context.
        let (registers, flags, room) =
            unsafe { (Registers::of(context), (*context).uc_stack.ss_flags, (*context).uc_stack.ss_size) };
        if flags & libc::SS_DISABLE == 0 && (1..SIGNAL_STACK).contains(&room) {
            return Err(SampleFailure::NotWalkable);
        }
        let (state, last_sp) = (self.thread.state(), self.field(self.layout.last_sp));
        if state != IN_JAVA && last_sp == 0 {
            return Ok((0, 0));
        }
        // SAFETY: the caller vouches for the thread and the context.
        unsafe {
            match self.attempt(context) {
                Err(SampleFailure::NotWalkable) if state == IN_JAVA && last_sp == 0 => {
                    self.try_callers(context, registers)
                }
                Err(SampleFailure::NotWalkable) if state == IN_JAVA || state == IN_VM => {
                    self.try_anchor(context, last_sp)
                }
                walked => walked.map(|count| (count, registers.pc)),
            }
        }
    }

    /// In a stub, a prologue or an epilogue no frame is complete. The sample goes to the caller.
    ///
    /// # Safety
    /// As for `run`.
    unsafe fn try_callers(
        &mut self,
        context: *const libc::ucontext_t,
        at: Registers,
    ) -> Result<(usize, usize), SampleFailure> {
        let Registers { sp, fp, link, .. } = at;
        let stack = sp..self.field(self.layout.stack_base);
        let read = |address: usize| {
            if stack.contains(&address) && address.is_multiple_of(WORD) { peek(address) } else { 0 }
        };
        let pushed = |base: usize| (read(base.wrapping_add(WORD)), base.wrapping_add(2 * WORD), read(base));
        let above = |slot: usize| (read(slot), slot.wrapping_add(WORD), fp);
        let bare = link.map_or(above(sp), |link| (link, sp.wrapping_add(reserved(at.pc)), fp));
        let mut copy = MaybeUninit::<libc::ucontext_t>::zeroed();
        // SAFETY: the kernel's context has at least the fields up to the end of the registers.
        unsafe {
            ptr::copy_nonoverlapping(
                &raw const (*context).uc_mcontext,
                &raw mut (*copy.as_mut_ptr()).uc_mcontext,
                1,
            )
        };
        // Nothing is pushed yet; only the frame pointer is; the stub has a frame; the frame is reserved, but not complete.
        let in_prologue = link.is_none().then_some(at.pc).into_iter().filter_map(|pc| return_slot(pc, peek));
        let reserving = in_prologue.map(|bytes| above(sp.wrapping_add(bytes)));
        for (pc, sp, fp) in [bare, pushed(sp), pushed(fp)].into_iter().chain(reserving) {
            if self.live.code_cache.contains(&pc) && stack.contains(&sp) {
                // SAFETY: it is only a copy, and the walk is guarded. The byte before a return address is in the call.
                let walked = unsafe {
                    Registers { pc: pc - 1, sp, fp, link }.store(copy.as_mut_ptr());
                    self.attempt(copy.as_mut_ptr())
                };
                if !matches!(walked, Err(SampleFailure::NotWalkable) | Ok(0)) {
                    return walked.map(|count| (count, pc - 1));
                }
            }
        }
        Err(SampleFailure::NotWalkable)
    }

    /// Compiled code that calls the JVM notes its stack pointer, and leaves the return address for whoever needs it.
    /// No other thread looks while this one is in Java or in the JVM.
    ///
    /// # Safety
    /// As for `run`.
    unsafe fn try_anchor(
        &mut self,
        context: *mut libc::ucontext_t,
        last_sp: usize,
    ) -> Result<(usize, usize), SampleFailure> {
        let pc = peek(last_sp.wrapping_sub(WORD));
        if !cfg!(target_arch = "x86_64")
            || self.field(self.layout.last_pc) != 0
            || !self.live.code_cache.contains(&pc)
        {
            return Err(SampleFailure::NotWalkable);
        }
        let last_pc =
            ptr::with_exposed_provenance_mut::<usize>(self.thread.0.wrapping_add(self.layout.last_pc));
        // SAFETY: the field is this thread's. It gets the value that the JVM would give it, and then its own back.
        unsafe {
            last_pc.write_volatile(pc);
            let walked = self.attempt(context);
            last_pc.write_volatile(0);
            walked.map(|count| (count, pc))
        }
    }

    /// # Safety
    /// As for `run`, but the context may be a copy.
    unsafe fn attempt(&mut self, context: *mut libc::ucontext_t) -> Result<usize, SampleFailure> {
        let jni = self.thread.0.wrapping_add(self.live.jni);
        let mut trace = Trace { jni, count: 0, frames: self.frames.as_mut_ptr() };
        let arguments =
            [(&raw mut trace).expose_provenance(), self.frames.len(), context.expose_provenance()];
        let flag = self
            .layout
            .walk_flag
            .map(|flag| ptr::with_exposed_provenance_mut::<u8>(self.thread.0.wrapping_add(flag)));
        // SAFETY: the function takes these arguments and no lock, and the handler blocks other signals. The flag is a
        // `bool` that only this thread uses.
        let has_returned = unsafe {
            let before = flag.map_or(0, |flag| flag.replace(1));
            let has_returned = guard::call(self.layout.async_get_call_trace, arguments);
            flag.inspect(|flag| flag.write_volatile(before));
            has_returned
        };
        match (has_returned, trace.count) {
            (None, _) => Err(SampleFailure::Overflow),
            (Some(false), _) => Err(SampleFailure::Fault),
            (_, count @ 0..) => Ok((count as usize).min(self.frames.len())),
            (_, -2) => Err(SampleFailure::GcActive),
            (_, -8) => Err(SampleFailure::ThreadExiting),
            (_, -9) => Err(SampleFailure::Deoptimizing),
            _ => Err(SampleFailure::NotWalkable),
        }
    }

    fn field(&self, offset: usize) -> usize {
        peek(self.thread.0.wrapping_add(offset))
    }
}

/// On aarch64, the bytes of a frame that a prologue has just reserved, or that an epilogue is about to free.
fn reserved(pc: usize) -> usize {
    const SUB_SP: u32 = 0xd100_03ff;
    const ADD_SP: u32 = 0x9100_03ff;
    const STORE_FP_AND_LINK: u32 = 0xa900_7bfd;

    let instruction = |back: usize| peek(pc.wrapping_sub(4 * back)) as u32;
    let amount = |code: u32, kind| (code & 0xffc0_03ff == kind).then_some((code >> 10 & 0xfff) as usize);
    let has_stored = instruction(1) & 0xffc0_7fff == STORE_FP_AND_LINK;
    amount(instruction(1 + usize::from(has_stored)), SUB_SP).or(amount(instruction(0), ADD_SP)).unwrap_or(0)
}

/// On x86-64, how far above the stack pointer the return address is, if a prologue has just reserved its frame.
///
/// HotSpot counts the frame as complete only a few instructions later, and those can be much of a small method's time.
fn return_slot(pc: usize, peek: impl Fn(usize) -> usize) -> Option<usize> {
    const SUB_RSP_BYTE: usize = 0xec_83_48;
    const SUB_RSP_WORD: usize = 0xec_81_48;
    /// The subtraction, the store of the frame pointer, padding and the barrier.
    const REST_OF_PROLOGUE: usize = 32;

    let amount = (4..=REST_OF_PROLOGUE).find_map(|back| {
        let code = peek(pc.wrapping_sub(back));
        match code & 0xff_ff_ff {
            SUB_RSP_BYTE => Some(code >> 24 & 0x7f),
            SUB_RSP_WORD if back >= 7 => Some(code >> 24 & 0xff_ffff),
            _ => None,
        }
    })?;
    // A frame is a multiple of 16 bytes. So if this is one too, the frame pointer has been pushed as well.
    Some(amount | WORD)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at_end_of(code: &[u8]) -> Option<usize> {
        let memory = [&[0x90; 40], code, &[0; WORD]].concat();
        let peek = |address: usize| usize::from_le_bytes(*memory[address..].first_chunk().unwrap());
        return_slot(memory.len() - WORD, peek)
    }

    #[test]
    fn the_return_address_is_found_in_each_kind_of_prologue() {
        let (store, compare) = ([0x48, 0x89, 0x6c, 0x24, 0x10], [0x41, 0x81, 0x7f, 0x20, 1, 0, 0, 0]);
        let leaf = [&[0x48, 0x81, 0xec, 0x18, 0, 0, 0][..], &store, &compare].concat();
        assert_eq!([7, 12, 20].map(|length| at_end_of(&leaf[..length])), [Some(0x18); 3]);
        assert_eq!(at_end_of(&[&[0x55, 0x48, 0x83, 0xec, 0x30][..], &compare].concat()), Some(0x38));
        assert_eq!(at_end_of(&[0x55]), None);
    }
}
