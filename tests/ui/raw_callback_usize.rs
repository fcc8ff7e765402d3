use jvmti_core::{EventCallbacks, RawEvent};
use jvmti_core::events::VmObjectAlloc;
use jvmti_core::sys::{JNIEnv, jobject, jvmtiEnv};

unsafe extern "system" fn allocated(_: *mut jvmtiEnv, _: *mut JNIEnv, _: jobject, _: jobject, _: jobject, _: usize) {}

fn main() {
    let callback: <VmObjectAlloc as RawEvent>::Callback = allocated;
    EventCallbacks::default().set::<VmObjectAlloc>(Some(callback));
}
