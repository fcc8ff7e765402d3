//! `Debug` for an event's arguments: names where the JVM gives them, escaped, and never a call into Java.

use std::fmt::{self, Debug, Formatter};

use jni::JValue;
use jni::objects::{JClass, JClassLoader, JObject, JThread, JThrowable};
use jni::strings::JNIStr;

use super::AddressLocation;
use crate::{FieldId, Jvmti, MethodId, Result};

pub(super) struct Shown<'a, T>(pub(super) &'a T, pub(super) &'a Jvmti);

impl<T: Show> Debug for Shown<'_, T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0.show(self.1, f)
    }
}

trait Show {
    fn show(&self, jvmti: &Jvmti, f: &mut Formatter<'_>) -> fmt::Result;
}

macro_rules! show {
    ($($($ty:ty),+ => |$this:ident, $jvmti:pat_param, $f:ident| $body:expr;)*) => {$($(
        impl Show for $ty {
            fn show(&self, $jvmti: &Jvmti, $f: &mut Formatter<'_>) -> fmt::Result {
                let $this = self;
                $body
            }
        }
    )+)*};
}

show! {
    bool, i32, i64, u64, usize, FieldId => |value, _, f| value.fmt(f);
    &JNIStr => |text, _, f| text.to_str().fmt(f);
    &[u8] => |bytes, _, f| write!(f, "[{} bytes]", bytes.len());
    &[AddressLocation] => |map, _, f| write!(f, "[{} entries]", map.len());
    MethodId => |method, jvmti, f| name_or(jvmti.method_name(*method).map(|name| name.to_string()), method, f);
    &JThread<'_> => |thread, jvmti, f| name_or(jvmti.thread_name(thread), &thread.as_raw(), f);
    &JClass<'_> => |class, jvmti, f| name_or(jvmti.class_name(class), &class.as_raw(), f);
    &JObject<'_>, &JThrowable<'_>, &JClassLoader<'_> => |object, jvmti, f| match jvmti.object_class_name(object) {
        Ok(class) => write!(f, "instance of {class:?}"),
        Err(_) if object.is_null() => f.write_str("null"),
        Err(_) => object.as_raw().fmt(f),
    };
    JValue<'_> => |value, jvmti, f| match value {
        JValue::Object(object) => object.show(jvmti, f),
        primitive => primitive.fmt(f),
    };
}

fn name_or(name: Result<String>, raw: &dyn Debug, f: &mut Formatter<'_>) -> fmt::Result {
    match name {
        Ok(name) => name.fmt(f),
        Err(_) => raw.fmt(f),
    }
}

impl<T: Show> Show for Option<T> {
    fn show(&self, jvmti: &Jvmti, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Some(value) => value.show(jvmti, f),
            None => f.write_str("None"),
        }
    }
}

impl<T: Show> Show for Result<T> {
    fn show(&self, jvmti: &Jvmti, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Ok(value) => value.show(jvmti, f),
            Err(error) => error.fmt(f),
        }
    }
}
