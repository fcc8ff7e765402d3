//! Tags and collection.

use std::ptr;
use std::sync::atomic::Ordering;

use jni::Env;
use jni::objects::JObject;

use super::phantoms::Tagged;
use crate::env::Jvmti;
use crate::env::memory::{Array, Locals};
use crate::env::thread_flags::ThreadFlag;
use crate::{Error, ErrorCode, Result, VmKind};

impl Jvmti {
    /// Tags an object, or with 0 removes its tag. Needs [`TAG_OBJECTS`](crate::Capabilities::TAG_OBJECTS).
    ///
    /// From JDK 21 on, HotSpot finds a tag by the object's hash code, which a clone loses after its `SampledObjectAlloc`.
    /// Only `objects_with_tags` and `ObjectFree` then show a tag from that event. A `weak_ref` has no such limit.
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
    ///
    /// What only looks like an object is left out: the `Class` of a class that is not loaded, CDS's array of those, and the free part of an
    /// allocation buffer. Before JDK 19, finding the latter among `int[]` and plain `Object`s takes a walk of the heap,
    /// if the agent has walked it and any agent has iterated over it. One that only another thread's local reference holds
    /// is then left out too. Under G1, the first call after an iteration has given new tags takes another iteration.
    pub fn objects_with_tags<'l>(&self, env: &mut Env<'l>, tags: &[i64]) -> Result<Vec<(JObject<'l>, i64)>> {
        if tags.contains(&0) {
            return Err(Error::with_code(
                ErrorCode::ILLEGAL_ARGUMENT,
                "cannot look for the tag 0, which stands for no tag",
            ));
        }
        // HotSpot reports an object once for each time that its tag is listed.
        let mut tags = tags.to_vec();
        tags.sort_unstable();
        tags.dedup();
        let locals = Locals::new(env);
        let turn = self.turn_among_fillers()?;
        turn.as_ref().map_or(Ok(()), |turn| self.untag_fillers(turn))?;
        let found = self.tagged_in(self, &tags)?;
        drop(turn);
        let found = self.without_phantoms(found)?;
        locals.account_for(found.len());
        // SAFETY: each is a local reference in the top frame, which nothing else deletes.
        Ok(found
            .into_iter()
            .map(|(object, tag)| (unsafe { locals.one::<JObject<'_>>(object.into_raw()) }, tag))
            .collect())
    }

    /// All that has one of `tags` in `environment`.
    pub(crate) fn tagged_in(&self, environment: &Self, tags: &[i64]) -> Result<Vec<Tagged<'_>>> {
        let length = crate::env::arguments::length("tags", tags.len())?;
        let (mut count, mut objects, mut found) = (0, ptr::null_mut(), ptr::null_mut());
        // SAFETY: there are `length` tags. The results are two arrays of `count` values that are ours to free, the
        // first of new local references.
        unsafe {
            call!(
                environment,
                GetObjectsWithTags,
                length,
                tags.as_ptr(),
                &raw mut count,
                &raw mut objects,
                &raw mut found
            )?;
            let (objects, found) =
                (Array::new(environment, objects, count), Array::new(environment, found, count));
            Ok(self.temporaries(&objects).into_iter().zip(found.iter().copied()).collect())
        }
    }

    /// Collects as much garbage as the JVM can, and waits for that. Finalizers are not run.
    ///
    /// It is an error from `VmDeath` on: a concurrent collector has stopped by then, and the wait would never end.
    /// On JDK 8 it is also one in `MonitorWaited`, and in an event for contention on the collector's own lock.
    pub fn force_garbage_collection(&self) -> Result<()> {
        if self.0.is_dying.load(Ordering::Acquire) {
            return Err(Error::with_code(
                ErrorCode::WRONG_PHASE,
                "the JVM is shutting down and cannot collect garbage; `follow_references` finds the live objects",
            ));
        }
        self.admit_collection()?;
        // SAFETY: there are no arguments.
        unsafe { call!(self, ForceGarbageCollection) }
    }

    /// Call it before one, and before an allocation outside `with_jni`. JDK 8 takes a Java lock for each collection.
    pub(crate) fn admit_collection(&self) -> Result<()> {
        let is_at_lock = ThreadFlag::Collecting.is_current() || ThreadFlag::Waking.is_current();
        if is_at_lock && self.vm_kind() == VmKind::HotSpot && self.version().jdk() < 9 {
            return Err(Error::msg(
                "JDK 8 cannot collect garbage or allocate in MonitorWaited, or in an event for the collector's lock",
            ));
        }
        Ok(())
    }
}
