//! What the JDK may keep to itself. A field, a heap walk or an event shows it, and Java could do harm with it.
//!
//! A reference does not say where it was found, so each rule goes by the object alone.
#![forbid(unsafe_code)]

use jni::objects::{JClass, JObject};
use jni::{JValue, jni_sig, jni_str};

use super::access::{Instance, Local, Scope};
use crate::env::Jvmti;
use crate::{Error, ErrorCode, GlobalRef, Result};

/// These supertypes do not show that a class is meant for applications: the JDK also frees its memory through them.
const ALSO_FOR_THE_JDK: [&str; 9] = [
    "java.io.Serializable",
    "java.lang.AutoCloseable",
    "java.lang.Cloneable",
    "java.lang.Object",
    "java.lang.Record",
    "java.lang.Runnable",
    "java.lang.ref.",
    "java.security.PrivilegedAction",
    "java.security.PrivilegedExceptionAction",
];

impl Jvmti {
    /// Call it before Java gets the object as a value. Java gets the result in its place, if there is one.
    pub(crate) fn hand_over(&self, value: JValue<'_>) -> Result<Option<GlobalRef<JObject<'static>>>> {
        if !matches!(value, JValue::Object(object) if !object.is_null()) {
            return Ok(None);
        }
        self.with_scope(|scope| scope.local(value)?.into_object().map_or(Ok(None), |it| scope.hand_over(&it)))
    }

    /// Whether an application has no type for instances of the class, other than those above.
    fn is_internal(&self, class: &JClass<'_>) -> Result<bool> {
        // The tasks of executors wrap the application's own.
        let is_task = self.class_name(class)?.starts_with("java.util.concurrent.");
        if is_task || !self.is_jdk_class(class)? || self.is_api(class)? {
            return Ok(false);
        }
        self.with_jni(|env| {
            for parent in &self.supertypes(env, class)?.0[1..] {
                let name = self.class_name(parent)?;
                if !ALSO_FOR_THE_JDK.iter().any(|it| name.starts_with(it)) && self.is_api(parent)? {
                    return Ok(false);
                }
            }
            Ok(true)
        })
    }
}

impl Scope<'_> {
    /// As [`Jvmti::hand_over`]. Any array of the JDK's types may be one whose contents the JVM trusts, so it is copied.
    pub(crate) fn hand_over(self, object: &Instance<'_>) -> Result<Option<GlobalRef<JObject<'static>>>> {
        if object.members().element_tag.is_none() {
            return self.check_not_kept(object).map(|()| None);
        }
        if !self.jvmti.is_jdk_class(object.class())? {
            return Ok(None);
        }
        self.jvmti.with_jni(|env| {
            let (name, signature) = (jni_str!("clone"), jni_sig!("()Ljava/lang/Object;"));
            self.jvmti.global_ref(&env.call_method(object.object(), name, signature, &[])?.l()?).map(Some)
        })
    }

    pub(crate) fn check_not_kept(self, object: &Instance<'_>) -> Result<()> {
        let members = object.members();
        if members.is_internal.get().is_none() {
            _ = members.is_internal.set(self.jvmti.is_internal(object.class())?);
        }
        let refusal = if members.is_internal.get() == Some(&true) {
            "is internal to the JDK: read a field"
        } else if members.name().starts_with("java.nio.Direct") && !self.has_memory(object)? {
            "does not own its memory, or has freed it"
        } else {
            return Ok(());
        };
        Err(Error::with_code(ErrorCode::INVALID_OBJECT, format_args!("this {} {refusal}", members.name())))
    }

    /// A direct buffer without an owner is a bare address, as over the JDK's own read-only image.
    fn has_memory(self, buffer: &Instance<'_>) -> Result<bool> {
        let child = |object: &Instance<'_>, name| {
            Ok::<_, Error>(self.base_field(object, name)?.and_then(Local::into_object))
        };
        let is_empty = matches!(self.base_field(buffer, "capacity")?, Some(Local::Primitive(JValue::Int(0))));
        // A segment checks each access itself.
        if is_empty || child(buffer, "segment")?.is_some() {
            return Ok(true);
        }
        if let Some(cleaner) = child(buffer, "cleaner")? {
            // One that has run is linked to itself.
            return child(&cleaner, "prev")?
                .map_or(Ok(true), |previous| Ok(!self.is_same(&cleaner, &previous)?));
        }
        let mut whole = child(buffer, "att")?;
        // On JDK 8, each slice refers to the one that it was cut from.
        while let Some(part) = &whole
            && child(part, "cleaner")?.is_none()
            && let Some(next) = child(part, "att")?
        {
            whole = Some(next);
        }
        whole
            .filter(|it| it.members().extends("java.nio.Buffer"))
            .map_or(Ok(false), |it| self.has_memory(&it))
    }
}
