//! Reading objects through JNI. No bytecode runs, except to initialize a class.

use std::sync::Arc;

use jni::JValue;
use jni::objects::{JClass, JObject};

use super::members::{Field, Members};
use crate::env::Jvmti;
use crate::env::memory::Temporary;
use crate::env::thread_flags::ThreadFlag;
use crate::{Error, ErrorCode, Phase, Result, sys};

/// The class that boxes each primitive, and that one's descriptor.
pub(crate) const BOXES: [(&str, u8); 8] = [
    ("java.lang.Boolean", b'Z'),
    ("java.lang.Byte", b'B'),
    ("java.lang.Character", b'C'),
    ("java.lang.Short", b'S'),
    ("java.lang.Integer", b'I'),
    ("java.lang.Long", b'J'),
    ("java.lang.Float", b'F'),
    ("java.lang.Double", b'D'),
];

/// JNI, inside a `with_jni`. A Java exception is an error, and stays pending for that to describe.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'a> {
    pub(crate) jvmti: &'a Jvmti,
    pub(crate) jni: *mut sys::JNIEnv,
}

/// A value that holds its object with a local reference.
pub(crate) enum Local<'a> {
    Null,
    Primitive(JValue<'static>),
    Object(Instance<'a>),
}

/// An object that is not null, and what its class has.
pub(crate) struct Instance<'a> {
    object: Temporary<'a>,
    class: Temporary<'a>,
    members: Arc<Members>,
}

/// As `raw_jni!`, and gives a `Result`. An exception that is pending before or after the call is the error.
macro_rules! checked {
    ($scope:expr, $function:ident $(, $arg:expr)*) => {
        $scope.check().map(|()| raw_jni!($scope.jni, $function $(, $arg)*)).and_then(|value| $scope.check().map(|()| value))
    };
}

/// Calls the one of nine JNI functions that gives the type with this tag, and gives a `Result<Local>`.
macro_rules! by_tag {
    ($scope:expr, $tag:expr, [$z:ident $b:ident $c:ident $s:ident $i:ident $j:ident $f:ident $d:ident $l:ident] $(, $arg:expr)*) => {
        match $tag {
            b'Z' => checked!($scope, $z $(, $arg)*).map(JValue::Bool).map(Local::Primitive),
            b'B' => checked!($scope, $b $(, $arg)*).map(JValue::Byte).map(Local::Primitive),
            b'C' => checked!($scope, $c $(, $arg)*).map(JValue::Char).map(Local::Primitive),
            b'S' => checked!($scope, $s $(, $arg)*).map(JValue::Short).map(Local::Primitive),
            b'I' => checked!($scope, $i $(, $arg)*).map(JValue::Int).map(Local::Primitive),
            b'J' => checked!($scope, $j $(, $arg)*).map(JValue::Long).map(Local::Primitive),
            b'F' => checked!($scope, $f $(, $arg)*).map(JValue::Float).map(Local::Primitive),
            b'D' => checked!($scope, $d $(, $arg)*).map(JValue::Double).map(Local::Primitive),
            _ => checked!($scope, $l $(, $arg)*).and_then(|raw| $scope.adopt(raw)),
        }
    };
}
pub(crate) use {by_tag, checked};

impl Jvmti {
    pub(crate) fn with_scope<T>(&self, f: impl for<'a> FnOnce(Scope<'a>) -> Result<T>) -> Result<T> {
        self.with_jni(|env| f(Scope { jvmti: self, jni: env.get_raw() }))
    }

    /// Refuses to run Java that the JDK is not ready for.
    pub(crate) fn admit_java(&self) -> Result<()> {
        match self.phase()? {
            Phase::LIVE => Ok(()),
            phase => Err(Error::with_code(
                ErrorCode::WRONG_PHASE,
                format_args!("Java cannot be called in the {phase} phase"),
            )),
        }
    }
}

