//! Memory and local references that the JVM hands over, released when dropped.

use std::ffi::c_char;
use std::ops::Deref;

use jni::objects::JObject;
use jni::refs::{Reference, TransparentReference};
use jni::strings::JNIStr;
use jni::{Env, JValue};

use super::Jvmti;
use super::pending::{restore, set_aside, without_pending};
use crate::{Error, Result, sys};

/// A pointer and a length as a slice. Null, or a length below 1, is an empty one.
///
/// # Safety
/// Otherwise `items` points to `length` values that stay valid and unchanged for `'a`.
#[inline]
pub(crate) unsafe fn slice<'a, T>(items: *const T, length: sys::jint) -> &'a [T] {
    match usize::try_from(length) {
        // SAFETY: the caller vouches for the values.
        Ok(length) if !items.is_null() => unsafe { std::slice::from_raw_parts(items, length) },
        _ => &[],
    }
}

/// An array in JVMTI's memory.
pub(crate) struct Array<'a, T> {
    jvmti: &'a Jvmti,
    items: *mut T,
    length: sys::jint,
}

impl<'a, T> Array<'a, T> {
    /// # Safety
    /// `items` is null, or an allocation of `jvmti` with `length` values that nothing else frees.
    pub(crate) unsafe fn new(jvmti: &'a Jvmti, items: *mut T, length: sys::jint) -> Self {
        Self { jvmti, items, length }
    }
}

impl<T> Deref for Array<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: `new` was promised these values, and we own them.
        unsafe { slice(self.items, self.length) }
    }
}

impl<T> Drop for Array<'_, T> {
    fn drop(&mut self) {
        if !self.items.is_null() {
            // SAFETY: we own the allocation. Deallocate works in every phase; if it fails, the memory just stays.
            let _ = unsafe { call!(self.jvmti, Deallocate, self.items.cast()) };
        }
    }
}

/// As `call!`, for a function whose last parameters receive a length and an array. Gives an [`Array`].
macro_rules! get_array {
    ($jvmti:expr, $function:ident $(, $arg:expr)* $(,)?) => {{
        let mut length = 0;
        get!($jvmti, $function $(, $arg)*, &raw mut length).map(|items| $crate::env::memory::Array::new($jvmti, items, length))
    }};
}
pub(crate) use get_array;

/// A string in JVMTI's memory. A null one reads as empty.
pub(crate) struct Text<'a>(Array<'a, c_char>);

impl<'a> Text<'a> {
    /// # Safety
    /// `text` is null, or an allocation of `jvmti` that ends in NUL and that nothing else frees.
    pub(crate) unsafe fn new(jvmti: &'a Jvmti, text: *mut c_char) -> Self {
        Self(Array { jvmti, items: text, length: 0 })
    }
}

impl Text<'_> {
    /// For a result that the JVM leaves null when there is none.
    pub(crate) fn non_empty(&self) -> Option<String> {
        (!self.to_bytes().is_empty()).then(|| self.to_string())
    }
}

impl Deref for Text<'_> {
    type Target = JNIStr;

    fn deref(&self) -> &JNIStr {
        // SAFETY: either pointer is to a string that lives as long as `self`.
        unsafe { JNIStr::from_ptr(if self.0.items.is_null() { c"".as_ptr() } else { self.0.items }) }
    }
}

/// A local reference that a helper needs for a moment. Left alone, it would pile up in a long callback.
pub(crate) struct Temporary<'a> {
    jvmti: &'a Jvmti,
    raw: sys::jobject,
}

impl<'a> Temporary<'a> {
    /// # Safety
    /// `raw` is null, or a local reference in the current frame that nothing else deletes. The value is dropped
    /// before that frame ends.
    pub(crate) unsafe fn new(jvmti: &'a Jvmti, raw: sys::jobject) -> Self {
        Self { jvmti, raw }
    }

    pub(crate) fn as_raw(&self) -> sys::jobject {
        self.raw
    }

    /// Leaves the reference to its frame.
    pub(crate) fn into_raw(self) -> sys::jobject {
        std::mem::ManuallyDrop::new(self).raw
    }

    /// # Safety
    /// The object is a `T`, and `T`'s lifetime is no longer than the borrow.
    pub(crate) unsafe fn view<T: TransparentReference>(&self) -> &T {
        // SAFETY: the caller vouches for the type, and `new` was promised a valid reference.
        unsafe { view(&self.raw) }
    }
}

