//! What a heap walk shows to its closure.

use std::cell::Cell;

use jni::JValue;

use crate::{MethodId, sys};

/// One report of a heap walk.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum HeapItem<'a> {
    /// An object. Only [`iterate_through_heap`](crate::Jvmti::iterate_through_heap) reports these.
    Object(HeapObject<'a>),
    /// A reference. Only [`follow_references`](crate::Jvmti::follow_references) reports these.
    #[non_exhaustive]
    Reference {
        /// Where it is held.
        kind: ReferenceKind,
        /// The object that holds it, or `None` for a root. It may be `object` itself.
        referrer: Option<HeapTags<'a>>,
        /// The object that it points to.
        object: HeapObject<'a>,
    },
    /// A primitive field, if the query asks for [`fields`](crate::HeapQuery::fields).
    #[non_exhaustive]
    Field {
        /// The object, or for a static field the class.
        holder: HeapTags<'a>,
        /// [`ReferenceKind::Field`] or [`ReferenceKind::StaticField`].
        kind: ReferenceKind,
        /// The field's value.
        value: JValue<'a>,
    },
    /// The contents of a primitive array, if the query asks for [`arrays`](crate::HeapQuery::arrays).
    #[non_exhaustive]
    Array {
        /// The array.
        object: HeapObject<'a>,
        /// A copy of its elements.
        elements: ArrayElements<'a>,
    },
    /// The contents of a `String`, if the query asks for [`strings`](crate::HeapQuery::strings).
    #[non_exhaustive]
    String {
        /// The string.
        object: HeapObject<'a>,
        /// Its UTF-16 text, which may have unpaired surrogates.
        text: &'a [u16],
    },
}

/// The tags of an object and of its class. 0 stands for no tag.
#[derive(Clone, Copy, Debug)]
pub struct HeapTags<'a> {
    // A cell, because for an object that refers to itself the JVM passes one address twice.
    tag: &'a Cell<i64>,
    class_tag: i64,
}

impl HeapTags<'_> {
    /// # Safety
    /// `tag` is a tag pointer of a running heap callback, which the value does not outlive.
    pub(crate) unsafe fn new(tag: *mut sys::jlong, class_tag: i64) -> Self {
        // SAFETY: a cell has its value's layout, and the JVM leaves the tag alone until the callback returns.
        Self { tag: unsafe { &*tag.cast() }, class_tag }
    }

    /// Where the JVM keeps the tag during the callback.
    pub(super) fn address(&self) -> usize {
        self.tag.as_ptr().addr()
    }

    /// The object's tag.
    pub fn tag(&self) -> i64 {
        self.tag.get()
    }

    /// Tags the object, or with 0 removes its tag.
    pub fn set_tag(&self, tag: i64) {
        self.tag.set(tag);
    }

    /// The tag of the object's class.
    pub fn class_tag(&self) -> i64 {
        self.class_tag
    }
}

/// An object in a heap walk. To use it with JNI afterwards, tag it and call
/// [`objects_with_tags`](crate::Jvmti::objects_with_tags).
#[derive(Clone, Copy, Debug)]
pub struct HeapObject<'a> {
    pub(super) tags: HeapTags<'a>,
    size: i64,
    length: sys::jint,
}

impl HeapObject<'_> {
    /// # Safety
    /// As for [`HeapTags::new`].
    pub(crate) unsafe fn new(tag: *mut sys::jlong, class_tag: i64, size: i64, length: sys::jint) -> Self {
        // SAFETY: the caller vouches for `tag`.
        Self { tags: unsafe { HeapTags::new(tag, class_tag) }, size, length }
    }

    /// The object's tag, or 0.
    pub fn tag(&self) -> i64 {
        self.tags.tag()
    }

    /// Tags the object, or with 0 removes its tag.
    pub fn set_tag(&self, tag: i64) {
        self.tags.set_tag(tag);
    }

    /// The tag of the object's class, or 0.
    pub fn class_tag(&self) -> i64 {
        self.tags.class_tag()
    }

    /// The size in bytes, without the objects that it refers to.
    pub fn size(&self) -> u64 {
        self.size as u64
    }

    /// The length of an array. The `iterate_over_` functions do not report it.
    pub fn array_length(&self) -> Option<usize> {
        usize::try_from(self.length).ok()
    }
}

