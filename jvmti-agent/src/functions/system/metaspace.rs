//! How much room HotSpot's metaspace has, for the calls in which it does not survive running out.

use std::ffi::{CStr, c_void};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{mem, ptr};

use crate::env::Jvmti;
use crate::env::thread_flags::ThreadFlag;
use crate::env::vm_structs::read;
use crate::{Result, sys};

/// The bytes of metaspace that must be left. Other threads may take some before the call does.
const MARGIN: usize = 1 << 20;

/// The least that metaspace was seen to have committed since this library last had it collected, or 0 before that.
static COLLECTED_AT: AtomicUsize = AtomicUsize::new(0);

/// The most that one call may take, whatever the JVM's own limit.
const MOST: usize = 1 << 30;

/// Runs a command of `jcmd`, and gives its output.
type Execute = unsafe extern "system" fn(*mut sys::JNIEnv, sys::jstring) -> sys::jstring;

impl Jvmti {
    /// Whether it can grow by so many bytes, or does not show its size.
    pub(crate) fn can_metaspace_take(&self, bytes: usize) -> bool {
        // SAFETY: the flag has the size of a pointer, and is not changed after the start.
        let limit =
            self.flag_address(c"MaxMetaspaceSize").map(|address| unsafe { read::<usize>(address, 0) });
        let fits = |limit| {
            let committed = self.committed_metaspace().ok().flatten();
            committed.is_none_or(|(committed, _)| committed + bytes + MARGIN <= limit)
        };
        // Without the option, the flag has about the greatest value.
        bytes <= MOST && limit.filter(|&limit| limit < usize::MAX / 2).is_none_or(fits)
    }

    /// Collects if metaspace may be near its threshold, and says whether it has room then, or does not show its size.
    pub(crate) fn make_room_in_metaspace(&self) -> Result<bool> {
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
        Ok(self.committed_metaspace()?.and_then(|(committed, threshold)| {
            let collected = COLLECTED_AT.fetch_min(committed, Relaxed).min(committed);
            Some((committed, threshold.or_else(|| self.least_threshold(collected))?))
        }))
    }

    /// With its threshold, if the JVM shows that.
    fn committed_metaspace(&self) -> Result<Option<(usize, Option<usize>)>> {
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
        Ok(committed.map(|committed| (committed, threshold)))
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
        self.admit_collection()?;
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
