//! Field watches.

use jni::objects::JClass;

use crate::env::Jvmti;
use crate::env::detaching::Request;
use crate::{FieldId, Result};

impl Jvmti {
    /// Asks for a `FieldAccess` event whenever the field is read.
    pub fn set_field_access_watch(&self, class: &JClass<'_>, field: FieldId) -> Result<()> {
        let (_change, request) =
            (self.begin_change()?, Request::AccessWatch(self.owner_key(class, field)?, field));
        // SAFETY: the field is the class's.
        unsafe { call!(self, SetFieldAccessWatch, class.as_raw(), field.as_raw()) }?;
        self.requests().insert(request);
        Ok(())
    }

    /// Asks for a `FieldModification` event whenever the field is written.
    pub fn set_field_modification_watch(&self, class: &JClass<'_>, field: FieldId) -> Result<()> {
        let (_change, request) =
            (self.begin_change()?, Request::ModificationWatch(self.owner_key(class, field)?, field));
        // SAFETY: the field is the class's.
        unsafe { call!(self, SetFieldModificationWatch, class.as_raw(), field.as_raw()) }?;
        self.requests().insert(request);
        Ok(())
    }

    /// Undoes [`set_field_access_watch`](Self::set_field_access_watch).
    pub fn clear_field_access_watch(&self, class: &JClass<'_>, field: FieldId) -> Result<()> {
        let request = Request::AccessWatch(self.owner_key(class, field)?, field);
        self.requests().remove(&request);
        // SAFETY: the field is the class's.
        unsafe { call!(self, ClearFieldAccessWatch, class.as_raw(), field.as_raw()) }
    }

    /// Undoes [`set_field_modification_watch`](Self::set_field_modification_watch).
    pub fn clear_field_modification_watch(&self, class: &JClass<'_>, field: FieldId) -> Result<()> {
        let request = Request::ModificationWatch(self.owner_key(class, field)?, field);
        self.requests().remove(&request);
        // SAFETY: the field is the class's.
        unsafe { call!(self, ClearFieldModificationWatch, class.as_raw(), field.as_raw()) }
    }

    /// Checks that the field is the class's. Two classes may have the same id for a field.
    fn owner_key(&self, class: &JClass<'_>, field: FieldId) -> Result<i32> {
        self.check_field(class, field)?;
        Ok(self.object_hash_code(class).unwrap_or(0))
    }
}
