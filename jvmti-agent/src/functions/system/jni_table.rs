//! Replacing JNI's functions.

use crate::env::Jvmti;
use crate::env::memory::Array;
use crate::{Result, sys};

/// A copy of the JNI function table, freed when dropped.
///
/// It is as long as the running JVM's table, which may be shorter or longer than [`sys::jniNativeInterface`].
/// So it is reached through a pointer, one function at a time.
#[derive(Debug)]
pub struct JniFunctionTable {
    jvmti: Jvmti,
    table: *mut sys::jniNativeInterface,
}

impl JniFunctionTable {
    /// The copy, for reading and writing the functions that the running JVM has.
    pub fn as_raw(&self) -> *mut sys::jniNativeInterface {
        self.table
    }
}

impl Drop for JniFunctionTable {
    fn drop(&mut self) {
        // SAFETY: we own the allocation.
        drop(unsafe { Array::new(&self.jvmti, self.table, 0) });
    }
}

impl Jvmti {
    /// Copies the JNI function table.
    ///
    /// # Safety
    /// No other thread is replacing the table: the JVM copies it without a lock.
    pub unsafe fn jni_function_table(&self) -> Result<JniFunctionTable> {
        // SAFETY: the only argument is the result, and the caller rules out a race.
        let table = unsafe { get!(self, GetJNIFunctionTable) }?;
        Ok(JniFunctionTable { jvmti: self.clone(), table })
    }

    /// Replaces the JNI functions of every thread, by copying `table`.
    ///
    /// # Safety
    /// All native code in the process relies on these functions. Each must keep the contract of the one that it
    /// replaces, on any thread and until the process ends, and must not unwind.
    pub unsafe fn set_jni_function_table(&self, table: &JniFunctionTable) -> Result<()> {
        // SAFETY: the table has the JVM's own length, and the caller vouches for its functions.
        unsafe { call!(self, SetJNIFunctionTable, table.table) }
    }
}
