//! Whether a value fits a declared type. HotSpot compares the names of classes at most.

use jni::JValue;
use jni::objects::JObject;
use jvmti_classfile::java_name;

use crate::env::Jvmti;
use crate::env::memory::Temporary;
use crate::functions::objects::access::BOXES;
use crate::{Error, ErrorCode, MethodId, Result};

/// A value as a frame holds it.
pub(crate) enum SlotValue<'a> {
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    Object(Temporary<'a>),
    Void,
}

impl Jvmti {
    /// Checks `value` against a type, as the class of `method` understands its `descriptor`. An object must be finished.
    pub(crate) fn fit(&self, value: JValue<'_>, descriptor: &str, method: MethodId) -> Result<SlotValue<'_>> {
        let mismatch = |what: &str| {
            Error::with_code(
                ErrorCode::TYPE_MISMATCH,
                format_args!("{what} does not fit {}", java_name(descriptor)),
            )
        };
        Ok(match (descriptor.as_bytes(), value) {
            (b"Z", JValue::Bool(value)) => SlotValue::Int(value.into()),
            (b"B", JValue::Byte(value)) => SlotValue::Int(value.into()),
            (b"C", JValue::Char(value)) => SlotValue::Int(value.into()),
            (b"S", JValue::Short(value)) => SlotValue::Int(value.into()),
            (b"B", JValue::Int(value @ -0x80..=0x7f))
            | (b"C", JValue::Int(value @ 0..=0xffff))
            | (b"S", JValue::Int(value @ -0x8000..=0x7fff))
            | (b"I", JValue::Int(value)) => SlotValue::Int(value),
            (b"J", JValue::Long(value)) => SlotValue::Long(value),
            (b"F", JValue::Float(value)) => SlotValue::Float(value),
            (b"D", JValue::Double(value)) => SlotValue::Double(value),
            (b"V", JValue::Void) => SlotValue::Void,
            ([b'L' | b'[', ..], JValue::Object(object)) => {
                let held = self.hold(object)?;
                // SAFETY: any object is a `JObject`.
                let object = unsafe { held.view::<JObject<'_>>() };
                if object.is_null() && self.boxes_into(method, descriptor)? {
                    return Err(Error::with_code(
                        ErrorCode::TYPE_MISMATCH,
                        "compiled code trusts that a box is never null",
                    ));
                }
                if !object.is_null() && !self.is_instance_for(object, descriptor, method)? {
                    let name = self.object_class_name(object)?;
                    let twin = if name == java_name(descriptor) { " of another class loader" } else { "" };
                    return Err(mismatch(&format!("a {name}{twin}")));
                }
                if !object.is_null() {
                    self.with_scope(|scope| {
                        let object = scope.local(JValue::Object(object))?.into_object();
                        object.map_or(Ok(()), |object| scope.check_constructed(&object))
                    })?;
                }
                SlotValue::Object(held)
            }
            (_, JValue::Object(_)) => return Err(mismatch("an object")),
            (_, value) => return Err(mismatch(&format!("{value:?}"))),
        })
    }

    /// Whether it is a method like `Integer.valueOf(int)`, and `descriptor` is that of its result.
    fn boxes_into(&self, method: MethodId, descriptor: &str) -> Result<bool> {
        let class = java_name(descriptor);
        let Some(&(_, tag)) = BOXES.iter().find(|(name, _)| *name == class) else { return Ok(false) };
        let name = self.method_name(method)?;
        Ok((name.class(), name.name()) == (&class, "valueOf")
            && name.descriptor() == format!("({}){descriptor}", char::from(tag)))
    }

    pub(crate) fn is_instance_for(
        &self,
        object: &JObject<'_>,
        descriptor: &str,
        method: MethodId,
    ) -> Result<bool> {
        if descriptor == "Ljava/lang/Object;" {
            return Ok(true);
        }
        let name = descriptor.strip_prefix('L').and_then(|name| name.strip_suffix(';')).unwrap_or(descriptor);
        self.with_jni(|env| {
            let class = self.method_declaring_class(env, method)?;
            let loader = self.class_loader(env, &class)?.unwrap_or_default();
            let declared = self.resolve_class(env, &name.replace('/', "."), &loader)?;
            Ok(env.is_instance_of(object, &declared)?)
        })
        .map_err(|error| {
            error.context(format_args!("cannot find the declared class {}", java_name(descriptor)))
        })
    }
}
