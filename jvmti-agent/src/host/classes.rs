//! Classes, methods and objects: the VM's answers, in C's form.
#![forbid(unsafe_code)]

use std::ffi::c_char;
use std::ptr;

use super::arguments::{Class, Object, Out};
use super::environment::Environment;
use super::table::OptionalText;
use super::{Status, Vm};
use crate::sys::{jclass, jfieldID, jint, jmethodID, jvmtiLineNumberEntry};
use crate::{ErrorCode, FieldId, MethodId};

impl<V: Vm> Environment<V> {
    pub(super) fn loaded_classes(&self, length: Out<jint>, out: Out<*mut jclass>) -> Status {
        self.put_array(&self.vm().loaded_classes()?, length, out)
    }

    pub(super) fn class_signature(&self, class: Class, plain: OptionalText, generic: OptionalText) -> Status {
        let signature = self.vm().class_signature(class.0)?;
        self.put_text(self.vm().class_generic_signature(class.0)?.as_deref(), generic)?;
        self.put_text(Some(&signature), plain)
    }

    pub(super) fn class_status(&self, class: Class, out: Out<jint>) -> Status {
        out.put(self.vm().class_status(class.0)?)
    }

    pub(super) fn source_file(&self, class: Class, out: Out<*mut c_char>) -> Status {
        out.put(self.text(&self.vm().source_file(class.0)?)?)
    }

    pub(super) fn class_methods(&self, class: Class, length: Out<jint>, out: Out<*mut jmethodID>) -> Status {
        let methods: Vec<_> = self.vm().class_methods(class.0)?.into_iter().map(MethodId::as_raw).collect();
        self.put_array(&methods, length, out)
    }

    pub(super) fn method_name(
        &self,
        method: MethodId,
        name: OptionalText,
        descriptor: OptionalText,
        generic: OptionalText,
    ) -> Status {
        let method = self.vm().method_info(method)?;
        self.put_text(Some(&method.name), name)?;
        self.put_text(Some(&method.descriptor), descriptor)?;
        self.put_text(method.generic_signature.as_deref(), generic)
    }

    pub(super) fn declaring_class(&self, method: MethodId, out: Out<jclass>) -> Status {
        out.put(self.vm().declaring_class(method)?)
    }

    pub(super) fn line_table(
        &self,
        method: MethodId,
        length: Out<jint>,
        out: Out<*mut jvmtiLineNumberEntry>,
    ) -> Status {
        if self.vm().method_info(method)?.is_native {
            return Err(ErrorCode::NATIVE_METHOD);
        }
        self.put_array(&self.vm().line_table(method)?, length, out)
    }

    pub(super) fn is_native(&self, method: MethodId, out: Out<bool>) -> Status {
        out.put(self.vm().method_info(method)?.is_native)
    }

    pub(super) fn is_obsolete(&self, method: MethodId, out: Out<bool>) -> Status {
        out.put(self.vm().is_method_obsolete(method)?)
    }

    pub(super) fn method_modifiers(&self, method: MethodId, out: Out<jint>) -> Status {
        out.put(self.vm().method_modifiers(method)?)
    }

    pub(super) fn class_fields(&self, class: Class, length: Out<jint>, out: Out<*mut jfieldID>) -> Status {
        let fields: Vec<_> = self.vm().class_fields(class.0)?.into_iter().map(FieldId::as_raw).collect();
        self.put_array(&fields, length, out)
    }

    pub(super) fn field_name(
        &self,
        class: Class,
        field: FieldId,
        name: OptionalText,
        descriptor: OptionalText,
        generic: OptionalText,
    ) -> Status {
        let field = self.vm().field_info(class.0, field)?;
        self.put_text(Some(&field.name), name)?;
        self.put_text(Some(&field.descriptor), descriptor)?;
        self.put_text(field.generic_signature.as_deref(), generic)
    }

    pub(super) fn hash_code(&self, object: Object, out: Out<jint>) -> Status {
        out.put(self.vm().hash_code(object.0)?)
    }

    fn put_text(&self, text: Option<&str>, out: OptionalText) -> Status {
        let Some(out) = out else { return Ok(()) };
        out.put(text.map_or(Ok(ptr::null_mut()), |text| self.text(text))?)
    }
}
