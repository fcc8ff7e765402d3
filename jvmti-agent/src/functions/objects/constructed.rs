//! Unfinished objects of the JDK, which HotSpot or `Unsafe` would use unchecked.
//!
//! An allocation event, a heap walk and the end of a superclass's constructor show them.
#![forbid(unsafe_code)]

use jni::JValue;

use super::access::{Instance, Local, Scope};
use crate::{Error, ErrorCode, Result};

/// Each class, with the way to a field that is null until then. A JDK that lacks one of the fields does not use it.
const SET_WHEN_FINISHED: [(&str, &[&str]); 11] = [
    ("java.lang.String", &["value"]),
    ("java.lang.ClassLoader", &["package2certs"]),
    ("java.lang.ClassLoader", &["nameAndId"]),
    ("java.lang.Thread", &["name"]),
    ("java.lang.VirtualThread", &["runContinuation"]),
    ("java.lang.reflect.Constructor", &["clazz"]),
    ("java.lang.reflect.Field", &["clazz"]),
    ("java.lang.reflect.Method", &["clazz"]),
    ("java.lang.invoke.MethodType", &["ptypes"]),
    // A `StackWalker` makes more of these than it fills in.
    ("java.lang.StackFrameInfo", &["memberName", "clazz"]),
    ("java.lang.ClassFrameInfo", &["classOrMemberName"]),
];

/// The fields in which a handle keeps where `Unsafe` is to read or write. Until they are set, that is an object's header.
const OFFSETS: [(&str, &[&str]); 2] = [
    ("java.lang.invoke.MethodHandle", &["fieldOffset", "staticOffset"]),
    ("java.lang.invoke.VarHandle", &["fieldOffset", "abase"]),
];

impl Scope<'_> {
    /// Call it before any Java gets the value.
    pub(crate) fn check_constructed(self, object: &Instance<'_>) -> Result<()> {
        let refusal = |class| {
            Error::with_code(
                ErrorCode::INVALID_OBJECT,
                format_args!("the constructor of this {class} has not run"),
            )
        };
        self.jvmti.wait_until_filled(object.object())?;
        for (class, way) in SET_WHEN_FINISHED {
            if object.members().extends(class) && self.meets_null(object, way)? {
                return Err(refusal(class));
            }
        }
        for (class, fields) in OFFSETS.into_iter().filter(|(class, _)| object.members().extends(class)) {
            for field in fields {
                if let Some(Local::Primitive(JValue::Int(0) | JValue::Long(0))) =
                    self.base_field(object, field)?
                {
                    return Err(refusal(class));
                }
            }
        }
        if self.has_only_zeros(object, &object.members().addresses)?
            || self.has_only_zeros(object, &object.members().parts)?
            || self.lacks_address(object)?
            || self.lacks_slot(object)?
            || self.lacks_class(object)?
        {
            return Err(refusal(object.members().name()));
        }
        Ok(())
    }

    fn meets_null(self, object: &Instance<'_>, way: &[&str]) -> Result<bool> {
        let Some((field, rest)) = way.split_first() else { return Ok(false) };
        match self.base_field(object, field)? {
            Some(Local::Object(inner)) => self.meets_null(&inner, rest),
            value => Ok(matches!(value, Some(Local::Null))),
        }
    }

    /// Whether there are such fields and each is 0 or null, as in an atomic field updater that has no field yet.
    fn has_only_zeros(self, object: &Instance<'_>, fields: &[usize]) -> Result<bool> {
        for &index in fields {
            if !matches!(self.field_at(object, index)?, Local::Null | Local::Primitive(JValue::Long(0))) {
                return Ok(false);
            }
        }
        Ok(!fields.is_empty())
    }

    /// A `Class` that HotSpot has only just allocated passes for `void`, and so does one whose class it has freed.
    fn lacks_class(self, object: &Instance<'_>) -> Result<bool> {
        let Some(class) = object.as_class() else { return Ok(false) };
        if !self.jvmti.class_status(class)?.is_primitive() {
            return self.jvmti.check_defined(class).map(|()| false);
        }
        if self.jvmti.class_signature(class)? != "V" {
            return Ok(false);
        }
        let void = self.static_field(&*self.jvmti.class_beside(None, "java.lang.Void")?, "TYPE")?;
        void.into_object().map_or(Ok(true), |void| Ok(!self.is_same(object, &void)?))
    }

    /// Until it has its slot, a field, method or constructor stands for the first of its class, with its own types.
    ///
    /// What reflection hands out then gets a `root`, or an accessor. The original of a first member, which only JNI and
    /// the JDK see, cannot be told from an unfinished one.
    fn lacks_slot(self, object: &Instance<'_>) -> Result<bool> {
        let kind = object.members().name().strip_prefix("java.lang.reflect.");
        Ok(matches!(kind, Some("Field" | "Method" | "Constructor"))
            && matches!(self.base_field(object, "slot")?, Some(Local::Primitive(JValue::Int(0))))
            && self.meets_null(object, &["root"])?
            && !matches!(self.base_field(object, "constructorAccessor")?, Some(Local::Object(_))))
    }

    /// A buffer gets its capacity first. From JDK 9 on, one in the heap also has an address, within its array.
    fn lacks_address(self, object: &Instance<'_>) -> Result<bool> {
        let name = object.members().name();
        let needs_one = object.members().extends("java.nio.Buffer")
            && name != "java.nio.StringCharBuffer"
            && (self.jvmti.version().jdk() >= 9 || name.starts_with("java.nio.Direct"));
        Ok(needs_one
            && matches!(self.base_field(object, "address")?, Some(Local::Primitive(JValue::Long(0))))
            && matches!(self.base_field(object, "capacity")?, Some(Local::Primitive(JValue::Int(1..)))))
    }
}
