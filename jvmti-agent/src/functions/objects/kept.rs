//! What the JDK may keep to itself. A field, a heap walk or an event shows it, and Java could do harm with it.
//!
//! A reference does not say where it was found, so each rule goes by the object alone.
#![forbid(unsafe_code)]

use jni::objects::{JClass, JObject, JObjectArray};
use jni::{JValue, jni_sig, jni_str};

use super::access::{Instance, Local, Scope};
use crate::env::Jvmti;
use crate::{Error, ErrorCode, GlobalRef, MethodId, Result};

/// An array may hold itself.
const DEEPEST_ARRAY: usize = 4;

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

/// The methods of the JDK's collections that change nothing, and give out nothing that could.
const READERS: [&str; 12] = [
    "contains",
    "containsKey",
    "containsValue",
    "equals",
    "get",
    "hashCode",
    "indexOf",
    "isEmpty",
    "peek",
    "size",
    "toArray",
    "toString",
];

/// The JDK's methods that are done with a buffer when they return, except in an asynchronous channel.
const BUFFER_USERS: [&str; 11] = [
    "compareTo",
    "decode",
    "doFinal",
    "encode",
    "mismatch",
    "put",
    "read",
    "unwrap",
    "update",
    "wrap",
    "write",
];

impl Jvmti {
    /// Call it before Java gets the object as a value that it may keep. Java gets the result in its place, if there is one.
    pub(crate) fn hand_over(&self, value: JValue<'_>) -> Result<Option<GlobalRef<JObject<'static>>>> {
        if !matches!(value, JValue::Object(object) if !object.is_null()) {
            return Ok(None);
        }
        self.with_scope(|scope| {
            let Some(object) = scope.local(value)?.into_object() else { return Ok(None) };
            let copy = scope.hand_over(&object)?;
            let given = scope.local(copy.as_deref().map_or(value, JValue::Object))?.into_object();
            given.map_or(Ok(()), |given| scope.check_no_buffer(&given)).map(|()| copy)
        })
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

fn is_direct(object: &Instance<'_>) -> bool {
    object.members().name().starts_with("java.nio.Direct")
}

impl<'a> Scope<'a> {
    /// As [`Jvmti::hand_over`], but it leaves a direct buffer to `check_argument`. Any array of the JDK's types may be one
    /// whose contents the JVM trusts, so it is copied, and its elements are handed over in turn.
    pub(crate) fn hand_over(self, object: &Instance<'_>) -> Result<Option<GlobalRef<JObject<'static>>>> {
        self.hand_over_within(object, DEEPEST_ARRAY)
    }

    fn hand_over_within(
        self,
        object: &Instance<'_>,
        depth: usize,
    ) -> Result<Option<GlobalRef<JObject<'static>>>> {
        if object.members().element_tag.is_none() {
            return self.check_not_kept(object).and_then(|()| self.check_contents(object)).map(|()| None);
        }
        if !self.jvmti.is_jdk_class(object.class())? {
            return Ok(None);
        }
        let depth = depth.checked_sub(1).ok_or_else(|| {
            Error::with_code(
                ErrorCode::INVALID_OBJECT,
                format_args!("arrays are nested more than {DEEPEST_ARRAY} deep"),
            )
        })?;
        self.jvmti.with_jni(|env| {
            let (name, signature) = (jni_str!("clone"), jni_sig!("()Ljava/lang/Object;"));
            let copy = env.call_method(object.object(), name, signature, &[])?.l()?;
            if matches!(object.members().element_tag, Some(b'L' | b'[')) {
                let elements = env.as_cast::<JObjectArray<'_>>(&copy)?;
                for index in 0..elements.len(env)? {
                    let element = elements.get_element(env, index)?;
                    if let Some(instance) = self.local(JValue::Object(&element))?.into_object() {
                        self.check_constructed(&instance)?;
                        if let Some(inner) = self.hand_over_within(&instance, depth)? {
                            elements.set_element(env, index, &*inner)?;
                        }
                    }
                    env.delete_local_ref(element);
                }
            }
            self.jvmti.global_ref(&copy).map(Some)
        })
    }

    /// Call it before an instance method runs on the object.
    pub(crate) fn check_receiver(self, object: &Instance<'_>, name: &str, method: MethodId) -> Result<()> {
        let checked = self.check_not_kept(object).and_then(|()| match READERS.contains(&name) {
            true => Ok(()),
            false => self.check_contents(object),
        });
        // The methods of these two touch no memory outside the heap.
        if checked.is_err()
            && matches!(self.jvmti.method_name(method)?.class(), "java.lang.Object" | "java.nio.Buffer")
        {
            return Ok(());
        }
        checked
    }

    /// Call it before the object, which has been handed over, becomes an argument.
    pub(crate) fn check_argument(
        self,
        object: &Instance<'_>,
        method: MethodId,
        declared: &str,
    ) -> Result<()> {
        let checked = self.check_no_buffer(object);
        if checked.is_ok() || !self.jvmti.is_jdk_method(method)? {
            return Ok(());
        }
        let name = self.jvmti.method_name(method)?;
        let is_used_up = declared.ends_with("Buffer;")
            && BUFFER_USERS.contains(&name.name())
            && !name.class().contains("Asynchronous");
        if is_used_up || READERS.contains(&name.name()) { Ok(()) } else { checked }
    }

    /// The owner of a direct buffer may free it while Java keeps it, as in a list whose `hashCode` then reads it. The JDK
    /// does that with its own temporary buffers. The object has been handed over, so an array does not hold itself.
    fn check_no_buffer(self, object: &Instance<'_>) -> Result<()> {
        let members = object.members();
        if matches!(members.element_tag, Some(b'L' | b'[')) && self.jvmti.is_jdk_class(object.class())? {
            for index in 0..self.array_length(object)?.unwrap_or(0) {
                self.element(object, index)?.into_object().map_or(Ok(()), |it| self.check_no_buffer(&it))?;
            }
        } else if let Some(whole) = self.viewed(object)? {
            return self.check_no_buffer(&whole);
        } else if is_direct(object) && !matches!(self.base_field(object, "segment")?, Some(Local::Object(_)))
        {
            let class = members.name();
            let message = format_args!("it might keep this {class} until its memory is freed: pass a copy");
            return Err(Error::with_code(ErrorCode::INVALID_OBJECT, message));
        }
        Ok(())
    }

    /// The buffer of bytes under one of another type, which may be direct.
    fn viewed(self, object: &Instance<'_>) -> Result<Option<Instance<'a>>> {
        if !object.members().name().starts_with("java.nio.ByteBufferAs") {
            return Ok(None);
        }
        Ok(self.base_field(object, "bb")?.and_then(Local::into_object))
    }

    fn is_internal(self, object: &Instance<'_>) -> Result<bool> {
        let known = &object.members().is_internal;
        if known.get().is_none() {
            _ = known.set(self.jvmti.is_internal(object.class())?);
        }
        Ok(known.get() == Some(&true))
    }

    /// What the JDK loses from a collection of its own, it may free while it is in use, as JDK 8 does a native library.
    /// Each such collection holds one kind of thing, so the first item tells.
    fn check_contents(self, object: &Instance<'_>) -> Result<()> {
        let items = self.contents(object, 1)?.map(|contents| contents.items).unwrap_or_default();
        let first = items.into_iter().flat_map(|(key, value)| [Some(key), value]).flatten();
        for item in first.filter_map(Local::into_object) {
            if item.members().element_tag.is_none() && self.is_internal(&item)? {
                let (whole, part) = (object.members().name(), item.members().name());
                return Err(Error::with_code(
                    ErrorCode::INVALID_OBJECT,
                    format_args!(
                        "this {whole} holds a {part}, which is internal to the JDK: it can only be read"
                    ),
                ));
            }
        }
        Ok(())
    }

    fn check_not_kept(self, object: &Instance<'_>) -> Result<()> {
        let members = object.members();
        let refusal = if self.is_internal(object)? {
            "is internal to the JDK: read a field"
        } else if let Some(whole) = self.viewed(object)? {
            return self.check_not_kept(&whole);
        } else if is_direct(object) && !self.has_memory(object)? {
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
