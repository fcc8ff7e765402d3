//! Loads a library that was rebuilt at the same path.
//!
//! The system's loader knows a library by its path, so the JVM calls the old build for good. That passes the call on.

use std::ffi::{c_char, c_void};
use std::sync::OnceLock;

#[cfg(unix)]
use super::pin;
use crate::{Result, sys};

/// The entry points of the next build.
#[derive(Clone, Copy)]
pub(super) struct Successor {
    pub(super) attach: OnAttach,
    pub(super) unload: Option<OnUnload>,
}

type OnAttach = unsafe extern "system" fn(*mut sys::JavaVM, *const c_char, *mut c_void) -> sys::jint;
type OnUnload = unsafe extern "system" fn(*mut sys::JavaVM);

static SUCCESSOR: OnceLock<Successor> = OnceLock::new();

pub(super) fn get() -> Option<Successor> {
    SUCCESSOR.get().copied()
}

/// Whether another file has taken this library's path since the first call.
#[cfg(unix)]
pub(super) fn is_replaced() -> bool {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;
    use std::os::unix::fs::MetadataExt;

    static FIRST: OnceLock<Option<u64>> = OnceLock::new();
    let file = pin::own_path().and_then(|path| std::fs::metadata(OsStr::from_bytes(path.to_bytes())).ok());
    let inode = file.map(|file| file.ino());
    FIRST.get_or_init(|| inode).zip(inode).is_some_and(|(first, now)| first != now)
}

/// Opens the file that is at this library's path now, by a spelling that the loader has not seen.
#[cfg(unix)]
pub(super) fn open() -> Result<Successor> {
    use std::ffi::{CStr, CString};
    use std::mem::transmute;
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    use crate::env::exports::RTLD_NOLOAD;
    use crate::{Context, Error};

    unsafe extern "C" {
        fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
        fn dlerror() -> *const c_char;
    }

    /// The loader also remembers a spelling by which it has found a file that it had already.
    static SPELLINGS: AtomicUsize = AtomicUsize::new(1);

    let path = pin::own_path().context("the library has no path")?.to_bytes();
    let (folder, name) =
        path.split_at(path.iter().rposition(|&byte| byte == b'/').map_or(0, |slash| slash + 1));
    let dots = b"./".repeat(SPELLINGS.fetch_add(1, Relaxed));
    let path = CString::new([folder, &dots, name].concat()).map_err(Error::msg)?;
    // SAFETY: it is the file that the JVM was asked to load as an agent, and JVMTI gives its entry points' types.
    unsafe {
        // An earlier build would pass the call on to this one, without end.
        if !pin::dlopen(path.as_ptr(), pin::RTLD_LAZY | RTLD_NOLOAD).is_null() {
            return Err(Error::msg("the JVM has loaded this very file before; put a copy of it at the path"));
        }
        let library = pin::dlopen(path.as_ptr(), pin::RTLD_LAZY);
        let attach = if library.is_null() { library } else { dlsym(library, c"Agent_OnAttach".as_ptr()) };
        if attach.is_null() {
            let cause = dlerror();
            return Err(Error::msg(
                if cause.is_null() { c"no cause" } else { CStr::from_ptr(cause) }.to_string_lossy(),
            ));
        }
        let unload = dlsym(library, c"Agent_OnUnload".as_ptr());
        Ok(*SUCCESSOR.get_or_init(|| Successor {
            attach: transmute::<*mut c_void, OnAttach>(attach),
            unload: transmute::<*mut c_void, Option<OnUnload>>(unload),
        }))
    }
}

/// Windows lets nobody replace a library that is loaded.
#[cfg(windows)]
pub(super) fn is_replaced() -> bool {
    false
}

#[cfg(windows)]
pub(super) fn open() -> Result<Successor> {
    Err(crate::Error::msg("give the new build another name"))
}
