//! The `jvalue` arguments, with their tags.

use jni::JValue;

use super::{FieldModification, MethodExit};
use crate::Result;
use crate::env::memory::tagged;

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
