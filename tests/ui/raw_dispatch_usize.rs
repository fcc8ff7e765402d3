use jvmti_core::EventCallbacks;
use std::ptr::null_mut as null;

fn main() {
    let (callbacks, size) = (EventCallbacks::default(), 16_usize);
    unsafe { callbacks.dispatch_vm_object_alloc(null(), null(), null(), null(), null(), size) };
}
