//! `IterateThroughHeap` and `FollowReferences`.

use std::ffi::c_void;
use std::ptr;

use jni::objects::{JClass, JObject};

use super::bare_threads::BareThreads;
use super::dead_objects::DeadObjects;
use super::items::{ArrayElements, HeapItem, HeapObject, HeapTags, ReferenceKind};
use super::oops::{Klass, Oop};
use super::walker::{Walk, Walker};
use crate::env::Jvmti;
use crate::env::aligned_stack::AlignedStack;
use crate::env::memory::{Temporary, slice, tagged};
use crate::sys::{jint, jlong};
use crate::{Error, ErrorCode, Result, sys};

/// What a heap walk reports. At first that is every object or reference, and no contents.
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct HeapQuery<'a> {
    tagged: Option<bool>,
    class_tagged: Option<bool>,
    class: Option<&'a JClass<'a>>,
    fields: bool,
    arrays: bool,
    strings: bool,
}

impl<'a> HeapQuery<'a> {
    /// Every object or reference, and no contents.
    pub fn new() -> Self {
        Self::default()
    }

    /// Only objects that have a tag, or with `false`, that have none.
    pub fn tagged(self, is_tagged: bool) -> Self {
        Self { tagged: Some(is_tagged), ..self }
    }

    /// Only objects whose class has a tag, or with `false`, has none.
    pub fn class_tagged(self, is_tagged: bool) -> Self {
        Self { class_tagged: Some(is_tagged), ..self }
    }

    /// Only objects of exactly this class, and not of its subclasses. Such a walk is refused in an event without JNI.
    pub fn class(self, class: &'a JClass<'a>) -> Self {
        Self { class: Some(class), ..self }
    }

    /// Also each [`HeapItem::Field`].
    pub fn fields(self) -> Self {
        Self { fields: true, ..self }
    }

    /// Also each [`HeapItem::Array`].
    pub fn arrays(self) -> Self {
        Self { arrays: true, ..self }
    }

    /// Also each [`HeapItem::String`].
    pub fn strings(self) -> Self {
        Self { strings: true, ..self }
    }

    /// JVMTI's bits name what is left out.
    fn filter(&self) -> jint {
        let bit = |wanted: Option<bool>, tagged, untagged| {
            wanted.map_or(0, |is| if is { untagged } else { tagged })
        };
        bit(self.tagged, sys::JVMTI_HEAP_FILTER_TAGGED, sys::JVMTI_HEAP_FILTER_UNTAGGED)
            | bit(
                self.class_tagged,
                sys::JVMTI_HEAP_FILTER_CLASS_TAGGED,
                sys::JVMTI_HEAP_FILTER_CLASS_UNTAGGED,
            )
    }

    /// Each walk ignores the callback that belongs to the other.
    fn callbacks<F: Visitor>(&self) -> sys::jvmtiHeapCallbacks {
        sys::jvmtiHeapCallbacks {
            heap_iteration_callback: Some(on_object::<F>),
            heap_reference_callback: Some(on_reference::<F>),
            primitive_field_callback: self.fields.then_some(on_field::<F>),
            array_primitive_value_callback: self.arrays.then_some(on_array::<F>),
            string_primitive_value_callback: self.strings.then_some(on_string::<F>),
            ..Default::default()
        }
    }
}