impl Instance<'_> {
    pub(crate) fn object(&self) -> &JObject<'_> {
        // SAFETY: any object is a `JObject`.
        unsafe { self.object.view() }
    }

    pub(crate) fn class(&self) -> &JClass<'_> {
        // SAFETY: it is a class.
        unsafe { self.class.view() }
    }

    pub(crate) fn members(&self) -> &Members {
        &self.members
    }

    /// The object itself, if it is a `Class`.
    pub(crate) fn as_class(&self) -> Option<&JClass<'_>> {
        // SAFETY: it is a class.
        (self.members.name() == "java.lang.Class").then(|| unsafe { self.object.view() })
    }
}

impl<'a> Local<'a> {
    pub(crate) fn into_object(self) -> Option<Instance<'a>> {
        if let Self::Object(object) = self { Some(object) } else { None }
    }

    pub(crate) fn type_name(&self) -> &str {
        match self {
            Self::Null => "null",
            Self::Primitive(JValue::Bool(_)) => "boolean",
            Self::Primitive(value) => value.type_name(),
            Self::Object(object) => object.members.name(),
        }
    }
}

impl<'a> Scope<'a> {
    pub(crate) fn check(self) -> Result<()> {
        // SAFETY: JNI is usable, and this may be called while an exception is pending.
        if unsafe { raw_jni!(self.jni, ExceptionCheck) } { Err(Error::msg("Java threw")) } else { Ok(()) }
    }

    /// Makes room for this many values.
    pub(crate) fn reserve(self, values: usize) -> Result<()> {
        // SAFETY: JNI is usable.
        unsafe { checked!(self, EnsureLocalCapacity, (2 * values.min(30_000) + 32) as sys::jint) }.map(drop)
    }

    /// A weak reference that was cleared is null.
    pub(crate) fn local(self, value: JValue<'_>) -> Result<Local<'a>> {
        match primitive(value) {
            Ok(value) => Ok(Local::Primitive(value)),
            // SAFETY: the reference is valid, and the result is null or a new local one.
            Err(object) => unsafe { self.adopt(checked!(self, NewLocalRef, object.as_raw())?) },
        }
    }

    /// # Safety
    /// `raw` is null, or a new local reference in this scope's frame.
    pub(crate) unsafe fn adopt(self, raw: sys::jobject) -> Result<Local<'a>> {
        if raw.is_null() {
            return Ok(Local::Null);
        }
        // SAFETY: both are new local references, the second to a class.
        unsafe {
            let object = Temporary::new(self.jvmti, raw);
            let class = Temporary::new(self.jvmti, checked!(self, GetObjectClass, raw)?);
            let members = self.jvmti.members(class.view())?;
            Ok(Local::Object(Instance { object, class, members }))
        }
    }

