//! The memory that agents get.

use std::ffi::c_char;

use jni::strings::JNIString;

use super::arguments::{Out, count};
use super::blocks::Unit;
use super::environment::Environment;
use super::{Status, Vm};
use crate::{ErrorCode, sys};

impl<V: Vm> Environment<V> {
    pub(super) fn allocate(&self, size: sys::jlong, out: Out<*mut u8>) -> Status {
        if size < 0 {
            return Err(ErrorCode::ILLEGAL_ARGUMENT);
        }
        let size = size.try_into().map_err(|_| ErrorCode::OUT_OF_MEMORY)?;
        out.put(self.events().owner().memory.allocate(size)?)
    }

    pub(super) fn deallocate(&self, memory: *mut u8) -> Status {
        self.events().owner().memory.release(memory)
    }

    /// A copy in modified UTF-8, for the agent to deallocate.
    pub(super) fn text(&self, text: &str) -> Status<*mut c_char> {
        Ok(self.copy(JNIString::new(text).as_cstr().to_bytes_with_nul())?.cast())
    }

    pub(super) fn put_array<T: Copy>(
        &self,
        values: &[T],
        length: Out<sys::jint>,
        out: Out<*mut T>,
    ) -> Status {
        length.put(count(values.len())?)?;
        out.put(self.copy(values)?)
    }

    pub(super) fn copy<T: Copy>(&self, values: &[T]) -> Status<*mut T> {
        const { assert!(align_of::<T>() <= align_of::<Unit>()) };
        let copy = self.events().owner().memory.allocate(size_of_val(values))?.cast::<T>();
        if !copy.is_null() {
            // SAFETY: the block is new, aligned, and as large as `values`.
            unsafe { copy.copy_from_nonoverlapping(values.as_ptr(), values.len()) };
        }
        Ok(copy)
    }
}