impl Jvmti {
    /// Shows `visit` the objects in the heap, in no order. Unreachable ones may be among them.
    /// Needs [`TAG_OBJECTS`](crate::Capabilities::TAG_OBJECTS).
    ///
    /// `visit` runs on a thread of the JVM's while the application is stopped. There, JNI and nearly all of JVMTI
    /// give an error, and waiting for a lock that is held across a call into the JVM is a deadlock.
    /// A panic ends the walk and is returned as an error.
    ///
    /// CMS, and G1 before JDK 11, show objects that they are freeing, as does G1 before 21 without class unloading. Under those it is an error to give an object its
    /// first tag, or to ask for the strings of untagged ones. Under ZGC before JDK 16 it is one to add or remove a
    /// tag. [`follow_references`](Self::follow_references) can do all of that.
    pub fn iterate_through_heap<F>(&self, query: HeapQuery<'_>, visit: F) -> Result<()>
    where
        F: FnMut(HeapItem<'_>) -> Walk + Send,
    {
        let held = query.class.map(|class| self.hold_for_walk(class)).transpose()?;
        let (class, callbacks) =
            (held.as_ref().map_or(ptr::null_mut(), Temporary::as_raw), query.callbacks::<F>());
        let dead = &self.dead_objects()?;
        if query.strings && query.tagged != Some(true) {
            dead.refuse("read strings")?;
        }
        self.note_iteration();
        // SAFETY: the class is null or valid, and the callbacks are those for this closure's type.
        Walker::run(Visit { visit, guard: Guard::Dead(dead) }, |data| unsafe {
            call!(self, IterateThroughHeap, query.filter(), class, &raw const callbacks, data)
        })?;
        dead.check()
    }

    /// Shows `visit` the references that can be reached from `start`, or with `None` from the roots. A reference
    /// that `query` leaves out is followed all the same. From the roots, a virtual thread that is still being
    /// constructed is reported, and not entered.
    ///
    /// The rules of [`iterate_through_heap`](Self::iterate_through_heap) apply.
    pub fn follow_references<F>(
        &self,
        start: Option<&JObject<'_>>,
        query: HeapQuery<'_>,
        visit: F,
    ) -> Result<()>
    where
        F: FnMut(HeapItem<'_>) -> Walk + Send,
    {
        if start.is_some_and(|start| start.is_null()) {
            return Err(Error::with_code(ErrorCode::INVALID_OBJECT, "a heap walk cannot start at null"));
        }
        let held = query.class.map(|class| self.hold_for_walk(class)).transpose()?;
        let held_start = start.map(|start| self.hold_start(start)).transpose()?.flatten();
        let roots = if held_start.is_none() { self.root_guard(&query)? } else { None };
        let guard = roots.map_or(Guard::None, Guard::Roots);
        let (filter, class) = match guard {
            Guard::Roots(_) => (0, ptr::null_mut()),
            _ => (query.filter(), held.as_ref().map_or(ptr::null_mut(), Temporary::as_raw)),
        };
        let (start, callbacks) =
            (start.map_or(ptr::null_mut(), |start| start.as_raw()), query.callbacks::<F>());
        // SAFETY: the references are null or valid, and the callbacks are those for this closure's type.
        Walker::run(Visit { visit, guard }, |data| unsafe {
            call!(self, FollowReferences, filter, class, start, &raw const callbacks, data)
        })
    }

    /// Prepares a walk from the roots. The caller holds the query's class.
    fn root_guard(&self, query: &HeapQuery<'_>) -> Result<Option<RootGuard>> {
        self.note_walk();
        let Some(threads) = self.bare_threads()? else { return Ok(None) };
        let class = query.class.map(|class| self.klass_of(threads.layout, class)).transpose()?;
        Ok(Some(RootGuard { threads, tagged: query.tagged, class_tagged: query.class_tagged, class }))
    }

    /// HotSpot takes a weak reference that is cleared before the pause for the roots. Without JNI, nothing prevents that.
    pub(super) fn hold_start(&self, start: &JObject<'_>) -> Result<Option<Temporary<'_>>> {
        self.admit_jni().is_ok().then(|| self.hold_non_null(start)).transpose()
    }

    /// A weak reference would not keep the class until the pause begins, and null would stand for every class.
    pub(crate) fn hold_for_walk(&self, class: &JClass<'_>) -> Result<Temporary<'_>> {
        self.hold_or(class, ErrorCode::INVALID_CLASS, "the class of a heap walk is null, or was unloaded")
    }
}

trait Visitor: FnMut(HeapItem<'_>) -> Walk + Send {}

impl<F: FnMut(HeapItem<'_>) -> Walk + Send> Visitor for F {}

struct Visit<'a, F> {
    visit: F,
    guard: Guard<'a>,
}

enum Guard<'a> {
    None,
    Dead(&'a DeadObjects),
    Roots(RootGuard),
}

/// HotSpot follows a reference that its filters leave out, so a guarded walk does its own filtering.
struct RootGuard {
    threads: BareThreads,
    tagged: Option<bool>,
    class_tagged: Option<bool>,
    class: Option<Klass>,
}

impl RootGuard {
    /// # Safety
    /// As for [`Oop::of`].
    unsafe fn leaves_out(&self, object: HeapTags<'_>) -> bool {
        self.tagged == Some(object.tag() == 0)
            || self.class_tagged == Some(object.class_tag() == 0)
            // SAFETY: the caller vouches for the tags.
            || self.class.is_some_and(|class| class != self.threads.layout.klass(unsafe { Oop::of(object) }))
    }
}

/// Calls `show` with the walk's closure, unless the query leaves `object` out.
///
/// # Safety
/// `data` and `object` are the arguments of a running callback, in a walk with an `F`.
unsafe fn report<F: Visitor>(
    data: *mut c_void,
    object: HeapTags<'_>,
    show: impl FnOnce(&mut F) -> Walk,
) -> jint {
    // SAFETY: the caller vouches for the arguments, and only a JVM with a layout has a guard for roots.
    control(unsafe {
        Walker::<Visit<'_, F>>::step(data, |Visit { visit, guard }| match guard {
            Guard::Roots(guard) => {
                let next = if guard.leaves_out(object) { Walk::Continue } else { show(visit) };
                guard.threads.steer(object, next)
            }
            Guard::Dead(dead) => dead.watch(object, || show(visit)),
            Guard::None => show(visit),
        })
    })
}

fn control(next: Walk) -> jint {
    match next {
        Walk::Continue => sys::JVMTI_VISIT_OBJECTS,
        Walk::Skip => 0,
        Walk::Abort => sys::JVMTI_VISIT_ABORT,
    }
}

unsafe extern "system" fn on_object<F: Visitor>(
    class_tag: jlong,
    size: jlong,
    tag: *mut jlong,
    length: jint,
    data: *mut c_void,
) -> jint {
    let _aligned = AlignedStack::HERE;
    // SAFETY: these are the JVM's arguments in a walk with an `F`.
    unsafe {
        let object = HeapObject::new(tag, class_tag, size, length);
        report::<F>(data, object.tags, |visit| visit(HeapItem::Object(object)))
    }
}

unsafe extern "system" fn on_reference<F: Visitor>(
    kind: sys::jvmtiHeapReferenceKind,
    info: *const sys::jvmtiHeapReferenceInfo,
    class_tag: jlong,
    referrer_class_tag: jlong,
    size: jlong,
    tag: *mut jlong,
    referrer_tag: *mut jlong,
    length: jint,
    data: *mut c_void,
) -> jint {
    let _aligned = AlignedStack::HERE;
    // SAFETY: these are the JVM's arguments in a walk with an `F`. A root has a null `referrer_tag`.
    unsafe {
        let referrer = (!referrer_tag.is_null()).then(|| HeapTags::new(referrer_tag, referrer_class_tag));
        let object = HeapObject::new(tag, class_tag, size, length);
        let kind = ReferenceKind::new(kind, info);
        report::<F>(data, object.tags, |visit| visit(HeapItem::Reference { kind, referrer, object }))
    }
}

unsafe extern "system" fn on_field<F: Visitor>(
    kind: sys::jvmtiHeapReferenceKind,
    info: *const sys::jvmtiHeapReferenceInfo,
    class_tag: jlong,
    tag: *mut jlong,
    value: sys::jvalue,
    value_type: sys::jvmtiPrimitiveType,
    data: *mut c_void,
) -> jint {
    let _aligned = AlignedStack::HERE;
    // SAFETY: these are the JVM's arguments in a walk with an `F`. The type is a primitive's descriptor.
    unsafe {
        let (holder, kind) = (HeapTags::new(tag, class_tag), ReferenceKind::new(kind, info));
        let value = tagged(value_type as u8, &value);
        report::<F>(data, holder, |visit| visit(HeapItem::Field { holder, kind, value }))
    }
}

unsafe extern "system" fn on_array<F: Visitor>(
    class_tag: jlong,
    size: jlong,
    tag: *mut jlong,
    count: jint,
    element_type: sys::jvmtiPrimitiveType,
    elements: *const c_void,
    data: *mut c_void,
) -> jint {
    let _aligned = AlignedStack::HERE;
    // SAFETY: these are the JVM's arguments in a walk with an `F`.
    unsafe {
        let object = HeapObject::new(tag, class_tag, size, count);
        report::<F>(data, object.tags, |visit| {
            let show = |elements: ArrayElements<'_>| visit(HeapItem::Array { object, elements });
            ArrayElements::with_copy(element_type, elements.cast(), count, show).unwrap_or(Walk::Skip)
        })
    }
}

unsafe extern "system" fn on_string<F: Visitor>(
    class_tag: jlong,
    size: jlong,
    tag: *mut jlong,
    text: *const sys::jchar,
    length: jint,
    data: *mut c_void,
) -> jint {
    let _aligned = AlignedStack::HERE;
    // SAFETY: these are the JVM's arguments in a walk with an `F`.
    unsafe {
        let object = HeapObject::new(tag, class_tag, size, -1);
        report::<F>(data, object.tags, |visit| visit(HeapItem::String { object, text: slice(text, length) }))
    }
}