/// The elements of a primitive array.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum ArrayElements<'a> {
    /// A `boolean[]`, as bytes: native code can store values other than 0 and 1.
    Boolean(&'a [u8]),
    /// A `byte[]`.
    Byte(&'a [i8]),
    /// A `char[]`.
    Char(&'a [u16]),
    /// A `short[]`.
    Short(&'a [i16]),
    /// An `int[]`.
    Int(&'a [i32]),
    /// A `long[]`.
    Long(&'a [i64]),
    /// A `float[]`.
    Float(&'a [f32]),
    /// A `double[]`.
    Double(&'a [f64]),
}

impl ArrayElements<'_> {
    /// Lends a copy. A pause does not stop native code that writes to an array through `GetPrimitiveArrayCritical`.
    ///
    /// # Safety
    /// `items` points to `count` values of the type `of`.
    pub(crate) unsafe fn with_copy<T>(
        of: sys::jvmtiPrimitiveType,
        items: *const (),
        count: sys::jint,
        f: impl FnOnce(ArrayElements<'_>) -> T,
    ) -> Option<T> {
        // SAFETY: the caller vouches for the values, and every bit pattern is valid for each of these types.
        Some(unsafe {
            match of {
                sys::JVMTI_PRIMITIVE_TYPE_BOOLEAN => f(ArrayElements::Boolean(&copy(items, count))),
                sys::JVMTI_PRIMITIVE_TYPE_BYTE => f(ArrayElements::Byte(&copy(items, count))),
                sys::JVMTI_PRIMITIVE_TYPE_CHAR => f(ArrayElements::Char(&copy(items, count))),
                sys::JVMTI_PRIMITIVE_TYPE_SHORT => f(ArrayElements::Short(&copy(items, count))),
                sys::JVMTI_PRIMITIVE_TYPE_INT => f(ArrayElements::Int(&copy(items, count))),
                sys::JVMTI_PRIMITIVE_TYPE_LONG => f(ArrayElements::Long(&copy(items, count))),
                sys::JVMTI_PRIMITIVE_TYPE_FLOAT => f(ArrayElements::Float(&copy(items, count))),
                sys::JVMTI_PRIMITIVE_TYPE_DOUBLE => f(ArrayElements::Double(&copy(items, count))),
                _ => return None,
            }
        })
    }
}

/// # Safety
/// `items` points to `count` values of `T`, which may change meanwhile.
unsafe fn copy<T: Copy>(items: *const (), count: sys::jint) -> Vec<T> {
    let (count, mut copy) = (usize::try_from(count).unwrap_or(0), Vec::new());
    // A panic ends the walk with an error, where a failed allocation would end the process.
    assert!(copy.try_reserve_exact(count).is_ok(), "there is no memory for {count} array elements");
    // SAFETY: the caller vouches for the values.
    copy.extend((0..count).map(|index| unsafe { items.cast::<T>().add(index).read_volatile() }));
    copy
}

/// Where a reference is held.
///
/// A field's index counts the fields of all the class's interfaces, then those of its superclasses from `Object`
/// down, then its own, each class's in the order of [`class_fields`](crate::Jvmti::class_fields).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ReferenceKind {
    /// From an object to its class.
    Class,
    /// In the instance field with this index.
    Field(u32),
    /// In the array element with this index.
    ArrayElement(u32),
    /// From a class to its loader.
    ClassLoader,
    /// From a class to its signers.
    Signers,
    /// From a class to its protection domain.
    ProtectionDomain,
    /// From a class to one of its interfaces.
    Interface,
    /// In the static field with this index.
    StaticField(u32),
    /// In the resolved constant pool entry with this index.
    ConstantPool(u32),
    /// From a class to its superclass.
    Superclass,
    /// A root: a JNI global reference.
    JniGlobal,
    /// A root: a class of the JVM's own.
    SystemClass,
    /// A root: a monitor in use.
    Monitor,
    /// A root: a local variable or an operand of a Java method.
    StackLocal(StackRoot),
    /// A root: a JNI local reference.
    JniLocal(StackRoot),
    /// A root: a thread.
    Thread,
    /// Any other root, or a kind that this crate does not know.
    Other,
}

impl ReferenceKind {
    /// A kind that has no more detail than an index.
    pub(crate) fn indexed(kind: sys::jvmtiHeapReferenceKind, index: impl FnOnce() -> sys::jint) -> Self {
        match kind {
            sys::JVMTI_HEAP_REFERENCE_CLASS => Self::Class,
            sys::JVMTI_HEAP_REFERENCE_FIELD => Self::Field(index() as u32),
            sys::JVMTI_HEAP_REFERENCE_ARRAY_ELEMENT => Self::ArrayElement(index() as u32),
            sys::JVMTI_HEAP_REFERENCE_CLASS_LOADER => Self::ClassLoader,
            sys::JVMTI_HEAP_REFERENCE_SIGNERS => Self::Signers,
            sys::JVMTI_HEAP_REFERENCE_PROTECTION_DOMAIN => Self::ProtectionDomain,
            sys::JVMTI_HEAP_REFERENCE_INTERFACE => Self::Interface,
            sys::JVMTI_HEAP_REFERENCE_STATIC_FIELD => Self::StaticField(index() as u32),
            sys::JVMTI_HEAP_REFERENCE_CONSTANT_POOL => Self::ConstantPool(index() as u32),
            sys::JVMTI_HEAP_REFERENCE_SUPERCLASS => Self::Superclass,
            sys::JVMTI_HEAP_REFERENCE_JNI_GLOBAL => Self::JniGlobal,
            sys::JVMTI_HEAP_REFERENCE_SYSTEM_CLASS => Self::SystemClass,
            sys::JVMTI_HEAP_REFERENCE_MONITOR => Self::Monitor,
            sys::JVMTI_HEAP_REFERENCE_THREAD => Self::Thread,
            _ => Self::Other,
        }
    }

    /// # Safety
    /// The arguments are those of a running heap callback.
    pub(crate) unsafe fn new(
        kind: sys::jvmtiHeapReferenceKind,
        info: *const sys::jvmtiHeapReferenceInfo,
    ) -> Self {
        // SAFETY: `info` is read only for the kinds that come with one, and only the member that the kind selects.
        // The three members with an index have one layout.
        unsafe {
            match kind {
                sys::JVMTI_HEAP_REFERENCE_STACK_LOCAL => {
                    let local = (*info).stack_local;
                    Self::StackLocal(StackRoot {
                        thread_id: Some(local.thread_id),
                        location: Some(local.location),
                        ..StackRoot::new(local.thread_tag, local.depth, local.method, local.slot)
                    })
                }
                sys::JVMTI_HEAP_REFERENCE_JNI_LOCAL => {
                    let local = (*info).jni_local;
                    let root = StackRoot::new(local.thread_tag, local.depth, local.method, -1);
                    Self::JniLocal(StackRoot { thread_id: Some(local.thread_id), ..root })
                }
                _ => Self::indexed(kind, || (*info).field.index),
            }
        }
    }
}

/// The place of a reference on a thread's stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StackRoot {
    thread_tag: i64,
    thread_id: Option<i64>,
    depth: sys::jint,
    method: MethodId,
    location: Option<i64>,
    slot: sys::jint,
}

impl StackRoot {
    pub(crate) fn new(thread_tag: i64, depth: sys::jint, method: sys::jmethodID, slot: sys::jint) -> Self {
        Self { thread_tag, thread_id: None, depth, method: MethodId::new(method), location: None, slot }
    }

    pub(crate) fn forget_thread_tag(&mut self) {
        self.thread_tag = 0;
    }

    /// The tag of the thread, or 0.
    pub fn thread_tag(&self) -> i64 {
        self.thread_tag
    }

    /// The thread's `Thread.getId()`. The `iterate_over_` functions do not report it.
    pub fn thread_id(&self) -> Option<i64> {
        self.thread_id
    }

    /// The depth of the frame; 0 is the innermost.
    pub fn depth(&self) -> usize {
        usize::try_from(self.depth).unwrap_or(0)
    }

    /// The frame's method. A JNI local reference may belong to none.
    pub fn method(&self) -> Option<MethodId> {
        (!self.method.as_raw().is_null()).then_some(self.method)
    }

    /// The bytecode index in a Java method. The `iterate_over_` functions do not report it.
    pub fn location(&self) -> Option<i64> {
        self.location
    }

    /// The slot in a Java method's frame.
    pub fn slot(&self) -> Option<u32> {
        u32::try_from(self.slot).ok()
    }
}
