//! What can be asked of any object.

use jni::objects::JObject;

use crate::Result;
use crate::env::Jvmti;

impl Jvmti {
    /// The bytes that the object itself takes in the heap, without those that it refers to.
    pub fn object_size(&self, object: &JObject<'_>) -> Result<u64> {
        // SAFETY: the reference is valid, and the JVM refuses null.
        unsafe { get!(self, GetObjectSize, object.as_raw()) }.map(|size: i64| size as u64)
    }

    /// A hash code that stays the same for the object's life, and that other objects may share. No Java runs.
    ///
    /// HotSpot gives a clone a new one after its `SampledObjectAlloc`.
    pub fn object_hash_code(&self, object: &JObject<'_>) -> Result<i32> {
        // SAFETY: the reference is valid, and the JVM refuses null.
        unsafe { get!(self, GetObjectHashCode, object.as_raw()) }
    }
}
