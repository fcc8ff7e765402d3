//! The part of the JDK that an application may use. The rest trusts its callers with raw memory.
#![forbid(unsafe_code)]

use jni::objects::JClass;
use jni::{jni_sig, jni_str};

use crate::Result;
use crate::env::Jvmti;

/// These take addresses, although they are exported.
const RAW: [&str; 3] = ["sun.", "java.lang.foreign.", "jdk.incubator.foreign."];

/// These need no question to a module, and are all that counts on JDK 8, which has none.
const STANDARD: [&str; 10] = [
    "java.",
    "javax.",
    "org.ietf.",
    "org.w3c.",
    "org.xml.",
    "com.sun.management.",
    "com.sun.net.httpserver.",
    "com.sun.nio.",
    "jdk.jfr.",
    "jdk.net.",
];

impl Jvmti {
    /// Whether an application may use this class of the JDK.
    pub(crate) fn is_api(&self, class: &JClass<'_>) -> Result<bool> {
        let name = self.class_name(class)?;
        let is_in = |packages: &[&str]| packages.iter().any(|package| name.starts_with(package));
        if is_in(&RAW) || name.contains(".internal.") || !self.class_modifiers(class)?.is_public() {
            return Ok(false);
        }
        if is_in(&STANDARD) || self.version().jdk() < 9 {
            return Ok(is_in(&STANDARD));
        }
        self.with_jni(|env| {
            let module =
                env.call_method(class, jni_str!("getModule"), jni_sig!("()Ljava/lang/Module;"), &[])?;
            let package = env.new_string(name.rsplit_once('.').map_or("", |(package, _)| package))?;
            let (method, signature) = (jni_str!("isExported"), jni_sig!("(Ljava/lang/String;)Z"));
            Ok(env.call_method(module.l()?, method, signature, &[(&package).into()])?.z()?)
        })
    }
}