    pub(crate) fn new_string(self, text: &str) -> Result<Local<'a>> {
        let units = Vec::from_iter(text.encode_utf16());
        let length = crate::env::arguments::length("characters", units.len())?;
        // SAFETY: there are that many units, and the result is a new local reference.
        unsafe { self.adopt(checked!(self, NewString, units.as_ptr(), length)?) }
    }

    pub(crate) fn is_same(self, one: &Instance<'_>, other: &Instance<'_>) -> Result<bool> {
        // SAFETY: both references are valid.
        unsafe { checked!(self, IsSameObject, one.object.as_raw(), other.object.as_raw()) }
    }

    /// The instance field with this index in the object's members.
    pub(crate) fn field_at(self, object: &Instance<'_>, index: usize) -> Result<Local<'a>> {
        let field = &object.members.fields[index];
        assert!(!field.is_static);
        let _reading = self.jvmti.admit_field_read(object.class(), field.id)?;
        // SAFETY: the object's class has this instance field, of this type.
        unsafe {
            if self.jvmti.must_read_unseen()? {
                return self.read_unseen(object.object(), field);
            }
            by_tag!(self, field.tag, [
                GetBooleanField GetByteField GetCharField GetShortField GetIntField GetLongField GetFloatField
                GetDoubleField GetObjectField
            ], object.object.as_raw(), field.id.as_raw())
        }
    }

    /// The instance field of this name that is nearest to `Object`, so that no subclass hides one of the JDK's.
    pub(crate) fn base_field(self, object: &Instance<'_>, name: &str) -> Result<Option<Local<'a>>> {
        let index = object.members.fields.iter().rposition(|field| field.name == name && !field.is_static);
        index.map(|index| self.field_at(object, index)).transpose()
    }

    /// The field that Java means by `object.name`.
    pub(crate) fn field(self, object: &Instance<'_>, name: &str) -> Result<Local<'a>> {
        if let ("length", Some(length)) = (name, self.array_length(object)?) {
            return Ok(Local::Primitive(JValue::Int(length as i32)));
        }
        match find_field(&object.members, name)? {
            (_, field) if field.is_static => self.static_field(object.class(), name),
            (index, _) => self.field_at(object, index),
        }
    }

    /// `class` is held.
    pub(crate) fn static_field(self, class: &JClass<'_>, name: &str) -> Result<Local<'a>> {
        let members = self.static_members(class)?;
        let (_, field) = find_field(&members, name)?;
        if !field.is_static {
            return Err(Error::msg(format_args!("{}.{name} is not static", members.name())));
        }
        // SAFETY: the class has this static field, of this type, and the holder is a new local reference to a class.
        unsafe {
            let holder = get!(self.jvmti, GetFieldDeclaringClass, class.as_raw(), field.id.as_raw())?;
            let holder = Temporary::new(self.jvmti, holder);
            self.initialize(holder.view())?;
            let _reading = self.jvmti.admit_field_read(holder.view(), field.id)?;
            if self.jvmti.must_read_unseen()? {
                return self.read_unseen(holder.view(), field);
            }
            by_tag!(self, field.tag, [
                GetStaticBooleanField GetStaticByteField GetStaticCharField GetStaticShortField GetStaticIntField
                GetStaticLongField GetStaticFloatField GetStaticDoubleField GetStaticObjectField
            ], holder.as_raw(), field.id.as_raw())
        }
    }

    /// Initializes the class, which is held.
    pub(crate) fn static_members(self, class: &JClass<'_>) -> Result<Arc<Members>> {
        let status = self.jvmti.class_status(class)?;
        if status.is_primitive() || status.is_array() {
            return Err(Error::msg(format_args!("{} has no static members", self.jvmti.class_name(class)?)));
        }
        self.initialize(class)?;
        self.jvmti.members(class)
    }

    /// `class` is held, and not primitive.
    fn initialize(self, class: &JClass<'_>) -> Result<()> {
        if self.jvmti.class_status(class)?.is_initialized() {
            return Ok(());
        }
        self.jvmti.admit_java()?;
        if ThreadFlag::Loading.is_current() {
            let name = self.jvmti.class_name(class)?;
            return Err(Error::msg(format_args!(
                "{name} cannot be initialized while a class is being loaded"
            )));
        }
        self.jvmti.check_defined(class)?;
        // SAFETY: it is a class, and both texts end in NUL. JNI initializes a class before it looks for a method.
        unsafe { checked!(self, GetMethodID, class.as_raw(), c"hashCode".as_ptr(), c"()I".as_ptr()) }
            .map(drop)
    }

    pub(crate) fn unbox(self, object: &Instance<'_>) -> Result<Option<JValue<'static>>> {
        if !BOXES.iter().any(|(name, _)| *name == object.members.name()) {
            return Ok(None);
        }
        Ok(if let Some(Local::Primitive(value)) = self.base_field(object, "value")? {
            Some(value)
        } else {
            None
        })
    }

    /// Up to `most` UTF-16 units of a `String`, and how many it has.
    pub(crate) fn text(self, object: &Instance<'_>, most: usize) -> Result<Option<(String, usize)>> {
        if object.members.name() != "java.lang.String" {
            return Ok(None);
        }
        // Its constructor has not run.
        if let Some(Local::Null) = self.base_field(object, "value")? {
            return Ok(Some((String::new(), 0)));
        }
        let raw = object.object.as_raw();
        // SAFETY: it is a string.
        let length = unsafe { checked!(self, GetStringLength, raw) }? as usize;
        let mut units = vec![0; length.min(most)];
        // SAFETY: it is a string, and there is room for that many units.
        unsafe { checked!(self, GetStringRegion, raw, 0, units.len() as sys::jint, units.as_mut_ptr()) }?;
        if units.len() < length {
            units.pop_if(|last| (0xd800..0xdc00).contains(last));
        }
        Ok(Some((String::from_utf16_lossy(&units), length)))
    }

    pub(crate) fn array_length(self, object: &Instance<'_>) -> Result<Option<usize>> {
        // SAFETY: it is an array.
        let length = |_| unsafe { checked!(self, GetArrayLength, object.object.as_raw()) };
        Ok(object.members.element_tag.map(length).transpose()?.map(|length| length as usize))
    }

    pub(crate) fn element(self, array: &Instance<'_>, index: usize) -> Result<Local<'a>> {
        let (raw, index) = (array.object.as_raw(), index as sys::jint);
        macro_rules! read {
            ($function:ident, $variant:ident) => {{
                let mut value = Default::default();
                checked!(self, $function, raw, index, 1, &raw mut value)?;
                Ok(Local::Primitive(JValue::$variant(value)))
            }};
        }
        // SAFETY: each arm has an array of its type, and room for one element. JNI checks the index.
        unsafe {
            match array.members.element_tag {
                Some(b'Z') => {
                    // A byte, which has no bad values.
                    let mut value = 0u8;
                    checked!(self, GetBooleanArrayRegion, raw, index, 1, (&raw mut value).cast())?;
                    Ok(Local::Primitive(JValue::Bool(value != 0)))
                }
                Some(b'B') => read!(GetByteArrayRegion, Byte),
                Some(b'C') => read!(GetCharArrayRegion, Char),
                Some(b'S') => read!(GetShortArrayRegion, Short),
                Some(b'I') => read!(GetIntArrayRegion, Int),
                Some(b'J') => read!(GetLongArrayRegion, Long),
                Some(b'F') => read!(GetFloatArrayRegion, Float),
                Some(b'D') => read!(GetDoubleArrayRegion, Double),
                Some(_) => self.adopt(checked!(self, GetObjectArrayElement, raw, index)?),
                None => Err(Error::msg(format_args!("a {} is not an array", array.members.name()))),
            }
        }
    }
}

fn find_field<'m>(members: &'m Members, name: &str) -> Result<(usize, &'m Field)> {
    let found = members.fields.iter().enumerate().find(|(_, field)| field.name == name);
    found.ok_or_else(|| {
        let names = members.fields.iter().filter(|field| !field.is_static).take(20);
        let names = Vec::from_iter(names.map(|field| field.name.as_str())).join(", ");
        let others = if names.is_empty() { names } else { format!("; it has {names}") };
        Error::msg(format_args!("{} has no field `{name}`{others}", members.name()))
    })
}

/// The value without its lifetime, or else its reference.
pub(crate) fn primitive(value: JValue<'_>) -> Result<JValue<'static>, &JObject<'_>> {
    Ok(match value {
        JValue::Object(object) => return Err(object),
        JValue::Bool(value) => JValue::Bool(value),
        JValue::Byte(value) => JValue::Byte(value),
        JValue::Char(value) => JValue::Char(value),
        JValue::Short(value) => JValue::Short(value),
        JValue::Int(value) => JValue::Int(value),
        JValue::Long(value) => JValue::Long(value),
        JValue::Float(value) => JValue::Float(value),
        JValue::Double(value) => JValue::Double(value),
        JValue::Void => JValue::Void,
    })
}
