//! `JavaValue`: calls and fields by name.
#![forbid(unsafe_code)]

use std::fmt;

use jni::JValue;
use jni::objects::{JClass, JObject};

use super::conversions::sealed::{Argument, Content};
use super::conversions::{FromValue, IntoArguments, IntoValue, NULL};
use crate::env::Jvmti;
use crate::functions::objects::access::{Instance, Local, Scope, primitive};
use crate::{Context, Error, ErrorCode, GlobalRef, Result};

/// A primitive, null or an object, whose methods and fields are reached by name.
///
/// ```
/// use jvmti_agent::prelude::*;
///
/// fn path(jvmti: &Jvmti, exchange: &JObject) -> Result<String> {
///     jvmti.value(exchange)?.call("getRequestURI", ())?.call("getPath", ())?.get()
/// }
/// ```
///
/// It keeps its object alive, and may be sent to any thread and dropped anywhere. What it does with an object follows
/// the rules of [`Jvmti::with_jni`]. `Display` is [`Jvmti::describe_value`].
///
/// Calls also need the live phase. What is remembered of a class does not keep it loaded.
pub struct JavaValue {
    jvmti: Jvmti,
    held: Held,
}

enum Held {
    Null,
    Primitive(JValue<'static>),
    Object(GlobalRef<JObject<'static>>),
}

impl Jvmti {
    /// A value for calls and fields by name. A Rust string becomes a new Java string.
    pub fn value<'a, Kind>(&self, value: impl IntoValue<'a, Kind>) -> Result<JavaValue> {
        match value.into_argument() {
            Argument::Value(value) => self.keep(value),
            Argument::Text(text) => self.with_scope(|scope| self.keep_local(scope.new_string(&text)?)),
        }
    }

    /// The class that the system class loader has for a name such as `java.util.Map$Entry`, for its static members.
    pub fn find_class(&self, name: &str) -> Result<JavaValue> {
        self.keep_class(None, name)
    }

    fn keep_class(&self, other: Option<&JClass<'_>>, name: &str) -> Result<JavaValue> {
        self.with_jni(|_| {
            self.admit_java()?;
            let class =
                self.class_beside(other, name).context(format_args!("cannot find the class {name}"))?;
            self.keep(JValue::Object(&class))
        })
    }

    fn keep(&self, value: JValue<'_>) -> Result<JavaValue> {
        let held = match primitive(value) {
            Ok(value) => Held::Primitive(value),
            Err(object) if object.is_null() => Held::Null,
            Err(object) => Held::Object(self.global_ref(object)?),
        };
        Ok(JavaValue { jvmti: self.clone(), held })
    }

    fn keep_local(&self, value: Local<'_>) -> Result<JavaValue> {
        match value {
            Local::Null => self.keep(JValue::Object(&NULL)),
            Local::Primitive(value) => self.keep(value),
            Local::Object(object) => self.keep(JValue::Object(object.object())),
        }
    }
}

impl JavaValue {
    /// Calls the object's method of this name that takes these [arguments](IntoArguments).
    ///
    /// The overload is chosen as in Java, but by each argument's own class. An argument that fits none, and an
    /// exception, are errors. Of the JDK's methods, only those of its public API can be called.
    ///
    /// Widening is tried before boxing, and a parameter's class is the one that the method's own loader sees.
    /// Variable arguments are passed as one array. Inherited and static methods are found too. The JDK's other
    /// methods trust their callers with raw memory, but the object's own class may be internal.
    ///
    /// Any reference may be one that the JDK keeps to itself. So an array is passed as a copy, unless its elements
    /// have a class of the application's, and it is an error if the method writes to the copy. An object of the JDK is
    /// refused if it is unfinished, if it has no type in the API but `Runnable` or the like, or if it is a direct buffer
    /// that does not own its memory. On the last two, the methods of `Object` and `Buffer` can still be called.
    /// The JDK's methods take a direct buffer only to read, write or compare it at once: its owner may free it.
    /// A collection of objects without such a type can only be read, with methods such as `size`, `get` and `toArray`.
    ///
    /// In an event from the middle of a channel's read or write, only a buffer's methods can be called. In one from
    /// `java.util.zip`, no `close` or `end` can, and in one from the `ZipFile` of JDK 8 nothing with a stream or reader.
    /// A sampled clone is refused in its own event. On another thread the call waits up to a second for it to be filled.
    pub fn call<'a, Kind>(&self, name: &str, arguments: impl IntoArguments<'a, Kind>) -> Result<Self> {
        let arguments = arguments.into_arguments();
        self.member(name, &|scope, this| self.jvmti.keep_local(scope.call(this, name, &arguments)?))
    }

