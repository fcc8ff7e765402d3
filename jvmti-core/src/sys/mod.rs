//! The C interface of JVMTI, under its C names: what `jvmti.h` and `jvmticmlr.h` declare.
//!
//! C enums are plain integers here, because a newer JVM may pass values that this crate does not know.
//! [`jboolean`] is `jni`'s, which is `bool`: initialize an out-parameter before the call.
#![allow(non_camel_case_types, non_snake_case, non_upper_case_globals, reason = "the names are C's")]
#![allow(missing_docs, reason = "fields and constants mean what their C namesakes do")]

pub(crate) mod callbacks;
mod capabilities;
mod classes;
mod compiled;
mod extensions;
pub mod functions;
mod heap;
mod old_heap;
mod table;
mod threads;
mod vm;

pub use capabilities::*;
pub use classes::*;
pub use compiled::*;
pub use extensions::*;
pub use functions::FunctionInfo;
pub use heap::*;
pub use jni::sys::*;
pub use old_heap::*;
pub use table::*;
pub use threads::*;
pub use vm::*;

/// A JVMTI environment. As with [`JNIEnv`], functions take a pointer to it.
pub type jvmtiEnv = *const jvmtiInterface_1;
/// A reference to a `java.lang.Thread`.
pub type jthread = jobject;
/// A reference to a `java.lang.ThreadGroup`.
pub type jthreadGroup = jobject;
/// A position in a method, or -1 in a native one.
pub type jlocation = jlong;
/// The JNI function table.
pub type jniNativeInterface = JNINativeInterface_;
/// The callback table. Its function types are in [`raw`](crate::raw).
pub type jvmtiEventCallbacks = callbacks::EventCallbacks;
/// The number of an event. [`EventId`](crate::EventId) has the values.
pub type jvmtiEvent = u32;
/// The result of every JVMTI function.
pub type jvmtiError = u32;

jvmti_macros::raw_error_constants!();

/// What a [`jrawMonitorID`] points to. Only the JVM knows its contents.
#[repr(C)]
#[derive(Debug)]
pub struct _jrawMonitorID {
    _opaque: [u8; 0],
}

/// A lock that the JVM provides and that belongs to no Java object.
pub type jrawMonitorID = *mut _jrawMonitorID;
