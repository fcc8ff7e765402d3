//! Options as a source for serde.

use std::fmt::{self, Display};

use serde::de::value::BorrowedStrDeserializer;
use serde::de::{self, Deserialize, Deserializer, Visitor};
use serde::forward_to_deserialize_any;

use super::syntax::{Item, shown};
use super::{JCMD_ADVICE, Options, list};
use crate::{Error, Result};

impl Options {
    /// Reads the options into a struct whose fields are the keys. Needs the cargo feature `serde`.
    ///
    /// A field is a string, a path, a number, a `bool` (a bare key is `true`), an enum of unit variants, or an
    /// `Option` of one. It is required unless it is an `Option` or has `#[serde(default)]`. Other keys are left to
    /// the other exported agents. A map, or a struct with `#[serde(flatten)]`, accepts every key.
    ///
    /// ```
    /// #[derive(serde::Deserialize)]
    /// struct Settings {
    ///     file: std::path::PathBuf,
    ///     depth: Option<u32>,
    ///     #[serde(default)]
    ///     verbose: bool,
    /// }
    ///
    /// fn settings(vm: &jvmti_agent::Load<'_>) -> jvmti_agent::Result<Settings> {
    ///     vm.options().parse()
    /// }
    /// ```
    pub fn parse<'a, T: Deserialize<'a>>(&'a self) -> Result<T> {
        self.check_syntax()?;
        T::deserialize(Whole(self)).map_err(|fault| match fault {
            Fault::Worded(error) => error,
            other => Error::msg(format_args!("bad options: {other}")),
        })
    }
}

/// An error on its way out to the place that knows enough to word it.
#[derive(Debug)]
enum Fault {
    Worded(Error),
    Missing(&'static str),
    Reason(String),
}

impl Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Worded(error) => error.fmt(f),
            Self::Missing(key) => write!(f, "option `{key}` is required"),
            Self::Reason(reason) => f.write_str(reason),
        }
    }
}

impl std::error::Error for Fault {}

impl de::Error for Fault {
    fn custom<T: Display>(reason: T) -> Self {
        Self::Reason(reason.to_string().replace(char::is_control, " "))
    }

    fn missing_field(key: &'static str) -> Self {
        Self::Missing(key)
    }

    fn unknown_variant(_: &str, variants: &'static [&'static str]) -> Self {
        Self::Reason(format!("expected one of {}", list(variants)))
    }
}

struct Whole<'a>(&'a Options);

/// Feeds items to a visitor, and blames the right one when its value is refused.
struct Entries<'a, I> {
    items: I,
    current: Option<&'a Item>,
}

impl<'a, I: Iterator<Item = &'a Item>> de::MapAccess<'a> for Entries<'a, I> {
    type Error = Fault;

    fn next_key_seed<K: de::DeserializeSeed<'a>>(&mut self, seed: K) -> Result<Option<K::Value>, Fault> {
        self.current = self.items.next();
        self.current.map(|item| seed.deserialize(BorrowedStrDeserializer::new(&item.key))).transpose()
    }

    fn next_value_seed<V: de::DeserializeSeed<'a>>(&mut self, seed: V) -> Result<V::Value, Fault> {
        let item = self.current.ok_or_else(|| de::Error::custom("a value was asked for before its key"))?;
        seed.deserialize(Value(item)).map_err(|fault| match fault {
            Fault::Worded(_) => fault,
            other => Fault::Worded(item.refuse(other)),
        })
    }
}

impl<'a> Deserializer<'a> for Whole<'a> {
    type Error = Fault;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.0.items.iter().for_each(|item| self.0.usage().note(&item.key));
        visitor.visit_map(Entries { items: self.0.items.iter(), current: None })
    }

    fn deserialize_struct<V: Visitor<'a>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        let options = self.0;
        fields.iter().for_each(|field| options.usage().note(field));
        let is_field = |item: &&Item| fields.contains(&item.key.as_str());
        let entries = Entries { items: options.items.iter().filter(is_field), current: None };
        visitor.visit_map(entries).map_err(|fault| {
            let Fault::Missing(_) = fault else { return fault };
            let mut message = fault.to_string();
            // The load ends here, so this is the only chance to point at a misspelt key.
            if let Some(other) = options.items.iter().find(|item| !is_field(item)) {
                message += &format!(", and {} was given", shown(&other.key));
            }
            message += &format!("; the options are {}", list(fields));
            if !options.text.is_empty() && !options.text.contains('=') {
                message += &format!("; {JCMD_ADVICE}");
            }
            Fault::Worded(Error::msg(message))
        })
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        visitor.visit_newtype_struct(self)
    }

    forward_to_deserialize_any! {
        <W: Visitor<'a>>
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf option unit
        unit_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}

struct Value<'a>(&'a Item);

macro_rules! parsed {
    ($($method:ident $visit:ident)*) => {$(
        fn $method<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
            visitor.$visit(self.0.parse().map_err(Fault::Worded)?)
        }
    )*};
}

impl<'a> Deserializer<'a> for Value<'a> {
    type Error = Fault;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
        if self.0.value.is_some() { self.deserialize_str(visitor) } else { visitor.visit_bool(true) }
    }

    fn deserialize_str<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_borrowed_str(self.0.text().map_err(Fault::Worded)?)
    }

    fn deserialize_string<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_str(visitor)
    }

    fn deserialize_bool<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_bool(self.0.to_bool().map_err(Fault::Worded)?)
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'a>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        visitor.visit_enum(BorrowedStrDeserializer::new(self.0.text().map_err(Fault::Worded)?))
    }

    parsed! {
        deserialize_i8 visit_i8 deserialize_i16 visit_i16 deserialize_i32 visit_i32 deserialize_i64 visit_i64
        deserialize_u8 visit_u8 deserialize_u16 visit_u16 deserialize_u32 visit_u32 deserialize_u64 visit_u64
        deserialize_i128 visit_i128 deserialize_u128 visit_u128 deserialize_f32 visit_f32
        deserialize_f64 visit_f64 deserialize_char visit_char
    }

    forward_to_deserialize_any! {
        <W: Visitor<'a>>
        bytes byte_buf unit unit_struct seq tuple tuple_struct map struct identifier ignored_any
    }
}
