//! A place in a method.

use crate::MethodId;

/// A place in a method.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(C)] // The layout of `jvmtiFrameInfo`.
pub struct Frame {
    method: MethodId,
    location: i64,
}

impl Frame {
    /// The place at a bytecode index of `method`.
    pub fn new(method: MethodId, location: i64) -> Self {
        Self { method, location }
    }

    /// The method.
    pub fn method(&self) -> MethodId {
        self.method
    }

    /// The bytecode index, or -1 in a native method.
    pub fn location(&self) -> i64 {
        self.location
    }
}
