//! Classes, methods and objects, from the VM's answers to the host's questions.
#![forbid(unsafe_code)]

use super::Environment;
use super::{Reference, Status, Vm};
use crate::sys::{jclass, jint, jvmtiLineNumberEntry};
use crate::{ErrorCode, FieldId, MethodId};

#[allow(missing_docs, reason = "each is the JVMTI function of its name")]
impl<V: Vm> Environment<V> {
    pub fn get_loaded_classes(&self) -> Status<Vec<jclass>> {
        self.vm().loaded_classes()
    }

    pub fn get_class_signature(&self, class: Reference<'_>) -> Status<(String, Option<String>)> {
        Ok((self.vm().class_signature(class)?, self.vm().class_generic_signature(class)?))
    }

    pub fn get_class_status(&self, class: Reference<'_>) -> Status<jint> {
        self.vm().class_status(class)
    }

    pub fn get_source_file_name(&self, class: Reference<'_>) -> Status<String> {
        self.vm().source_file(class)
    }

    pub fn get_class_methods(&self, class: Reference<'_>) -> Status<Vec<MethodId>> {
        self.vm().class_methods(class)
    }

    pub fn get_method_name(&self, method: MethodId) -> Status<(String, String, Option<String>)> {
        self.vm().method_info(method).map(|method| (method.name, method.descriptor, method.generic_signature))
    }

    pub fn get_method_declaring_class(&self, method: MethodId) -> Status<jclass> {
        self.vm().declaring_class(method)
    }

    pub fn get_line_number_table(&self, method: MethodId) -> Status<Vec<jvmtiLineNumberEntry>> {
        if self.vm().is_method_native(self, method)? {
            return Err(ErrorCode::NATIVE_METHOD);
        }
        self.vm().line_table(method)
    }

    pub fn is_method_native(&self, method: MethodId) -> Status<bool> {
        Ok(self.vm().method_info(method)?.is_native)
    }

    pub fn get_method_modifiers(&self, method: MethodId) -> Status<jint> {
        self.vm().method_modifiers(method)
    }

    pub fn get_class_fields(&self, class: Reference<'_>) -> Status<Vec<FieldId>> {
        self.vm().class_fields(class)
    }

    pub fn get_field_name(
        &self,
        class: Reference<'_>,
        field: FieldId,
    ) -> Status<(String, String, Option<String>)> {
        self.vm()
            .field_info(class, field)
            .map(|field| (field.name, field.descriptor, field.generic_signature))
    }

    pub fn get_object_hash_code(&self, object: Reference<'_>) -> Status<jint> {
        self.vm().hash_code(object)
    }
}
