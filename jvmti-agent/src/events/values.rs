//! The `jvalue` arguments, with their tags.

use jni::JValue;
use jni::objects::JObject;

use super::{FieldModification, MethodExit, lend};
use crate::{Result, sys};

impl MethodExit {
    /// What the method returns, or `None` if an exception ended it.
    ///
    /// The JVM passes no type, so this looks up the method's descriptor.
    pub fn return_value(&self) -> Result<Option<JValue<'_>>> {
        if self.was_popped_by_exception() {
            return Ok(None);
        }
        let tag = self.env().method_name(self.method())?.return_tag();
        // SAFETY: the method returned normally, so the value has the type that its descriptor ends in.
        Ok(Some(unsafe { tagged(tag, &self.args.return_value) }))
    }
}

impl FieldModification {
    /// The value that is about to be stored.
    pub fn new_value(&self) -> JValue<'_> {
        // SAFETY: the JVM passes the first character of the field's descriptor with the value.
        unsafe { tagged(self.args.signature_type as u8, &self.args.new_value) }
    }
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
            b'L' | b'[' => JValue::Object(lend::<JObject<'_>>(&value.l)),
            _ => JValue::Void,
        }
    }
}
