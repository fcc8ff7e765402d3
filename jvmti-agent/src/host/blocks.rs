//! The memory that a host has given to its agents.

use std::collections::HashMap;
use std::ptr;
use std::sync::Mutex;

use super::{Status, lock};
use crate::ErrorCode;

/// As aligned as what `malloc` gives.
#[repr(align(16))]
pub(super) struct Unit(#[expect(dead_code, reason = "only its size counts")] [u8; 16]);

/// The blocks by address. Each is the capacity of an empty vector.
#[derive(Default)]
pub(super) struct Memory(Mutex<HashMap<usize, Vec<Unit>>>);

impl Memory {
    pub(super) fn allocate(&self, size: usize) -> Status<*mut u8> {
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
