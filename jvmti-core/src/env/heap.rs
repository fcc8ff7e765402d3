//! Tags, collection and allocation sampling.

use std::ptr;
use std::sync::atomic::Ordering;

use jni::Env;
use jni::objects::JObject;

use super::Jvmti;
use super::memory::{Array, Locals};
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

    /// The objects that have one of `tags`, each with its tag, in no order. Unreachable ones may be among them.
    /// Needs [`TAG_OBJECTS`](crate::Capabilities::TAG_OBJECTS).
    pub fn objects_with_tags<'l>(&self, env: &mut Env<'l>, tags: &[i64]) -> Result<Vec<(JObject<'l>, i64)>> {
        let illegal =
            |why| Error::with_code(ErrorCode::ILLEGAL_ARGUMENT, format_args!("cannot look for {why}"));
        if tags.contains(&0) {
            return Err(illegal("the tag 0, which stands for no tag"));
        }
        // HotSpot reports an object once for each time that its tag is listed.
        let mut tags = tags.to_vec();
        tags.sort_unstable();
        tags.dedup();
        let length = sys::jint::try_from(tags.len()).map_err(|_| illegal("2^31 tags or more"))?;
        let locals = Locals::new(env);
        let (mut count, mut objects, mut found) = (0, ptr::null_mut(), ptr::null_mut());
        // SAFETY: there are `length` tags. The results are two arrays of `count` values that are ours to free, the
        // first of new local references.
        unsafe {
            call!(
                self,
                GetObjectsWithTags,
                length,
                tags.as_ptr(),
                &raw mut count,
                &raw mut objects,
                &raw mut found
            )?;
            let (objects, found) = (Array::new(self, objects, count), Array::new(self, found, count));
            Ok(locals.all::<JObject<'_>>(&objects).into_iter().zip(found.iter().copied()).collect())
        }
    }

    /// Collects as much garbage as the JVM can, and waits for that. Finalizers are not run.
    ///
    /// It is an error from `VmDeath` on: a concurrent collector has stopped by then, and the wait would never end.
    pub fn force_garbage_collection(&self) -> Result<()> {
        if self.0.is_dying.load(Ordering::Acquire) {
            return Err(Error::with_code(
                ErrorCode::WRONG_PHASE,
                "the JVM is shutting down and cannot collect garbage; `follow_references` finds the live objects",
            ));
        }
        // SAFETY: there are no arguments.
        unsafe { call!(self, ForceGarbageCollection) }
    }

    /// Sets the mean number of bytes between `SampledObjectAlloc` events. With 0, every allocation is one.
    /// A running thread may take it up only after its next sample. Needs JDK 11 and
    /// [`GENERATE_SAMPLED_OBJECT_ALLOC_EVENTS`](crate::Capabilities::GENERATE_SAMPLED_OBJECT_ALLOC_EVENTS).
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
