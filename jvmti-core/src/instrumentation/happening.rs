//! What a listener can be told.

use jni::JValue;
use jni::objects::{JClass, JObject, JThrowable};

use crate::{EventId, EventMask, FieldId};

/// One step of execution.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Happening<'a> {
    /// The method was entered.
    Entered,
    /// It returns this value.
    Exited(JValue<'a>),
    /// An exception ends it. The VM may not know which.
    Unwound(Option<&'a JThrowable<'a>>),
    /// It is about to run the instruction at its location.
    Moved,
    /// It reads a field.
    FieldRead(FieldRef<'a>),
    /// It writes this value to a field.
    FieldWritten(FieldRef<'a>, JValue<'a>),
    /// It caught an exception.
    Caught(&'a JThrowable<'a>),
    /// It is about to run this line of its source.
    Line(u32),
}

/// A field of an object or a class.
#[derive(Clone, Copy, Debug)]
pub struct FieldRef<'a> {
    class: &'a JClass<'a>,
    object: Option<&'a JObject<'a>>,
    field: FieldId,
}

impl<'a> FieldRef<'a> {
    /// `object` is `None` for a static field.
    pub fn new(class: &'a JClass<'a>, object: Option<&'a JObject<'a>>, field: FieldId) -> Self {
        Self { class, object, field }
    }

    /// The class that has the field.
    pub fn class(&self) -> &'a JClass<'a> {
        self.class
    }

    /// The object, or `None` for a static field.
    pub fn object(&self) -> Option<&'a JObject<'a>> {
        self.object
    }

    /// The field.
    pub fn id(&self) -> FieldId {
        self.field
    }
}

macro_rules! kinds {
    ($($doc:literal $event:ident $constant:ident $variant:ident;)*) => {
        /// Every kind of [`Happening`].
        pub const KINDS: EventMask = EventMask::NONE$(.union(EventMask::of(EventId::$constant)))*;

        impl Happening<'_> {
            /// Its bit in a listener's mask.
            #[inline]
            pub fn kind(&self) -> EventId {
                match self {
                    $(Self::$variant { .. } => EventId::$constant,)*
                }
            }
        }
    };
}

for_each_kind!(kinds);