impl Drop for Temporary<'_> {
    #[inline(never)]
    fn drop(&mut self) {
        if let (false, Ok(jni)) = (self.raw.is_null(), self.jvmti.attached_jni()) {
            // SAFETY: we own the reference. This runs no Java, and is allowed while an exception is pending.
            unsafe { raw_jni!(jni, DeleteLocalRef, self.raw) };
        }
    }
}

/// The top JNI frame, which receives the local references that a JVMTI function returns.
///
/// A stop that has become pending is set aside while this lives, since JNI could not be told of the references.
pub(crate) struct Locals<'e, 'l>(&'e Env<'l>, sys::jthrowable);

impl Drop for Locals<'_, '_> {
    fn drop(&mut self) {
        if !self.1.is_null() {
            // SAFETY: it is this thread's `JNIEnv`, and the reference comes from `set_aside`.
            unsafe { restore(self.0.get_raw(), self.1) };
        }
    }
}

impl<'e, 'l> Locals<'e, 'l> {
    /// Call this before the JVMTI function: `'l` is the life of its references only if `env` is the top frame.
    pub(crate) fn new(env: &'e mut Env<'l>) -> Self {
        env.assert_top();
        // SAFETY: whoever has an `Env` may use JNI.
        Self(env, unsafe { set_aside(env.get_raw()) })
    }

    /// # Safety
    /// `raw` is null, or a new local reference to a `T`.
    pub(crate) unsafe fn one<T: Reference>(&self, raw: sys::jobject) -> T::Kind<'l> {
        // SAFETY: the reference is in the top frame, which lasts for `'l`.
        unsafe { T::kind_from_raw(raw) }
    }

    /// # Safety
    /// As for [`one`](Self::one), for each.
    pub(crate) unsafe fn all<T: Reference>(&self, raw: &[sys::jobject]) -> Vec<T::Kind<'l>> {
        self.account_for(raw.len());
        // SAFETY: the caller vouches for each.
        raw.iter().map(|&raw| unsafe { self.one::<T>(raw) }).collect()
    }

    pub(crate) fn account_for(&self, count: usize) {
        // SAFETY: it is this thread's `JNIEnv`.
        unsafe { account_for(self.0.get_raw(), count) };
    }
}

/// Declares `count` references that exist already, or `-Xcheck:jni` on JDK 8 to 17 warns at the next JNI call.
///
/// # Safety
/// `jni` is the current thread's `JNIEnv`.
pub(crate) unsafe fn account_for(jni: *mut sys::JNIEnv, count: usize) {
    // HotSpot refuses a capacity above 65,536, and holds the references all the same.
    let capacity = (count + 32).min(65_536) as sys::jint;
    // SAFETY: the caller vouches for `jni`. Asking it for an exception first would itself warn.
    unsafe { without_pending(jni, || raw_jni!(jni, EnsureLocalCapacity, capacity)) };
}

impl Jvmti {
    /// Copies `bytes`, which are not empty, into memory that the JVM can free.
    pub(crate) fn allocate_copy(&self, bytes: &[u8]) -> Result<*mut u8> {
        // SAFETY: the JVM allocates that many bytes, or fails.
        let copy: *mut u8 = unsafe { get!(self, Allocate, bytes.len() as sys::jlong) }?;
        if copy.is_null() {
            return Err(Error::msg("Allocate gave no memory"));
        }
        // SAFETY: the allocation is new, and as long as `bytes`.
        unsafe { copy.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        Ok(copy)
    }
}

/// Views a raw reference as jni's type for it.
///
/// # Safety
/// `raw` is null or a reference to a `T`, and stays valid while it is borrowed.
#[inline]
pub(crate) unsafe fn view<T: TransparentReference>(raw: &sys::jobject) -> &T {
    // SAFETY: a `TransparentReference` has the layout of a `jobject`.
    unsafe { &*std::ptr::from_ref(raw).cast() }
}

/// # Safety
/// `value` holds the type whose descriptor starts with `tag`, and a reference in it stays valid while borrowed.
pub(crate) unsafe fn tagged(tag: u8, value: &sys::jvalue) -> JValue<'_> {
    // SAFETY: each arm reads the member that the tag names. A boolean is read as a byte, which has no bad values.
    unsafe {
        match tag {
            b'Z' => JValue::Bool(value.b != 0),
            b'B' => JValue::Byte(value.b),
            b'C' => JValue::Char(value.c),
            b'S' => JValue::Short(value.s),
            b'I' => JValue::Int(value.i),
            b'J' => JValue::Long(value.j),
            b'F' => JValue::Float(value.f),
            b'D' => JValue::Double(value.d),
            b'L' | b'[' => JValue::Object(view::<JObject<'_>>(&value.l)),
            _ => JValue::Void,
        }
    }
}
