//! Fields and field watches.

use std::ptr;

use jni::objects::JClass;

use super::Jvmti;
use super::memory::{Temporary, Text, get_array};
use crate::{Error, ErrorCode, FieldId, Result};

impl Jvmti {
    /// The fields that a prepared class declares.
    pub fn class_fields(&self, class: &JClass<'_>) -> Result<Vec<FieldId>> {
        // SAFETY: the reference is valid.
        let fields = unsafe { get_array!(self, GetClassFields, class.as_raw()) }?;
        Ok(fields.iter().map(|&field| FieldId::new(field)).collect())
    }

    /// The name of a field that `class` declares or inherits.
    pub fn field_name(&self, class: &JClass<'_>, field: FieldId) -> Result<String> {
        self.check_field(class, field)?;
        let mut name = ptr::null_mut();
        // SAFETY: the field is the class's, both signatures may be left out, and the name is ours to free.
        unsafe {
            call!(
                self,
                GetFieldName,
                class.as_raw(),
                field.as_raw(),
                &raw mut name,
                ptr::null_mut(),
                ptr::null_mut()
            )?;
            Ok(Text::new(self, name).to_string())
        }
    }

    /// Asks for a `FieldAccess` event whenever the field is read.
    pub fn set_field_access_watch(&self, class: &JClass<'_>, field: FieldId) -> Result<()> {
        self.check_field(class, field)?;
        // SAFETY: the field is the class's.
        unsafe { call!(self, SetFieldAccessWatch, class.as_raw(), field.as_raw()) }
    }

    /// Asks for a `FieldModification` event whenever the field is written.
    pub fn set_field_modification_watch(&self, class: &JClass<'_>, field: FieldId) -> Result<()> {
        self.check_field(class, field)?;
        // SAFETY: the field is the class's.
        unsafe { call!(self, SetFieldModificationWatch, class.as_raw(), field.as_raw()) }
    }

    /// HotSpot follows a static field's id as a pointer, which dangles once its class is unloaded.
    fn check_field(&self, class: &JClass<'_>, field: FieldId) -> Result<()> {
        if self.has_field(class, field)? {
            return Ok(());
        }
        let message = format!("{} has no field with this id", self.class_name(class)?);
        Err(Error::with_code(ErrorCode::INVALID_FIELDID, message))
    }

    fn has_field(&self, class: &JClass<'_>, field: FieldId) -> Result<bool> {
        let mut ancestor: Option<Temporary<'_>> = None;
        loop {
            // SAFETY: an ancestor is a class.
            let class = ancestor.as_ref().map_or(class, |ancestor| unsafe { ancestor.view() });
            if self.class_fields(class)?.contains(&field) {
                return Ok(true);
            }
            // SAFETY: JVMTI has just accepted `class`, and the result is null or a new local reference.
            let parent = self.with_quiet_jni(|jni| unsafe {
                Temporary::new(self, raw_jni!(jni, GetSuperclass, class.as_raw()))
            })?;
            if parent.as_raw().is_null() {
                return Ok(false);
            }
            ancestor = Some(parent);
        }
    }
}
