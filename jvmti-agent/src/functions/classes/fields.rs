//! Fields and field watches.

use std::ptr;

use jni::Env;
use jni::objects::JClass;

use super::modifiers::Modifiers;
use crate::env::Jvmti;
use crate::env::memory::{Locals, Temporary, Text, get_array};
use crate::{Capabilities, Error, ErrorCode, FieldId, Result, sys};

impl Jvmti {
    /// The fields that a prepared class declares.
    pub fn class_fields(&self, class: &JClass<'_>) -> Result<Vec<FieldId>> {
        // SAFETY: the reference is valid.
        let fields = unsafe { get_array!(self, GetClassFields, class.as_raw()) }?;
        Ok(fields.iter().map(|&field| FieldId::new(field)).collect())
    }

    /// The name of a field that `class` declares or inherits.
    pub fn field_name(&self, class: &JClass<'_>, field: FieldId) -> Result<String> {
        Ok(self.field_texts(class, field)?[0].to_string())
    }

    /// The field's type, as in `Ljava/util/List;`.
    pub fn field_descriptor(&self, class: &JClass<'_>, field: FieldId) -> Result<String> {
        Ok(self.field_texts(class, field)?[1].to_string())
    }

    /// The field's type with its type arguments, as in `Ljava/util/List<TT;>;`, if it is generic.
    pub fn field_generic_signature(&self, class: &JClass<'_>, field: FieldId) -> Result<Option<String>> {
        Ok(self.field_texts(class, field)?[2].non_empty())
    }

    fn field_texts(&self, class: &JClass<'_>, field: FieldId) -> Result<[Text<'_>; 3]> {
        self.check_field(class, field)?;
        let (mut name, mut descriptor) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: the field is the class's, and the three results are ours to free.
        unsafe {
            let generic =
                get!(self, GetFieldName, class.as_raw(), field.as_raw(), &raw mut name, &raw mut descriptor)?;
            Ok([name, descriptor, generic].map(|text| Text::new(self, text)))
        }
    }

    /// The class or interface that declares a field of `class`.
    pub fn field_declaring_class<'l>(
        &self,
        env: &mut Env<'l>,
        class: &JClass<'_>,
        field: FieldId,
    ) -> Result<JClass<'l>> {
        let locals = Locals::new(env);
        self.check_field(class, field)?;
        // SAFETY: the field is the class's, and the result is a new local reference to a class.
        unsafe {
            Ok(locals.one::<JClass<'_>>(get!(self, GetFieldDeclaringClass, class.as_raw(), field.as_raw())?))
        }
    }

    /// The access flags.
    pub fn field_modifiers(&self, class: &JClass<'_>, field: FieldId) -> Result<Modifiers> {
        self.check_field(class, field)?;
        // SAFETY: the field is the class's.
        unsafe { get!(self, GetFieldModifiers, class.as_raw(), field.as_raw()) }.map(Modifiers::new)
    }

    /// Whether the compiler made the field up, as it does `this$0`.
    pub fn is_field_synthetic(&self, class: &JClass<'_>, field: FieldId) -> Result<bool> {
        self.check_field(class, field)?;
        // SAFETY: the field is the class's.
        let ask = || unsafe { get!(self, IsFieldSynthetic, class.as_raw(), field.as_raw()) };
        self.with_free_capability(Capabilities::GET_SYNTHETIC_ATTRIBUTE, ask)
    }

    /// HotSpot follows a static field's id as a pointer, which dangles once its class is unloaded.
    fn check_field(&self, class: &JClass<'_>, field: FieldId) -> Result<()> {
        self.with_holder(class, field, &|_| ())
    }

    /// Checks the field, and gives the hash code of the class that declares it, or 0.
    pub(crate) fn holder_key(&self, class: &JClass<'_>, field: FieldId) -> Result<i32> {
        self.with_holder(class, field, &|holder| self.object_hash_code(holder).unwrap_or(0))
    }

    pub(crate) fn with_holder<T>(
        &self,
        class: &JClass<'_>,
        field: FieldId,
        f: &dyn Fn(&JClass<'_>) -> T,
    ) -> Result<T> {
        let mut ancestor: Option<Temporary<'_>> = None;
        loop {
            // SAFETY: an ancestor is a class.
            let next = ancestor.as_ref().map_or(class, |ancestor| unsafe { ancestor.view() });
            if let Some(found) = self.with_holder_without_superclass(next, field, f)? {
                return Ok(found);
            }
            let Some(parent) = self.parent_class(next)? else { break };
            ancestor = Some(parent);
        }
        let message = format!("{} has no field with this id", self.class_name(class)?);
        Err(Error::with_code(ErrorCode::INVALID_FIELDID, message))
    }

    fn with_holder_without_superclass<T>(
        &self,
        class: &JClass<'_>,
        field: FieldId,
        f: &dyn Fn(&JClass<'_>) -> T,
    ) -> Result<Option<T>> {
        if self.class_fields(class)?.contains(&field) {
            return Ok(Some(f(class)));
        }
        let interfaces: Vec<_> = self.with_quiet_jni(|jni| {
            // SAFETY: the reference is valid, and the result is an array of new local references.
            unsafe {
                let all = get_array!(self, GetImplementedInterfaces, class.as_raw())?;
                // Without this, `-Xcheck:jni` warns about a class with many interfaces.
                raw_jni!(jni, EnsureLocalCapacity, all.len() as sys::jint + 32);
                Result::<_>::Ok(all.iter().map(|&interface| Temporary::new(self, interface)).collect())
            }
        })??;
        for interface in &interfaces {
            // SAFETY: it is a class.
            if let Some(found) = self.with_holder_without_superclass(unsafe { interface.view() }, field, f)? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }
}
