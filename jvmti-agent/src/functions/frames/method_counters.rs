//! HotSpot counts a method's breakpoints in its counters, and compiles the method only while the count is 0.
//!
//! A method that has not run has no counters, so its first breakpoint has the VM thread allocate them in metaspace. That
//! thread cannot start the collection which is due when metaspace has grown to its threshold. Before JDK 17 it tries,
//! and the JVM aborts. Since then the breakpoint is not counted, and a compiler later meets its opcode. No method
//! gets counters after that until a class is unloaded, so it is too late to make room then.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU16, Ordering::Relaxed};

use crate::env::Jvmti;
use crate::{Error, ErrorCode, MethodId, Result, VmKind};

/// Where a method has the pointer to its counters, and where those have the count of breakpoints.
type Offsets = (usize, usize);

impl Jvmti {
    /// Sets a breakpoint that HotSpot has counted, or none.
    ///
    /// # Safety
    /// The method's class is held and claimed, and an instruction starts at the location.
    pub(super) unsafe fn set_counted_breakpoint(
        &self,
        method: MethodId,
        location: i64,
        was_redefined: bool,
    ) -> Result<()> {
        // SAFETY: the caller vouches for both.
        let set = || unsafe { call!(self, SetBreakpoint, method.as_raw(), location) };
        let Some(offsets) = self.counter_offsets() else { return set() };
        // SAFETY: the caller keeps the method as it is.
        let count = || unsafe { breakpoint_count(method, offsets) };
        let would_abort = self.version().jdk() < 17;
        // An old version gets the breakpoint too, and without a compiler it has run without counters.
        let may_allocate = count().is_none() || (was_redefined && would_abort);
        if !may_allocate || self.make_room_in_metaspace()? || !would_abort {
            set()?;
            if let Some(count) = count() {
                // The counters may have been made since, or for a clearing, which then took the count below 0.
                _ = count.compare_exchange(0, 1, Relaxed, Relaxed);
                return Ok(());
            }
            // SAFETY: as for setting it.
            unsafe { call!(self, ClearBreakpoint, method.as_raw(), location) }?;
        }
        let name = self.method_name(method)?;
        Err(Error::with_code(
            ErrorCode::OUT_OF_MEMORY,
            format_args!("metaspace has no room for a breakpoint in {name}"),
        ))
    }

    fn counter_offsets(&self) -> Option<Offsets> {
        static OFFSETS: OnceLock<Option<Offsets>> = OnceLock::new();

        // Later, an id is no address.
        if self.vm_kind() != VmKind::HotSpot || self.version().jdk() > 25 {
            return None;
        }
        let at = |class, field| Some(self.vm_field(&[class], field)?.offset);
        let find =
            || Some((at(c"Method", c"_method_counters")?, at(c"MethodCounters", c"_number_of_breakpoints")?));
        let offsets = OFFSETS.get().copied().unwrap_or_else(find);
        *OFFSETS.get_or_init(|| offsets)
    }
}

/// `None` if the method has no counters.
///
/// # Safety
/// The method's class is held, and is not redefined while the result is in use.
unsafe fn breakpoint_count<'a>(method: MethodId, (in_method, in_counters): Offsets) -> Option<&'a AtomicU16> {
    // SAFETY: the id points to a word that points to the method. That gets its counters with one aligned store, and
    // keeps them. The count is a `u2`.
    unsafe {
        let method = method.as_raw().cast::<*const u8>().read_volatile();
        let counters = method.add(in_method).cast::<*mut u8>().read_volatile();
        (!counters.is_null()).then(|| AtomicU16::from_ptr(counters.add(in_counters).cast()))
    }
}
