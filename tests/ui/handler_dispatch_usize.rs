use jvmti_core::vm::{EventHandler, Owner};
use std::ptr::null_mut as null;

pub fn allocated(handler: &EventHandler<impl Owner>, size: usize) {
    unsafe { handler.dispatch_vm_object_alloc(null(), null(), null(), null(), size) };
}

fn main() {}
