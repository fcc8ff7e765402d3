//! An agent's arguments, checked for null at the edge so that the functions behind it are safe code.

use std::ffi::{CStr, c_char, c_void};
use std::marker::PhantomData;
use std::ptr::NonNull;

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

pub(super) trait Argument: Sized {
    type Raw;

    /// # Safety
    /// `raw` is what JVMTI asks of such an argument, and the result does not outlive the call.
    unsafe fn check(raw: Self::Raw) -> Status<Self>;
}

/// Where a result goes. It may be uninitialized.
pub(super) struct Out<T>(NonNull<T>);

impl<T> Out<T> {
    pub(super) fn put(self, value: T) -> Status {
        // SAFETY: `check` was promised a place for a `T`.
        unsafe { self.0.write(value) };
        Ok(())
    }

    /// # Safety
    /// The place is an array with room for all of `values`.
    pub(super) unsafe fn put_all(self, values: impl Iterator<Item = T>) {
        // SAFETY: the caller vouches for the room.
        values.enumerate().for_each(|(index, value)| unsafe { self.0.add(index).write(value) });
    }
}

impl<T> Argument for Out<T> {
    type Raw = *mut T;

    unsafe fn check(raw: *mut T) -> Status<Self> {
        NonNull::new(raw).map(Self).ok_or(ErrorCode::NULL_POINTER)
    }
}

impl<T> Argument for Option<Out<T>> {
    type Raw = *mut T;

    unsafe fn check(raw: *mut T) -> Status<Self> {
        Ok(NonNull::new(raw).map(Out))
    }
}

/// A thread, or for null the current one.
pub(super) struct Thread(pub(super) Option<Reference<'static>>);
pub(super) struct Class(pub(super) Reference<'static>);
pub(super) struct Object(pub(super) Reference<'static>);
/// A string that is needed and never read.
pub(super) struct Name;

macro_rules! arguments {
    ($($checked:ty: |$raw:ident: $from:ty| $check:expr;)*) => {$(
        impl Argument for $checked {
            type Raw = $from;

            #[allow(unused_unsafe, reason = "some checks are safe")]
            unsafe fn check($raw: $from) -> Status<Self> {
                // SAFETY: the caller says that a pointer is null or valid, and that an id is null or the VM's.
                unsafe { $check }
            }
        }
    )*};
}

arguments! {
    i32: |raw: i32| Ok(raw);
    u32: |raw: u32| Ok(raw);
    i64: |raw: i64| Ok(raw);
    *mut u8: |raw: *mut u8| Ok(raw);
    *const c_void: |raw: *const c_void| Ok(raw);
    *const sys::jvmtiEventCallbacks: |raw: *const sys::jvmtiEventCallbacks| Ok(raw);
    sys::jrawMonitorID: |raw: sys::jrawMonitorID| Ok(raw);
    sys::jvmtiStartFunction: |raw: Option<sys::jvmtiStartFunction>| raw.ok_or(ErrorCode::NULL_POINTER);
    Option<sys::jvmtiExtensionEvent>: |raw: Option<sys::jvmtiExtensionEvent>| Ok(raw);
    EventId: |raw: sys::jvmtiEvent| Ok(EventId::from_raw(raw));
    Name: |raw: *const c_char| (!raw.is_null()).then_some(Name).ok_or(ErrorCode::NULL_POINTER);
    &CStr: |raw: *const c_char| (!raw.is_null()).then(|| CStr::from_ptr(raw)).ok_or(ErrorCode::NULL_POINTER);
    Capabilities: |raw: *const sys::jvmtiCapabilities|
        raw.as_ref().copied().map(Capabilities::from_raw).ok_or(ErrorCode::NULL_POINTER);
    Thread: |raw: sys::jthread| Ok(Thread(Reference::new(raw)));
    Class: |raw: sys::jclass| Reference::new(raw).map(Class).ok_or(ErrorCode::INVALID_CLASS);
    Object: |raw: sys::jobject| Reference::new(raw).map(Object).ok_or(ErrorCode::INVALID_OBJECT);
    MethodId: |raw: sys::jmethodID|
        (!raw.is_null()).then_some(MethodId::from_raw(raw)).ok_or(ErrorCode::INVALID_METHODID);
    FieldId: |raw: sys::jfieldID|
        (!raw.is_null()).then_some(FieldId::from_raw(raw)).ok_or(ErrorCode::INVALID_FIELDID);
}

pub(super) fn count(length: usize) -> Status<sys::jint> {
    length.try_into().map_err(|_| ErrorCode::OUT_OF_MEMORY)
}
