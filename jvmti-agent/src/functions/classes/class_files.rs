//! What the JVM keeps of a class file.

use jni::objects::JClass;
use jvmti_core::__private::none_on;

use crate::env::Jvmti;
use crate::env::memory::{Text, get_array};
use crate::{Capabilities, ErrorCode, Result};

/// The version of a class file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClassVersion {
    major: u16,
    minor: u16,
}

impl ClassVersion {
    /// 52 for Java 8, and one more for each release since.
    pub fn major(self) -> u16 {
        self.major
    }

    /// Usually 0. It is 65,535 if the class uses preview features.
    pub fn minor(self) -> u16 {
        self.minor
    }
}

/// A constant pool in class file format.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConstantPool {
    count: u16,
    bytes: Vec<u8>,
}

impl ConstantPool {
    /// The class file's `constant_pool_count`: one more than the highest index.
    pub fn count(&self) -> u16 {
        self.count
    }

    /// The entries, from index 1 on.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The entries after their count, as in a class file.
    pub(crate) fn with_count(self) -> Vec<u8> {
        [&self.count.to_be_bytes(), self.bytes()].concat()
    }
}

impl Jvmti {
    /// The version of the class file. An array or primitive class has none.
    pub fn class_version(&self, class: &JClass<'_>) -> Result<Option<ClassVersion>> {
        let mut minor = 0;
        // SAFETY: the reference is valid.
        let major = unsafe { get!(self, GetClassVersionNumbers, class.as_raw(), &raw mut minor) };
        let major: Option<i32> = none_on(ErrorCode::ABSENT_INFORMATION, major)?;
        Ok(major.map(|major| ClassVersion { major: major as u16, minor: minor as u16 }))
    }

    /// The constant pool that [`bytecodes`](Self::bytecodes) refers to. An array or primitive class has none.
    ///
    /// JDK 8 refuses a class that was defined without a name, such as a `LambdaForm`, unless it is a lambda's.
    pub fn constant_pool(&self, class: &JClass<'_>) -> Result<Option<ConstantPool>> {
        // Such a class has objects patched into its pool, which HotSpot then reads as strings.
        if self.version().jdk() < 11 {
            let name = self.class_name(class)?;
            if name.contains('/') && !name.contains("$$Lambda$") && !name.ends_with(']') {
                let message = format!("this JVM cannot give the constant pool of {name}, an anonymous class");
                return Err(crate::Error::with_code(ErrorCode::NOT_AVAILABLE, message));
            }
        }
        let pool = || {
            let mut count = 0;
            // SAFETY: the reference is valid.
            let bytes = unsafe { get_array!(self, GetConstantPool, class.as_raw(), &raw mut count) }?;
            let mut bytes = bytes.to_vec();
            jvmti_classfile::standardize_tags(&mut bytes);
            Ok(ConstantPool { count: count as u16, bytes })
        };
        none_on(
            ErrorCode::ABSENT_INFORMATION,
            self.with_free_capability(Capabilities::GET_CONSTANT_POOL, pool),
        )
    }

    /// The `SourceDebugExtension` attribute, in which compilers such as Kotlin's map lines to other files.
    ///
    /// Needs [`GET_SOURCE_DEBUG_EXTENSION`](Capabilities::GET_SOURCE_DEBUG_EXTENSION).
    pub fn source_debug_extension(&self, class: &JClass<'_>) -> Result<Option<String>> {
        // SAFETY: the reference is valid, and the result is ours to free.
        let text =
            unsafe { get!(self, GetSourceDebugExtension, class.as_raw()).map(|text| Text::new(self, text)) };
        Ok(none_on(ErrorCode::ABSENT_INFORMATION, text)?.map(|text| text.to_string()))
    }
}
