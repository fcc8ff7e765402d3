//! The JVM as a whole: properties, settings, extensions and the JNI table.

pub(crate) mod capabilities;
pub(crate) mod environments;
pub(crate) mod extensions;
pub(crate) mod jni_table;
mod metaspace;
pub(crate) mod properties;
pub(crate) mod restricted;
pub(crate) mod settings;
