//! The arguments or locals that woven code has passed.
#![forbid(unsafe_code)]

use std::fmt;
use std::sync::Arc;

use jni::JValue;
use jni::objects::JObject;
use jvmti_classfile::DIRECT_VALUES;

use crate::sys::JNIEnv;
use crate::values::conversions::NULL;

/// What is known of one beforehand.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Declared {
    pub(crate) name: Option<Box<str>>,
    pub(crate) descriptor: Box<str>,
    /// The first byte of that.
    tag: u8,
    /// Its place among the primitives, or among the references.
    place: usize,
}

/// Each is a name and a descriptor, in the order of passing.
pub(crate) fn declare<'a>(all: impl Iterator<Item = (Option<&'a str>, &'a str)>) -> Arc<[Declared]> {
    let mut counts = [0, 0];
    let declared = all.map(|(name, descriptor)| {
        let (tag, count) =
            (descriptor.bytes().next().unwrap_or(b'V'), &mut counts[usize::from(descriptor.len() > 1)]);
        *count += 1;
        Declared { name: name.map(Box::from), descriptor: descriptor.into(), tag, place: *count - 1 }
    });
    declared.collect()
}

/// At most `count`.
#[inline(always)]
pub(crate) fn first(declared: &[Declared], count: usize) -> &[Declared] {
    declared.get(..count).unwrap_or(declared)
}

/// Whether all of them are passed without an array.
pub(super) fn are_direct(declared: &[Declared]) -> bool {
    declared.iter().all(|one| one.place < DIRECT_VALUES)
}

/// The values that a native gets without an array. References are lent, since a wide copy would stall the processor.
pub(crate) struct Direct<'a> {
    pub(crate) jni: *mut JNIEnv,
    pub(crate) bits: [i64; DIRECT_VALUES],
    pub(crate) references: [&'a JObject<'a>; DIRECT_VALUES],
    pub(crate) strings: u32,
}

impl<'a> Direct<'a> {
    #[inline(always)]
    pub(crate) fn none(jni: *mut JNIEnv) -> Self {
        Self { jni, bits: [0; DIRECT_VALUES], references: [&NULL; DIRECT_VALUES], strings: 0 }
    }

    #[inline(always)]
    pub(crate) fn values(&'a self, declared: &'a [Declared]) -> Values<'a> {
        Values { declared, bits: &self.bits, references: &self.references, strings: self.strings }
    }
}

/// Any Java code can call the probe class, so a reference may be of any class, and a value may be missing.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Values<'a> {
    pub(crate) declared: &'a [Declared],
    pub(crate) bits: &'a [i64],
    pub(crate) references: &'a [&'a JObject<'a>],
    /// Bit `n` says that the `n`th reference is sure to be a `String`.
    pub(crate) strings: u32,
}

impl<'a> Values<'a> {
    #[inline(always)]
    pub(crate) fn get(&self, declared: &Declared) -> JValue<'a> {
        match declared.tag {
            b'L' | b'[' => JValue::Object(self.references.get(declared.place).copied().unwrap_or(&NULL)),
            tag => from_bits(tag, self.bits.get(declared.place).copied().unwrap_or(0), &NULL),
        }
    }

    #[inline(always)]
    pub(crate) fn is_string(&self, declared: &Declared) -> bool {
        declared.place < 32 && self.strings >> declared.place & 1 != 0
    }

    pub(crate) fn variables(self) -> impl ExactSizeIterator<Item = Variable<'a>> + Clone {
        self.declared.iter().map(move |declared| Variable { declared, value: self.get(declared) })
    }
}

/// A value in the form that the probes pass. `tag` is the first byte of its descriptor.
#[inline(always)]
pub(crate) fn from_bits<'a>(tag: u8, bits: i64, object: &'a JObject<'a>) -> JValue<'a> {
    match tag {
        b'Z' => JValue::Bool(bits & 1 != 0),
        b'B' => JValue::Byte(bits as i8),
        b'C' => JValue::Char(bits as u16),
        b'S' => JValue::Short(bits as i16),
        b'I' => JValue::Int(bits as i32),
        b'J' => JValue::Long(bits),
        b'F' => JValue::Float(f32::from_bits(bits as u32)),
        b'D' => JValue::Double(f64::from_bits(bits as u64)),
        b'V' => JValue::Void,
        _ => JValue::Object(object),
    }
}

/// The bits of a primitive in that form, and else 0.
pub(crate) fn to_bits(value: JValue<'_>) -> i64 {
    match value {
        JValue::Bool(value) => value.into(),
        JValue::Byte(value) => value.into(),
        JValue::Char(value) => value.into(),
        JValue::Short(value) => value.into(),
        JValue::Int(value) => value.into(),
        JValue::Long(value) => value,
        JValue::Float(value) => value.to_bits().cast_signed().into(),
        JValue::Double(value) => value.to_bits().cast_signed(),
        JValue::Object(_) | JValue::Void => 0,
    }
}

/// An argument or a local variable, with its value.
#[derive(Clone, Copy)]
pub struct Variable<'a> {
    declared: &'a Declared,
    value: JValue<'a>,
}

impl<'a> Variable<'a> {
    /// Its name. An argument has one if its class was compiled with `-g` or `-parameters`.
    pub fn name(&self) -> Option<&'a str> {
        self.declared.name.as_deref()
    }

    /// Its declared type, as in `I` or `Ljava/lang/String;`.
    pub fn descriptor(&self) -> &'a str {
        &self.declared.descriptor
    }

    /// Its value.
    pub fn value(&self) -> JValue<'a> {
        self.value
    }
}

impl fmt::Debug for Variable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Variable").field("name", &self.name()).field("value", &self.value).finish()
    }
}
