//! Tags, collection and allocation sampling.

use jni::objects::JObject;

use super::Jvmti;
use crate::{Error, ErrorCode, Result, sys};

impl Jvmti {
    /// Tags an object, or with 0 removes its tag. Needs [`TAG_OBJECTS`](crate::Capabilities::TAG_OBJECTS).
    pub fn set_tag(&self, object: &JObject<'_>, tag: i64) -> Result<()> {
        // SAFETY: the reference is valid, and the JVM refuses null.
        unsafe { call!(self, SetTag, object.as_raw(), tag) }
    }

    /// An object's tag, or 0. Needs [`TAG_OBJECTS`](crate::Capabilities::TAG_OBJECTS).
    pub fn tag(&self, object: &JObject<'_>) -> Result<i64> {
        // SAFETY: the reference is valid, and the JVM refuses null.
        unsafe { get!(self, GetTag, object.as_raw()) }
    }

    /// Sets the mean number of bytes between `SampledObjectAlloc` events. With 0, every allocation is one.
    pub fn set_heap_sampling_interval(&self, bytes: u32) -> Result<()> {
        let bytes = sys::jint::try_from(bytes).map_err(|_| {
            Error::with_code(
                ErrorCode::ILLEGAL_ARGUMENT,
                format_args!("a sampling interval of {bytes} bytes is not below 2 GiB"),
            )
        })?;
        // SAFETY: the argument is a number.
        unsafe { call!(self, SetHeapSamplingInterval, bytes) }
    }
}
