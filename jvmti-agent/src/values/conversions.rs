//! Between Rust's values and Java's.
#![forbid(unsafe_code)]

use std::borrow::Cow;

use jni::JValue;
use jni::objects::JObject;

use self::sealed::{Argument, Content};

pub(crate) static NULL: JObject<'static> = JObject::null();

pub(crate) mod sealed {
    use super::{Cow, JValue};

    #[derive(Debug)]
    pub enum Argument<'a> {
        Value(JValue<'a>),
        Text(Cow<'a, str>),
    }

    /// What Rust can make of a Java value.
    #[derive(Debug)]
    pub enum Content {
        Null,
        /// It may have been boxed.
        Primitive(JValue<'static>),
        Text(String),
        Other,
    }
}

/// What becomes a Java value: a primitive, a Rust string, a `JValue`, a reference to a `jni` object or to a
/// [`JavaValue`](crate::JavaValue), or an `Option` of one, where `None` is null. `Kind` is inferred.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a Java value",
    note = "pass `bool`, `i8`, `u16`, `i16`, `i32`, `i64`, `f32`, `f64`, a string, or a reference to an object"
)]
pub trait IntoValue<'a, Kind> {
    #[doc(hidden)]
    fn into_argument(self) -> Argument<'a>;
}

impl<'a, T: Into<JValue<'a>>> IntoValue<'a, ()> for T {
    fn into_argument(self) -> Argument<'a> {
        Argument::Value(self.into())
    }
}

impl<'a, T: Into<Cow<'a, str>>> IntoValue<'a, String> for T {
    fn into_argument(self) -> Argument<'a> {
        Argument::Text(self.into())
    }
}

impl<'a, Kind, T: IntoValue<'a, Kind>> IntoValue<'a, Option<Kind>> for Option<T> {
    fn into_argument(self) -> Argument<'a> {
        self.map_or(Argument::Value(JValue::Object(&NULL)), T::into_argument)
    }
}

/// The arguments of a call: `()`, one [value](IntoValue), a tuple of up to eight, or a `&[JValue]`. `Kind` is inferred.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the arguments of a Java method",
    note = "pass `()`, one value or a tuple, of `bool`, `i8`, `u16`, `i16`, `i32`, `i64`, `f32`, `f64`, strings, and references to objects"
)]
pub trait IntoArguments<'a, Kind> {
    #[doc(hidden)]
    fn into_arguments(self) -> Vec<Argument<'a>>;
}

impl<'a, Kind, T: IntoValue<'a, Kind>> IntoArguments<'a, [Kind; 1]> for T {
    fn into_arguments(self) -> Vec<Argument<'a>> {
        match self.into_argument() {
            Argument::Value(JValue::Void) => Vec::new(),
            argument => vec![argument],
        }
    }
}

impl<'a> IntoArguments<'a, ()> for &[JValue<'a>] {
    fn into_arguments(self) -> Vec<Argument<'a>> {
        self.iter().copied().map(Argument::Value).collect()
    }
}

macro_rules! tuples {
    () => {};
    ($($value:ident $type:ident $kind:ident),+) => {
        impl<'a, $($kind, $type: IntoValue<'a, $kind>),+> IntoArguments<'a, ($($kind,)+)> for ($($type,)+) {
            fn into_arguments(self) -> Vec<Argument<'a>> {
                let ($($value,)+) = self;
                vec![$($value.into_argument()),+]
            }
        }
        tuples!(@rest $($value $type $kind),+);
    };
    (@rest $a:ident $b:ident $c:ident $(, $($rest:tt)+)?) => { tuples!($($($rest)+)?); };
}

tuples!(a A Ka, b B Kb, c C Kc, d D Kd, e E Ke, f F Kf, g G Kg, h H Kh);

/// What [`JavaValue::get`](crate::JavaValue::get) gives: a primitive, a `String`, or an `Option` of one.
#[diagnostic::on_unimplemented(
    message = "a Java value cannot become `{Self}`",
    note = "ask for `bool`, `i8`, `u16`, `i16`, `i32`, `i64`, `f32`, `f64`, `String`, or an `Option` of one"
)]
pub trait FromValue: Sized {
    #[doc(hidden)]
    const NAME: &'static str;

    #[doc(hidden)]
    fn from_content(content: Content) -> Option<Self>;
}

macro_rules! primitives {
    ($($type:ident $tag:literal $variant:ident,)*) => {$(
        impl FromValue for $type {
            const NAME: &'static str = stringify!($type);

            fn from_content(content: Content) -> Option<Self> {
                let Content::Primitive(value) = content else { return None };
                if let JValue::$variant(value) = widen(value, $tag)? { Some(value) } else { None }
            }
        }
    )*};
}

primitives! {
    bool b'Z' Bool, i8 b'B' Byte, u16 b'C' Char, i16 b'S' Short, i32 b'I' Int, i64 b'J' Long, f32 b'F' Float,
    f64 b'D' Double,
}

impl FromValue for String {
    const NAME: &'static str = "String";

    fn from_content(content: Content) -> Option<Self> {
        if let Content::Text(text) = content { Some(text) } else { None }
    }
}

impl<T: FromValue> FromValue for Option<T> {
    const NAME: &'static str = T::NAME;

    fn from_content(content: Content) -> Option<Self> {
        if let Content::Null = content { Some(None) } else { T::from_content(content).map(Some) }
    }
}

/// The first byte of its descriptor, which is `L` for any reference.
pub(crate) fn tag(value: JValue<'_>) -> u8 {
    match value {
        JValue::Bool(_) => b'Z',
        JValue::Byte(_) => b'B',
        JValue::Char(_) => b'C',
        JValue::Short(_) => b'S',
        JValue::Int(_) => b'I',
        JValue::Long(_) => b'J',
        JValue::Float(_) => b'F',
        JValue::Double(_) => b'D',
        JValue::Object(_) => b'L',
        JValue::Void => b'V',
    }
}

/// Whether Java assigns the one primitive to the other without a cast.
pub(super) fn widens(from: u8, to: u8) -> bool {
    let wider: &[u8] = match from {
        b'B' => b"BSIJFD",
        b'S' => b"SIJFD",
        b'C' => b"CIJFD",
        b'I' => b"IJFD",
        b'J' => b"JFD",
        b'F' => b"FD",
        b'D' => b"D",
        b'Z' => b"Z",
        _ => b"",
    };
    wider.contains(&to)
}

/// A primitive as the type with this descriptor, if it [widens] to that.
pub(super) fn widen(value: JValue<'static>, to: u8) -> Option<JValue<'static>> {
    let whole = match value {
        _ if !widens(tag(value), to) => return None,
        JValue::Byte(value) => value.into(),
        JValue::Char(value) => value.into(),
        JValue::Short(value) => value.into(),
        JValue::Int(value) => value.into(),
        JValue::Long(value) => value,
        JValue::Float(value) if to == b'D' => return Some(JValue::Double(value.into())),
        _ => return Some(value),
    };
    Some(match to {
        b'S' => JValue::Short(whole as i16),
        b'I' => JValue::Int(whole as i32),
        b'J' => JValue::Long(whole),
        b'F' => JValue::Float(whole as f32),
        b'D' => JValue::Double(whole as f64),
        _ => value,
    })
}
