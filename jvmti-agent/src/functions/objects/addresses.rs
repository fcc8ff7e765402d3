//! Classes of the application in which a value may go to memory unchecked.
#![forbid(unsafe_code)]

use jni::JValue;
use jni::objects::JClass;
use jvmti_classfile::split_descriptor;

use super::members::{Members, RawAccess, UNSAFE};
use crate::env::Jvmti;
use crate::{Error, ErrorCode, MethodId, Result};

impl Jvmti {
    /// Call it before the code of `method` gets the value in place of its own, or returns it.
    pub(crate) fn check_no_address(&self, value: JValue<'_>, method: MethodId) -> Result<()> {
        let access = self.with_jni(|env| {
            let class = self.method_declaring_class(env, method)?;
            let members = self.members(&class)?;
            let known = members.raw_access.get().copied();
            let access = known.map_or_else(|| self.raw_access(&class, &members), Ok)?;
            Ok(*members.raw_access.get_or_init(|| access))
        })?;
        let reason = match (access, value) {
            (RawAccess::Unsafe, _) => {
                "its class has `Unsafe`, so any value there may be an address or lead to one"
            }
            (RawAccess::Handles, JValue::Long(_)) => {
                "its class has a native method that takes a `long`, so that may be an address"
            }
            _ => return Ok(()),
        };
        Err(Error::with_code(ErrorCode::OPAQUE_FRAME, reason))
    }

    fn raw_access(&self, class: &JClass<'_>, members: &Members) -> Result<RawAccess> {
        // The JDK's API checks what an application gives it, and the rest of the JDK is not changed.
        if self.is_jdk_class(class)? {
            return Ok(RawAccess::None);
        } else if members.has_unsafe {
            return Ok(RawAccess::Unsafe);
        }
        let mut access = RawAccess::None;
        for method in self.class_methods(class)? {
            let [_, descriptor] = self.method_name_and_descriptor(method)?;
            let descriptor = descriptor.to_str();
            if descriptor.contains(UNSAFE) {
                return Ok(RawAccess::Unsafe);
            } else if split_descriptor(&descriptor).0.contains(&"J") && self.is_method_native(method)? {
                access = RawAccess::Handles;
            }
        }
        Ok(access)
    }
}
