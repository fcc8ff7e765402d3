//! The heap walks of JVMTI 1.0.

use std::ffi::c_void;

use jni::objects::{JClass, JObject};

use super::bare_threads::BareThreads;
use super::items::{HeapObject, ReferenceKind, StackRoot};
use super::walker::{Walk, Walker};
use crate::env::Jvmti;
use crate::env::aligned_stack::AlignedStack;
use crate::sys::{jint, jlong, jvmtiIterationControl};
use crate::{Result, sys};

type ReferenceVisitor<'a> = &'a mut (dyn FnMut(ReferenceKind, Option<i64>, HeapObject<'_>) -> Walk + Send);

/// The older heap walks. The rules of [`iterate_through_heap`](Self::iterate_through_heap) apply to each.
impl Jvmti {
    /// Shows `visit` every object, or with `Some` only those that are tagged or untagged.
    pub fn iterate_over_heap<F>(&self, is_tagged: Option<bool>, visit: F) -> Result<()>
    where
        F: FnMut(HeapObject<'_>) -> Walk + Send,
    {
        // SAFETY: the callback is the one for the data.
        self.iterate(visit, |callback, data| unsafe {
            call!(self, IterateOverHeap, filter(is_tagged), Some(callback), data)
        })
    }

    /// As [`iterate_over_heap`](Self::iterate_over_heap), for the instances of a class and of its subclasses.
    /// It is refused in an event without JNI.
    pub fn iterate_over_instances_of_class<F>(
        &self,
        class: &JClass<'_>,
        is_tagged: Option<bool>,
        visit: F,
    ) -> Result<()>
    where
        F: FnMut(HeapObject<'_>) -> Walk + Send,
    {
        let class = self.hold_for_walk(class)?;
        // SAFETY: the class is held, and the callback is the one for the data.
        self.iterate(visit, |callback, data| unsafe {
            call!(self, IterateOverInstancesOfClass, class.as_raw(), filter(is_tagged), Some(callback), data)
        })
    }

    fn iterate(
        &self,
        mut visit: impl FnMut(HeapObject<'_>) -> Walk + Send,
        walk: impl FnOnce(sys::jvmtiHeapObjectCallback, *const c_void) -> Result<()>,
    ) -> Result<()> {
        let dead = self.dead_objects()?;
        let watched: ObjectVisitor<'_> = &mut |object| dead.watch(object.tags, || visit(object));
        self.note_iteration();
        Walker::run(watched, |data| walk(on_object, data))?;
        dead.check()
    }

    /// Shows `visit` each reference that can be reached from the roots: its kind, the tag of the object that holds
    /// it (`None` for a root), and the object that it points to. A superclass comes as [`ReferenceKind::Class`].
    /// A virtual thread that is still being constructed is reported, and not entered.
    pub fn iterate_over_reachable_objects<F>(&self, visit: F) -> Result<()>
    where
        F: FnMut(ReferenceKind, Option<i64>, HeapObject<'_>) -> Walk + Send,
    {
        self.note_walk();
        // SAFETY: each callback is for such a visitor.
        walk_references(self.bare_threads()?, visit, |data| unsafe {
            call!(
                self,
                IterateOverReachableObjects,
                Some(on_root),
                Some(on_stack_root),
                Some(on_reference),
                data
            )
        })
    }

    /// As [`iterate_over_reachable_objects`](Self::iterate_over_reachable_objects), from `start`.
    pub fn iterate_over_objects_reachable_from_object<F>(&self, start: &JObject<'_>, visit: F) -> Result<()>
    where
        F: FnMut(ReferenceKind, Option<i64>, HeapObject<'_>) -> Walk + Send,
    {
        let held = self.hold_start(start)?;
        let guard = if held.is_none() { self.bare_threads()? } else { None };
        // SAFETY: the JVM refuses a null object, and the callback is for such a visitor.
        walk_references(guard, visit, |data| unsafe {
            call!(self, IterateOverObjectsReachableFromObject, start.as_raw(), Some(on_reference), data)
        })
    }
}

/// Lends `walk` the data of a [`ReferenceVisitor`], which keeps out of the threads that `guard` knows.
fn walk_references(
    guard: Option<BareThreads>,
    mut visit: impl FnMut(ReferenceKind, Option<i64>, HeapObject<'_>) -> Walk + Send,
    walk: impl FnOnce(*const c_void) -> Result<()>,
) -> Result<()> {
    let steered: ReferenceVisitor<'_> = &mut |kind, referrer, object| {
        let next = visit(kind, referrer, object);
        // SAFETY: this runs in the callback for `object`.
        guard.as_ref().map_or(next, |guard| unsafe { guard.steer(object.tags, next) })
    };
    Walker::run(steered, walk)
}

fn filter(is_tagged: Option<bool>) -> sys::jvmtiHeapObjectFilter {
    match is_tagged {
        Some(true) => sys::JVMTI_HEAP_OBJECT_TAGGED,
        Some(false) => sys::JVMTI_HEAP_OBJECT_UNTAGGED,
        None => sys::JVMTI_HEAP_OBJECT_EITHER,
    }
}

fn control(next: Walk) -> jvmtiIterationControl {
    match next {
        Walk::Continue => sys::JVMTI_ITERATION_CONTINUE,
        Walk::Skip => sys::JVMTI_ITERATION_IGNORE,
        Walk::Abort => sys::JVMTI_ITERATION_ABORT,
    }
}

type ObjectVisitor<'a> = &'a mut (dyn FnMut(HeapObject<'_>) -> Walk + Send);

unsafe extern "system" fn on_object(
    class_tag: jlong,
    size: jlong,
    tag: *mut jlong,
    data: *mut c_void,
) -> jvmtiIterationControl {
    let _aligned = AlignedStack::HERE;
    // SAFETY: these are the JVM's arguments in a walk with such a visitor.
    control(unsafe {
        Walker::<ObjectVisitor<'_>>::step(data, |visit| visit(HeapObject::new(tag, class_tag, size, -1)))
    })
}

unsafe extern "system" fn on_root(
    kind: sys::jvmtiHeapRootKind,
    class_tag: jlong,
    size: jlong,
    tag: *mut jlong,
    data: *mut c_void,
) -> jvmtiIterationControl {
    let _aligned = AlignedStack::HERE;
    let kind = match kind {
        sys::JVMTI_HEAP_ROOT_JNI_GLOBAL => ReferenceKind::JniGlobal,
        sys::JVMTI_HEAP_ROOT_SYSTEM_CLASS => ReferenceKind::SystemClass,
        sys::JVMTI_HEAP_ROOT_MONITOR => ReferenceKind::Monitor,
        sys::JVMTI_HEAP_ROOT_THREAD => ReferenceKind::Thread,
        _ => ReferenceKind::Other,
    };
    // SAFETY: these are the JVM's arguments in a walk with such a visitor.
    control(unsafe {
        Walker::<ReferenceVisitor<'_>>::step(data, |visit| {
            visit(kind, None, HeapObject::new(tag, class_tag, size, -1))
        })
    })
}

unsafe extern "system" fn on_stack_root(
    kind: sys::jvmtiHeapRootKind,
    class_tag: jlong,
    size: jlong,
    tag: *mut jlong,
    thread_tag: jlong,
    depth: jint,
    method: sys::jmethodID,
    slot: jint,
    data: *mut c_void,
) -> jvmtiIterationControl {
    let _aligned = AlignedStack::HERE;
    let kind = match kind {
        sys::JVMTI_HEAP_ROOT_JNI_LOCAL => {
            ReferenceKind::JniLocal(StackRoot::new(thread_tag, depth, method, -1))
        }
        _ => ReferenceKind::StackLocal(StackRoot::new(thread_tag, depth, method, slot)),
    };
    // SAFETY: these are the JVM's arguments in a walk with such a visitor.
    control(unsafe {
        Walker::<ReferenceVisitor<'_>>::step(data, |visit| {
            visit(kind, None, HeapObject::new(tag, class_tag, size, -1))
        })
    })
}

unsafe extern "system" fn on_reference(
    kind: sys::jvmtiObjectReferenceKind,
    class_tag: jlong,
    size: jlong,
    tag: *mut jlong,
    referrer_tag: jlong,
    index: jint,
    data: *mut c_void,
) -> jvmtiIterationControl {
    let _aligned = AlignedStack::HERE;
    // The newer walks kept these kinds' numbers.
    let kind = ReferenceKind::indexed(kind, || index);
    // SAFETY: these are the JVM's arguments in a walk with such a visitor.
    control(unsafe {
        Walker::<ReferenceVisitor<'_>>::step(data, |visit| {
            visit(kind, Some(referrer_tag), HeapObject::new(tag, class_tag, size, -1))
        })
    })
}