    /// As [`call`](Self::call), for a static method of the class that this value is. It initializes that class.
    pub fn call_static<'a, Kind>(&self, name: &str, arguments: impl IntoArguments<'a, Kind>) -> Result<Self> {
        let arguments = arguments.into_arguments();
        self.member(name, &|scope, this| {
            self.jvmti.keep_local(scope.call_static(class(this)?, name, &arguments)?)
        })
    }

    /// The object's field of this name, whatever its access, or an array's `length`.
    pub fn field(&self, name: &str) -> Result<Self> {
        self.member(name, &|scope, this| self.jvmti.keep_local(scope.field(this, name)?))
    }

    /// A static field of the class that this value is. It initializes that class.
    pub fn static_field(&self, name: &str) -> Result<Self> {
        self.member(name, &|scope, this| self.jvmti.keep_local(scope.static_field(class(this)?, name)?))
    }

    /// As [`Jvmti::find_class`], with the loader of the class that this value is, or else of its own class.
    pub fn find_class(&self, name: &str) -> Result<Self> {
        self.member(name, &|_, this| {
            self.jvmti.keep_class(Some(this.as_class().unwrap_or(this.class())), name)
        })
    }

    /// The value in Rust. A primitive may be boxed or narrower, and only an `Option` takes null.
    pub fn get<T: FromValue>(&self) -> Result<T> {
        T::from_content(self.content()?).ok_or_else(|| {
            let message = format_args!("{} cannot become {}", self.type_name(), T::NAME);
            Error::with_code(ErrorCode::TYPE_MISMATCH, message)
        })
    }

    /// Whether it is Java's null.
    pub fn is_null(&self) -> bool {
        matches!(self.held, Held::Null)
    }

    /// The value for `jni`, and for the other functions of this crate.
    pub fn as_jvalue(&self) -> JValue<'_> {
        match &self.held {
            Held::Null => JValue::Object(&NULL),
            Held::Primitive(value) => *value,
            Held::Object(object) => JValue::Object(object),
        }
    }

    fn content(&self) -> Result<Content> {
        match self.held {
            Held::Null => Ok(Content::Null),
            Held::Primitive(value) => Ok(Content::Primitive(value)),
            Held::Object(_) => self.member("", &|scope, this| {
                Ok(match scope.text(this, usize::MAX)? {
                    Some((text, _)) => Content::Text(text),
                    None => scope.unbox(this)?.map_or(Content::Other, Content::Primitive),
                })
            }),
        }
    }

    fn type_name(&self) -> String {
        match &self.held {
            Held::Null => "null".to_owned(),
            Held::Primitive(value) => Local::Primitive(*value).type_name().to_owned(),
            Held::Object(object) => {
                self.jvmti.object_class_name(object).unwrap_or_else(|_| "an object".to_owned())
            }
        }
    }

    fn member<T>(&self, name: &str, f: &dyn Fn(Scope<'_>, &Instance<'_>) -> Result<T>) -> Result<T> {
        let none = || {
            let message = format_args!("cannot reach `{name}` from {}", self.type_name());
            Error::with_code(ErrorCode::INVALID_OBJECT, message)
        };
        let Held::Object(object) = &self.held else { return Err(none()) };
        self.jvmti.with_scope(|scope| {
            f(scope, &scope.local(JValue::Object(object))?.into_object().ok_or_else(none)?)
        })
    }
}

fn class<'i>(value: &'i Instance<'_>) -> Result<&'i JClass<'i>> {
    value.as_class().context(format_args!("a {} is not a class", value.members().name()))
}

impl<'a> From<&'a JavaValue> for JValue<'a> {
    fn from(value: &'a JavaValue) -> Self {
        value.as_jvalue()
    }
}

impl Drop for JavaValue {
    fn drop(&mut self) {
        if let Held::Object(object) = std::mem::replace(&mut self.held, Held::Null) {
            drop(object);
            self.jvmti.release_dropped();
        }
    }
}

impl fmt::Display for JavaValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.jvmti.describe_value(self).unwrap_or_else(|error| format!("<{error}>")))
    }
}

impl fmt::Debug for JavaValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
