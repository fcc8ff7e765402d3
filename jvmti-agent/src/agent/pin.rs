//! Keeps the library mapped.
//!
//! JDK 17 and later unload it after a failed load, under any callback that is still running and any thread that `Agent::load`
//! started. One more reference, never released, prevents that.

use std::ffi::c_void;

#[cfg(unix)]
use std::ffi::{CStr, c_char, c_int};

#[cfg(unix)]
pub(super) const RTLD_LAZY: c_int = 1;

#[cfg(unix)]
#[repr(C)]
struct DlInfo {
    path: *const c_char,
    rest: [*const c_void; 3],
}

#[cfg(unix)]
unsafe extern "C" {
    fn dladdr(address: *const c_void, info: *mut DlInfo) -> c_int;
    pub(super) fn dlopen(path: *const c_char, flags: c_int) -> *mut c_void;
}

/// The path by which this library was loaded.
#[cfg(unix)]
pub(super) fn own_path() -> Option<&'static CStr> {
    let mut info = DlInfo { path: std::ptr::null(), rest: [std::ptr::null(); 3] };
    // SAFETY: `info` is a `Dl_info`, whose path lasts as long as the library.
    unsafe {
        let is_found = dladdr(own_path as *const c_void, &raw mut info) != 0 && !info.path.is_null();
        is_found.then(|| CStr::from_ptr(info.path))
    }
}

#[cfg(unix)]
pub(crate) fn keep_library_loaded() {
    if let Some(path) = own_path() {
        // SAFETY: the library is loaded, so opening it only counts a reference.
        unsafe { dlopen(path.as_ptr(), RTLD_LAZY) };
    }
}

#[cfg(windows)]
pub(crate) fn keep_library_loaded() {
    const PIN_BY_ADDRESS: u32 = 0x1 | 0x4;

    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn GetModuleHandleExW(flags: u32, name: *const c_void, module: *mut *mut c_void) -> i32;
    }

    let mut module = std::ptr::null_mut();
    // SAFETY: with these flags the name is any address in the module.
    unsafe { GetModuleHandleExW(PIN_BY_ADDRESS, keep_library_loaded as *const c_void, &raw mut module) };
}
