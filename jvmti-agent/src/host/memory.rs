//! The memory that agents get.

use std::collections::HashMap;
use std::ffi::c_char;
use std::ptr;
use std::sync::Mutex;

use jni::strings::JNIString;

use super::arguments::{Out, count};
use super::environment::Environment;
use super::{Status, Vm, lock};
use crate::{ErrorCode, sys};

/// As aligned as what `malloc` gives.
#[repr(align(16))]
struct Unit(#[expect(dead_code, reason = "only its size counts")] [u8; 16]);

/// The blocks by address. Each is the capacity of an empty vector.
#[derive(Default)]
pub(super) struct Memory(Mutex<HashMap<usize, Vec<Unit>>>);

impl Memory {
    fn allocate(&self, size: usize) -> Status<*mut u8> {
        if size == 0 {
            return Ok(ptr::null_mut());
        }
        let mut block = Vec::<Unit>::new();
        block.try_reserve_exact(size.div_ceil(size_of::<Unit>())).map_err(|_| ErrorCode::OUT_OF_MEMORY)?;
        let memory = block.as_mut_ptr().cast::<u8>();
        lock(&self.0).insert(memory.addr(), block);
        Ok(memory)
    }

    pub(super) fn release(&self, memory: *mut u8) -> Status {
        let is_known = memory.is_null() || lock(&self.0).remove(&memory.addr()).is_some();
        is_known.then_some(()).ok_or(ErrorCode::ILLEGAL_ARGUMENT)
    }

    pub(super) fn outstanding(&self) -> usize {
        lock(&self.0).len()
    }
}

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

    fn copy<T: Copy>(&self, values: &[T]) -> Status<*mut T> {
        const { assert!(align_of::<T>() <= align_of::<Unit>()) };
        let copy = self.events().owner().memory.allocate(size_of_val(values))?.cast::<T>();
        if !copy.is_null() {
            // SAFETY: the block is new, aligned, and as large as `values`.
            unsafe { copy.copy_from_nonoverlapping(values.as_ptr(), values.len()) };
        }
        Ok(copy)
    }
}
