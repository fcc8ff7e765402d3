//! Classes of the application in which a `long` may be an address.
#![forbid(unsafe_code)]

use jni::JValue;
use jni::objects::JClass;
use jvmti_classfile::split_descriptor;

use crate::env::Jvmti;
use crate::{Error, ErrorCode, MethodId, Result};

impl Jvmti {
    /// Call it before the code of `method` gets the value in place of its own.
    pub(crate) fn check_no_address(&self, value: JValue<'_>, method: MethodId) -> Result<()> {
        if !matches!(value, JValue::Long(_)) {
            return Ok(());
        }
        let is_raw = self.with_jni(|env| {
            let class = self.method_declaring_class(env, method)?;
            let members = self.members(&class)?;
            if members.takes_addresses.get().is_none() {
                // The JDK's API checks what an application gives it, and the rest of the JDK is not changed.
                let is_raw =
                    !self.is_jdk_class(&class)? && (members.has_unsafe || self.has_raw_method(&class)?);
                _ = members.takes_addresses.set(is_raw);
            }
            Ok(members.takes_addresses.get() == Some(&true))
        })?;
        if is_raw {
            let reason =
                "its class has `Unsafe` or a native method that takes a `long`, so that may be an address";
            return Err(Error::with_code(ErrorCode::OPAQUE_FRAME, reason));
        }
        Ok(())
    }

    fn has_raw_method(&self, class: &JClass<'_>) -> Result<bool> {
        for method in self.class_methods(class)? {
            let [_, descriptor] = self.method_name_and_descriptor(method)?;
            let descriptor = descriptor.to_str();
            if descriptor.contains(UNSAFE)
                || split_descriptor(&descriptor).0.contains(&"J") && self.is_method_native(method)?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// How the descriptors of both classes named `Unsafe` end.
pub(super) const UNSAFE: &str = "/misc/Unsafe;";
