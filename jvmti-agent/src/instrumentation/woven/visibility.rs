//! Whether a class loader lets woven code find the classes that it needs.
#![forbid(unsafe_code)]

use jni::objects::{JClass, JString};

use crate::events::ClassFileLoadHook;
use crate::functions::objects::members::is_missing_class;
use crate::{Context, Result};

/// Asks the class's loader, as the JVM is about to for the superclass. The JVM remembers a class that was found, so
/// the loader is not asked again, here or by woven code.
pub(crate) fn sees_probes(event: &ClassFileLoadHook, probe_class: &str) -> Result<bool> {
    let Some(loader) = event.loader() else { return Ok(true) };
    let found = event.jvmti().with_jni(|env| {
        for name in jvmti_classfile::classes_needed(probe_class) {
            let name = JString::from_str(env, name.replace('/', "."))?;
            JClass::for_name_with_loader(env, name, false, loader)?;
        }
        Ok(())
    });
    match found {
        Err(error) if is_missing_class(&error.to_string()) => Ok(false),
        found => {
            found.map(|()| true).context("its class loader did not say whether it has what woven code needs")
        }
    }
}
