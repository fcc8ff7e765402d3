//! HotSpot counts a method's breakpoints in its counters, and compiles the method only while the count is 0.
//!
//! A method that has not run has no counters, so its first breakpoint has the VM thread allocate them in metaspace. That
//! thread cannot start the collection which is due when metaspace has grown to its threshold. Before JDK 17 it tries,
//! and the JVM aborts. Since then the breakpoint is not counted, and a compiler later meets its opcode. No method
//! gets counters after that until a class is unloaded, so it is too late to make room then.

use std::ffi::{CStr, c_void};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU16, AtomicUsize, Ordering::Relaxed};
use std::{mem, ptr};

use crate::env::Jvmti;
use crate::env::thread_flags::ThreadFlag;
use crate::env::vm_structs::read;
use crate::{Error, ErrorCode, MethodId, Result, VmKind, sys};

/// The bytes of metaspace that must be left. Other threads may take some before the VM thread does.
const MARGIN: usize = 1 << 20;

/// The least that metaspace was seen to have committed since this library last had it collected, or 0 before that.
static COLLECTED_AT: AtomicUsize = AtomicUsize::new(0);

/// Where a method has the pointer to its counters, and where those have the count of breakpoints.
type Offsets = (usize, usize);

/// Runs a command of `jcmd`, and gives its output.
type Execute = unsafe extern "system" fn(*mut sys::JNIEnv, sys::jstring) -> sys::jstring;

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

    /// Collects if metaspace may be near its threshold, and says whether it has room then, or does not show its size.
    fn make_room_in_metaspace(&self) -> Result<bool> {
        let Some((committed, threshold)) = self.metaspace()? else { return Ok(true) };
        if committed + MARGIN <= threshold {
            return Ok(true);
        }
        // At the same size, another collection would give the same threshold.
        if COLLECTED_AT.load(Relaxed) == committed || self.force_garbage_collection().is_err() {
            return Ok(false);
        }
        COLLECTED_AT.store(committed, Relaxed);
        Ok(self.metaspace()?.is_none_or(|(committed, threshold)| committed + MARGIN <= threshold))
    }

    /// The bytes that it has committed, and those that it can at least have without a collection.
    fn metaspace(&self) -> Result<Option<(usize, usize)>> {
        fn number_after(text: &str, label: &str) -> Option<usize> {
            text.rsplit_once(label)?.1.trim_start().split([' ', 'K']).next()?.parse().ok()
        }

        let (committed, threshold) = if self.version().jdk() < 11 {
            let text = self.run_command(c"GC.heap_info")?;
            let line = text.lines().find(|line| line.contains("Metaspace")).unwrap_or_default();
            (number_after(line, "committed").map(|kilobytes| kilobytes << 10), None)
        } else {
            // Of the lines on reserved space, the last has the sum.
            let text = self.run_command(c"VM.metaspace basic scale=1")?;
            (number_after(&text, "bytes reserved,"), number_after(&text, "Current GC threshold:"))
        };
        Ok(committed.and_then(|committed| {
            let collected = COLLECTED_AT.fetch_min(committed, Relaxed).min(committed);
            Some((committed, threshold.or_else(|| self.least_threshold(collected))?))
        }))
    }

    /// It starts at `MetaspaceSize`, and a collection raises it until `MinMetaspaceFreeRatio` percent are free. So by
    /// default, metaspace grows by more than half between two collections of ours.
    fn least_threshold(&self, collected: usize) -> Option<usize> {
        static FLAGS: OnceLock<Option<[usize; 3]>> = OnceLock::new();

        if self.version().jdk() >= 17 {
            return None;
        }
        // SAFETY: each of these flags has the size of a pointer before JDK 17, and is not changed after the start.
        let flag = |name| self.flag_address(name).map(|address| unsafe { read::<usize>(address, 0) });
        let find =
            || Some([flag(c"MetaspaceSize")?, flag(c"MaxMetaspaceSize")?, flag(c"MinMetaspaceFreeRatio")?]);
        let flags = FLAGS.get().copied().unwrap_or_else(find);
        let [least, most, free] = (*FLAGS.get_or_init(|| flags))?;
        Some((collected / (100 - free.min(99))).saturating_mul(100).max(least).min(most))
    }

    /// Gives the output of one of `jcmd`'s commands, which is empty if it fails. It runs no Java.
    fn run_command(&self, command: &CStr) -> Result<String> {
        let _allocating = ThreadFlag::Allocating.enter();
        // SAFETY: JNI is usable on this thread. A string is null only with an exception, and is freed with the frame.
        self.with_quiet_jni(|jni| unsafe {
            let mut text = String::new();
            if let Some(execute) = self.command_function()
                && raw_jni!(jni, PushLocalFrame, 2) == sys::JNI_OK
            {
                let command = raw_jni!(jni, NewStringUTF, command.as_ptr());
                let output = if command.is_null() { command } else { execute(jni, command) };
                if !output.is_null() {
                    let chars = raw_jni!(jni, GetStringUTFChars, output, ptr::null_mut());
                    if !chars.is_null() {
                        text = CStr::from_ptr(chars).to_string_lossy().into_owned();
                        raw_jni!(jni, ReleaseStringUTFChars, output, chars);
                    }
                }
                raw_jni!(jni, PopLocalFrame, ptr::null_mut());
            }
            raw_jni!(jni, ExceptionClear);
            text
        })
    }

    /// `ExecuteDiagnosticCommand`, from the table that HotSpot has for the JDK's management library.
    ///
    /// # Safety
    /// The current thread is attached.
    unsafe fn command_function(&self) -> Option<Execute> {
        type GetTable = unsafe extern "system" fn(sys::jint) -> *const Option<Execute>;

        // Each version of the table, and the function's slot in it.
        let layouts: &[(sys::jint, usize)] = match self.version().jdk() {
            8 => &[(0x2001_0000, 39)],
            10..=13 => &[(0x2002_0000, 37)],
            14.. => &[(0x2003_0000, 38), (0x2004_0000, 39)],
            _ => &[],
        };
        // SAFETY: that is the function's type. It gives null unless its table is of this very version.
        unsafe {
            let get = mem::transmute::<*const c_void, GetTable>(self.export(c"JVM_GetManagement")?);
            layouts.iter().find_map(|&(version, slot)| {
                let table = get(version);
                if table.is_null() { None } else { table.add(slot).read() }
            })
        }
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
