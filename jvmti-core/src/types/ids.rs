//! The JVM's ids of methods and fields.

use std::fmt;

use crate::sys;

macro_rules! opaque_id {
    ($(#[$doc:meta])* $name:ident, $raw:ty) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(transparent)]
        pub struct $name($raw);

        // SAFETY: an id is a number to us, and the JVM accepts it on any thread.
        unsafe impl Send for $name {}
        // SAFETY: as above.
        unsafe impl Sync for $name {}

        impl $name {
            #[doc(hidden)]
pub const fn new(raw: $raw) -> Self {
                Self(raw)
            }

            /// Wraps a raw id.
            ///
            /// # Safety
            /// It is null, or was once given out by the JVM that it will be used with.
            pub const unsafe fn from_raw(raw: $raw) -> Self {
                Self(raw)
            }

            /// The raw id. JNI crashes on one whose class was unloaded.
            pub const fn as_raw(self) -> $raw {
                self.0
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}({:p})", stringify!($name), self.0)
            }
        }
    };
}

opaque_id! {
    /// A method. The id does not keep its class loaded; once that is gone, functions refuse it.
    /// OpenJ9 and ART may then give it to another method.
    /// To name a method later, keep its `MethodName`.
    MethodId, sys::jmethodID
}

opaque_id! {
    /// A field. The id means something only together with the field's class.
    FieldId, sys::jfieldID
}
