//! Plays a C agent, so that the harness is tested without the framework.

use std::ffi::c_void;

/// Reports that the JVM loaded this library.
#[unsafe(no_mangle)]
pub extern "system" fn Agent_OnLoad(_vm: *mut c_void, _options: *mut c_void, _reserved: *mut c_void) -> i32 {
    println!("bare agent loaded");
    0
}
