//! An agent's arguments, checked for null at the edge so that the functions behind it are safe code.

use std::ffi::c_char;
use std::marker::PhantomData;
use std::ptr::NonNull;
use std::slice;

use jni::strings::JNIStr;

use super::Status;
use crate::{Capabilities, ErrorCode, EventId, FieldId, MethodId, sys};

/// A reference that an agent or an event gives to the VM. It is not null, and is valid on this thread for the call.
#[derive(Clone, Copy, Debug)]
pub struct Reference<'a>(NonNull<sys::_jobject>, PhantomData<&'a ()>);

impl Reference<'_> {
    /// # Safety
    /// `raw` is null, or one of the VM's references that stays valid while the result is used.
    pub(super) unsafe fn new(raw: sys::jobject) -> Option<Self> {
        NonNull::new(raw).map(|raw| Self(raw, PhantomData))
    }

    /// The reference as the VM gave it out.
    pub fn as_raw(self) -> sys::jobject {
        self.0.as_ptr()
    }
}

/// A class and its new bytes, for [`Vm::redefine_classes`](super::Vm::redefine_classes).
#[derive(Clone, Copy, Debug)]
pub struct ClassDefinition<'a> {
    /// The class.
    pub class: Reference<'a>,
    /// Its new class file.
    pub bytes: &'a [u8],
}

pub(super) trait Argument: Sized {
    type Raw: Copy;

    /// A null that `Self` cannot hold gives `if_null`.
    ///
    /// # Safety
    /// `raw` is null or what JVMTI asks of such an argument, and the result does not outlive the call.
    unsafe fn read(raw: Self::Raw, if_null: ErrorCode) -> Status<Self>;
}

macro_rules! arguments {
    ($($checked:ty: |$raw:ident: $from:ty, $if_null:pat_param| $read:expr;)*) => {$(
        impl Argument for $checked {
            type Raw = $from;

            #[allow(unused_unsafe, reason = "some are safe to read")]
            unsafe fn read($raw: $from, $if_null: ErrorCode) -> Status<Self> {
                // SAFETY: the caller says that a pointer is null or valid, and that an id is null or the VM's.
                unsafe { $read }
            }
        }
    )*};
}

arguments! {
    i64: |raw: i64, _| Ok(raw);
    usize: |raw: sys::jint, _| raw.try_into().map_err(|_| ErrorCode::ILLEGAL_ARGUMENT);
    EventId: |raw: sys::jvmtiEvent, _| Ok(EventId::from_raw(raw));
    ErrorCode: |raw: sys::jvmtiError, _| Ok(ErrorCode::from_raw(raw));
    Option<String>: |raw: *const c_char, _| Ok((!raw.is_null()).then(|| JNIStr::from_ptr(raw).to_str().into_owned()));
    String: |raw: *const c_char, code| Option::<String>::read(raw, code)?.ok_or(code);
    Option<Reference<'_>>: |raw: sys::jobject, _| Ok(Reference::new(raw));
    Reference<'_>: |raw: sys::jobject, code| Reference::new(raw).ok_or(code);
    MethodId: |raw: sys::jmethodID, code| (!raw.is_null()).then_some(MethodId::from_raw(raw)).ok_or(code);
    FieldId: |raw: sys::jfieldID, code| (!raw.is_null()).then_some(FieldId::from_raw(raw)).ok_or(code);
    Capabilities: |raw: *const sys::jvmtiCapabilities, code| raw.as_ref().copied().map(Capabilities::from_raw).ok_or(code);
    &sys::jvmtiHeapCallbacks: |raw: *const sys::jvmtiHeapCallbacks, code| raw.as_ref().ok_or(code);
    ClassDefinition<'_>: |raw: sys::jvmtiClassDefinition, code| {
        let class = Reference::read(raw.klass, ErrorCode::INVALID_CLASS)?;
        let length = usize::read(raw.class_byte_count, code)?;
        let bytes = (!raw.class_bytes.is_null()).then(|| slice::from_raw_parts(raw.class_bytes, length));
        Ok(ClassDefinition { class, bytes: bytes.ok_or(code)? })
    };
}

/// # Safety
/// `items` is null or has `length` items, each as [`Argument::read`] asks.
pub(super) unsafe fn read_all<T: Argument>(
    items: *const T::Raw,
    length: usize,
    if_null: ErrorCode,
) -> Status<Vec<T>> {
    if items.is_null() && length > 0 {
        return Err(ErrorCode::NULL_POINTER);
    }
    // SAFETY: the caller vouches for the items.
    (0..length).map(|index| unsafe { T::read(items.add(index).read(), if_null) }).collect()
}
