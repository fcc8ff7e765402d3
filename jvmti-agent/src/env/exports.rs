//! The symbols that the JVM's own library exports.

use std::ffi::{CStr, c_char, c_void};

use super::Jvmti;
use crate::sys;

impl Jvmti {
    /// The address of a symbol of the library that implements this environment.
    pub(crate) fn export(&self, name: &CStr) -> Option<*const c_void> {
        Some(find(self.any_function()?, name)).filter(|address| !address.is_null())
    }

    fn any_function(&self) -> Option<*const c_void> {
        let env = self.admit(&sys::functions::GetVersionNumber).ok()?;
        // SAFETY: the function is admitted, so the table has its slot.
        unsafe { (**env).GetVersionNumber }.map(|function| function as *const c_void)
    }
}

/// The library that has `address`, as its path. Each is at one place in memory.
#[cfg(unix)]
fn library_of(address: *const c_void) -> Option<*const c_char> {
    #[repr(C)]
    struct DlInfo {
        path: *const c_char,
        rest: [*const c_void; 3],
    }

    unsafe extern "C" {
        fn dladdr(address: *const c_void, info: *mut DlInfo) -> std::ffi::c_int;
    }

    let mut info = DlInfo { path: std::ptr::null(), rest: [std::ptr::null(); 3] };
    // SAFETY: `info` is a `Dl_info`, and any address may be asked about.
    (unsafe { dladdr(address, &raw mut info) } != 0 && !info.path.is_null()).then_some(info.path)
}

#[cfg(unix)]
pub(crate) const RTLD_NOLOAD: std::ffi::c_int = if cfg!(any(target_os = "linux", target_os = "android")) {
    4
} else if cfg!(target_vendor = "apple") {
    0x10
} else {
    0x2000
};

#[cfg(unix)]
fn find(neighbor: *const c_void, name: &CStr) -> *const c_void {
    use std::ffi::c_int;

    const RTLD_LAZY: c_int = 1;

    unsafe extern "C" {
        fn dlopen(path: *const c_char, flags: c_int) -> *mut c_void;
        fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
        fn dlclose(library: *mut c_void) -> c_int;
    }

    let Some(path) = library_of(neighbor) else { return std::ptr::null() };
    // SAFETY: the path is that of a loaded library. Nothing is loaded, and closing only undoes the count that opening made.
    unsafe {
        let library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
        if library.is_null() {
            return std::ptr::null();
        }
        let address = dlsym(library, name.as_ptr());
        dlclose(library);
        address
    }
}

/// The module that has `address`.
#[cfg(windows)]
fn library_of(address: *const c_void) -> Option<*mut c_void> {
    const UNCOUNTED_BY_ADDRESS: u32 = 0x2 | 0x4;

    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn GetModuleHandleExW(flags: u32, name: *const c_void, module: *mut *mut c_void) -> i32;
    }

    let mut module = std::ptr::null_mut();
    // SAFETY: with these flags the name is any address.
    (unsafe { GetModuleHandleExW(UNCOUNTED_BY_ADDRESS, address, &raw mut module) } != 0).then_some(module)
}

#[cfg(windows)]
fn find(neighbor: *const c_void, name: &CStr) -> *const c_void {
    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn GetProcAddress(module: *mut c_void, name: *const c_char) -> *const c_void;
    }

    // SAFETY: the module is the JVM's, which stays loaded.
    library_of(neighbor).map_or(std::ptr::null(), |module| unsafe { GetProcAddress(module, name.as_ptr()) })
}
