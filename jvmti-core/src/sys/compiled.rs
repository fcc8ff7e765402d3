//! What CompiledMethodLoad says about machine code, with the records of `jvmticmlr.h`.

use std::ffi::{c_char, c_void};

use super::{jint, jlocation, jmethodID};

/// The bytecode position behind the machine code from an address on.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct jvmtiAddrLocationMap {
    pub start_address: *const c_void,
    pub location: jlocation,
}

// Versions of the records.
pub const JVMTI_CMLR_MAJOR_VERSION_1: jint = 0x00000001;
pub const JVMTI_CMLR_MINOR_VERSION_0: jint = 0x00000000;
pub const JVMTI_CMLR_MAJOR_VERSION: jint = 0x00000001;
pub const JVMTI_CMLR_MINOR_VERSION: jint = 0x00000000;

/// Which record a header begins.
pub type jvmtiCMLRKind = u32;
pub const JVMTI_CMLR_DUMMY: jvmtiCMLRKind = 1;
pub const JVMTI_CMLR_INLINE_INFO: jvmtiCMLRKind = 2;

/// The start of each record in the list that `compile_info` points to.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct jvmtiCompiledMethodLoadRecordHeader {
    pub kind: jvmtiCMLRKind,
    pub majorinfoversion: jint,
    pub minorinfoversion: jint,
    pub next: *mut jvmtiCompiledMethodLoadRecordHeader,
}

/// The Java frames at one machine address, innermost first.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct PCStackInfo {
    pub pc: *mut c_void,
    pub numstackframes: jint,
    pub methods: *mut jmethodID,
    pub bcis: *mut jint,
}

/// The record that says what was inlined where.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct jvmtiCompiledMethodLoadInlineRecord {
    pub header: jvmtiCompiledMethodLoadRecordHeader,
    pub numpcs: jint,
    pub pcinfo: *mut PCStackInfo,
}

/// A record that holds only a message.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct jvmtiCompiledMethodLoadDummyRecord {
    pub header: jvmtiCompiledMethodLoadRecordHeader,
    pub message: [c_char; 50],
}
