//! Field watches.

use jni::objects::JClass;

use crate::env::Jvmti;
use crate::env::requests::Request;
use crate::{FieldId, Result};

impl Jvmti {
    /// Asks for a `FieldAccess` event whenever the field is read. Each [component](crate::Load::component) has its
    /// own watches.
    pub fn set_field_access_watch(&self, class: &JClass<'_>, field: FieldId) -> Result<()> {
        self.watch(class, field, Request::AccessWatch, true)
    }

    /// Asks for a `FieldModification` event whenever the field is written.
    pub fn set_field_modification_watch(&self, class: &JClass<'_>, field: FieldId) -> Result<()> {
        self.watch(class, field, Request::ModificationWatch, true)
    }

    /// Undoes [`set_field_access_watch`](Self::set_field_access_watch).
    pub fn clear_field_access_watch(&self, class: &JClass<'_>, field: FieldId) -> Result<()> {
        self.watch(class, field, Request::AccessWatch, false)
    }

    /// Undoes [`set_field_modification_watch`](Self::set_field_modification_watch).
    pub fn clear_field_modification_watch(&self, class: &JClass<'_>, field: FieldId) -> Result<()> {
        self.watch(class, field, Request::ModificationWatch, false)
    }

    fn watch(
        &self,
        class: &JClass<'_>,
        field: FieldId,
        kind: fn(i32, FieldId) -> Request,
        on: bool,
    ) -> Result<()> {
        // Two classes may have the same id for a field.
        let request = kind(self.holder_key(class, field)?, field);
        let (class, field) = (class.as_raw(), field.as_raw());
        // SAFETY: the field is the class's.
        let switch = |on: bool| unsafe {
            match (matches!(request, Request::AccessWatch(..)), on) {
                (true, true) => call!(self, SetFieldAccessWatch, class, field),
                (true, false) => call!(self, ClearFieldAccessWatch, class, field),
                (false, true) => call!(self, SetFieldModificationWatch, class, field),
                (false, false) => call!(self, ClearFieldModificationWatch, class, field),
            }
        };
        match on {
            true => self.add_request(request, &|| switch(true)),
            false => self.remove_request(request, &|_| switch(false), &|| switch(true)),
        }
    }
}
