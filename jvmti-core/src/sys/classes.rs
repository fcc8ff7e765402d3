//! Classes and their methods.

use std::ffi::{c_char, c_uchar};

use super::{jclass, jint, jlocation};

// The bits of a class's status.
pub const JVMTI_CLASS_STATUS_VERIFIED: jint = 1;
pub const JVMTI_CLASS_STATUS_PREPARED: jint = 2;
pub const JVMTI_CLASS_STATUS_INITIALIZED: jint = 4;
pub const JVMTI_CLASS_STATUS_ERROR: jint = 8;
pub const JVMTI_CLASS_STATUS_ARRAY: jint = 16;
pub const JVMTI_CLASS_STATUS_PRIMITIVE: jint = 32;

/// A class and its new bytes, for `RedefineClasses`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct jvmtiClassDefinition {
    pub klass: jclass,
    pub class_byte_count: jint,
    pub class_bytes: *const c_uchar,
}

/// The bytecode position at which a source line begins.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct jvmtiLineNumberEntry {
    pub start_location: jlocation,
    pub line_number: jint,
}

/// A local variable, and the stretch of bytecode in which it has a value.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct jvmtiLocalVariableEntry {
    pub start_location: jlocation,
    pub length: jint,
    pub name: *mut c_char,
    pub signature: *mut c_char,
    pub generic_signature: *mut c_char,
    pub slot: jint,
}
