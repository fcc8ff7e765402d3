//! What a test holds of the things that it has declared.

use std::ops::Deref;
use std::ptr;

use jni::objects::{JClass, JObject, JThread};

use super::world::Id;
use crate::{FieldId, MethodId};

pub(super) trait Handle: Copy {
    /// Zero stands for null.
    fn id(self) -> Id;
}

macro_rules! handles {
    ($($(#[$doc:meta])* $name:ident $target:ident)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub struct $name(pub(super) Id);

        impl Deref for $name {
            type Target = $target<'static>;

            fn deref(&self) -> &Self::Target {
                // SAFETY: the target is a transparent pointer, and this number is a reference that stays valid.
                unsafe { &*ptr::from_ref(&self.0).cast() }
            }
        }

        impl Handle for $name {
            fn id(self) -> Id {
                self.0
            }
        }
    )*};
}

handles! {
    /// A thread of a [`TestVm`](super::TestVm).
    Thread JThread
    /// A class of a [`TestVm`](super::TestVm).
    Class JClass
    /// An object of a [`TestVm`](super::TestVm).
    Object JObject
}

impl Object {
    pub(super) fn into_reference(self) -> JObject<'static> {
        // SAFETY: this number is null or a reference that stays valid.
        unsafe { <JObject<'_> as jni::refs::Reference>::kind_from_raw(ptr::without_provenance_mut(self.0)) }
    }
}

impl From<Thread> for Object {
    fn from(thread: Thread) -> Self {
        Self(thread.0)
    }
}

impl From<Class> for Object {
    fn from(class: Class) -> Self {
        Self(class.0)
    }
}

impl Handle for MethodId {
    fn id(self) -> Id {
        self.as_raw().addr()
    }
}

impl Handle for FieldId {
    fn id(self) -> Id {
        self.as_raw().addr()
    }
}

impl<H: Handle> Handle for Option<H> {
    fn id(self) -> Id {
        self.map_or(0, H::id)
    }
}
