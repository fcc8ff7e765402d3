//! A value as text of bounded length. No Java runs.
#![forbid(unsafe_code)]

use std::fmt::{self, Write};

use jni::JValue;

use super::conversions::IntoValue;
use super::conversions::sealed::Argument;
use crate::Result;
use crate::env::Jvmti;
use crate::functions::objects::access::{Instance, Local, Scope, primitive};
use crate::functions::objects::collections::Contents;

/// How many levels of objects, arrays and collections are opened.
const DEPTH: usize = 2;
/// How many elements, entries or fields of each are shown.
const ITEMS: usize = 10;
/// How many characters the text has, before a last `...`.
const LENGTH: usize = 500;
/// Room for what follows a string that was cut: `"... (2147483647 chars)`.
const STRING_END: usize = 24;
/// The values that one level holds besides its items: the path in a tree, and a few.
const HELD_ASIDE: usize = 80;

impl Jvmti {
    /// Any value as one line, such as `Order{id=7, items=["tea", "jam"]}`.
    ///
    /// It opens two levels, shows ten items of each, and ends in `...` after 500 characters. A string inside another
    /// value gets a quarter of those.
    ///
    /// It reads fields and runs no Java, not even `toString`. An object needs [JNI](Self::with_jni).
    ///
    /// | Value | Text |
    /// |---|---|
    /// | Primitive, box, string, enum, class | `7`, `'c'`, `"tea\n"`, `LARGE`, `class java.lang.String` |
    /// | Exception | `java.io.IOException: "closed"` |
    /// | Array, list or set | `[1, 2, ... (1000 in all)]` |
    /// | Map | `{"tea"=2}` |
    /// | Any other object | `Order{id=7, customer=Customer{...}, parent=<cycle to Order>}` |
    ///
    /// The collections are `ArrayList`, `LinkedList`, `Vector`, `CopyOnWriteArrayList`, the hash, linked and tree
    /// maps and sets, `ConcurrentHashMap`, and those of `Arrays.asList`, `List.of` and its kin, and `Collections`'
    /// empty, singleton, unmodifiable and synchronized ones. No lock is taken, so one that changes meanwhile may show
    /// a mix of two states. A bare `new Object()` as the second of two elements in `List.of` or `Set.of` looks like
    /// the JDK's mark for none, and is left out. A huge string or array costs only what is shown.
    pub fn describe_value<'a, Kind>(&self, value: impl IntoValue<'a, Kind>) -> Result<String> {
        self.describe_argument(&value.into_argument())
    }

    fn describe_argument(&self, value: &Argument<'_>) -> Result<String> {
        let mut out = Line { text: String::new(), room: LENGTH, is_cut: false };
        match value {
            Argument::Text(text) => out.put(format_args!("{text:?}")),
            Argument::Value(value) => match primitive(*value) {
                Ok(value) => out.primitive(value),
                Err(object) if object.is_null() => out.put("null"),
                Err(_) => self.with_scope(|scope| {
                    scope.reserve(DEPTH * 2 * ITEMS + HELD_ASIDE)?;
                    Printer { scope, out: &mut out }.value(&scope.local(*value)?, None)
                })?,
            },
        }
        Ok(out.text + if out.is_cut { "..." } else { "" })
    }
}

/// Text that takes only so many characters.
struct Line {
    text: String,
    room: usize,
    is_cut: bool,
}

impl Write for Line {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for character in text.chars() {
            self.is_cut |= self.room == 0;
            self.room = self.room.checked_sub(1).ok_or(fmt::Error)?;
            // A name in a class file can have any.
            self.text.push(if character.is_control() { char::REPLACEMENT_CHARACTER } else { character });
        }
        Ok(())
    }
}

impl Line {
    fn put(&mut self, text: impl fmt::Display) {
        // The only error is a full line.
        _ = write!(self, "{text}");
    }

    fn primitive(&mut self, value: JValue<'_>) {
        match value {
            JValue::Bool(value) => self.put(value),
            JValue::Byte(value) => self.put(value),
            JValue::Short(value) => self.put(value),
            JValue::Int(value) => self.put(value),
            JValue::Long(value) => self.put(value),
            JValue::Float(value) => self.put(format_args!("{value:?}")),
            JValue::Double(value) => self.put(format_args!("{value:?}")),
            JValue::Char(unit) => match char::from_u32(unit.into()) {
                Some(character) => self.put(format_args!("{character:?}")),
                None => self.put(format_args!("'\\u{{{unit:x}}}'")),
            },
            JValue::Void | JValue::Object(_) => self.put("void"),
        }
    }
}

/// The objects that a value is inside of, innermost first.
struct Path<'p> {
    object: &'p Instance<'p>,
    outer: Option<&'p Path<'p>>,
}

struct Printer<'a, 'o> {
    scope: Scope<'a>,
    out: &'o mut Line,
}

impl Printer<'_, '_> {
    fn value(&mut self, value: &Local<'_>, path: Option<&Path<'_>>) -> Result<()> {
        match value {
            Local::Null => self.out.put("null"),
            Local::Primitive(value) => self.out.primitive(*value),
            Local::Object(object) if self.out.is_cut || self.leaf(object, path.is_some())? => {}
            Local::Object(object) => self.open(object, path)?,
        }
        Ok(())
    }

    /// Prints what has no parts, and tells whether this is such an object.
    fn leaf(&mut self, object: &Instance<'_>, is_inside: bool) -> Result<bool> {
        let (scope, members) = (self.scope, object.members());
        let most = if is_inside { LENGTH / 4 } else { self.out.room };
        if let Some((text, length)) = scope.text(object, most)? {
            self.string(&text, length, most);
        } else if let Some(value) = scope.unbox(object)? {
            self.out.primitive(value);
        } else if let Some(class) = object.as_class() {
            self.out.put(format_args!("class {}", scope.jvmti.class_name(class)?));
        } else if members.extends("java.lang.Enum") {
            let name = scope.base_field(object, "name")?.and_then(Local::into_object);
            let Some((name, _)) = name.map(|name| scope.text(&name, most)).transpose()?.flatten() else {
                return Ok(false);
            };
            self.out.put(name);
        } else if members.extends("java.lang.Throwable") {
            self.out.put(members.name());
            if let Some(message @ Local::Object(_)) = scope.base_field(object, "detailMessage")? {
                self.out.put(": ");
                message.into_object().map(|message| self.leaf(&message, is_inside)).transpose()?;
            }
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// `text` is the start of a string of `length` units.
    fn string(&mut self, text: &str, length: usize, most: usize) {
        if length <= most {
            return self.out.put(format_args!("{text:?}"));
        }
        let start = String::from_iter(text.chars().take(self.out.room.saturating_sub(STRING_END)));
        self.out.put(format_args!("{start:?}... ({length} chars)"));
    }

    fn open(&mut self, object: &Instance<'_>, outer: Option<&Path<'_>>) -> Result<()> {
        let name = object.members().name();
        let (name, mut depth) = (name.rsplit_once('.').map_or(name, |(_, simple)| simple), 0);
        for path in std::iter::successors(outer, |path| path.outer) {
            if self.scope.is_same(object, path.object)? {
                self.out.put(format_args!("<cycle to {name}>"));
                return Ok(());
            }
            depth += 1;
        }
        let most = if depth < DEPTH { ITEMS.min(self.out.room) } else { 0 };
        let path = Path { object, outer };
        match self.scope.contents(object, most)? {
            Some(contents) => self.contents(&contents, &path),
            None => self.fields(name, most, &path),
        }
    }

    fn contents(&mut self, contents: &Contents<'_>, path: &Path<'_>) -> Result<()> {
        self.out.put(if contents.is_map { '{' } else { '[' });
        let mut separator = "";
        for (first, second) in &contents.items {
            self.out.put(std::mem::replace(&mut separator, ", "));
            self.value(first, Some(path))?;
            if let Some(second) = second {
                self.out.put('=');
                self.value(second, Some(path))?;
            }
        }
        match (contents.is_cut, contents.size) {
            (false, _) => {}
            (true, Some(size)) => self.out.put(format_args!("{separator}... ({size} in all)")),
            (true, None) => self.out.put(format_args!("{separator}...")),
        }
        self.out.put(if contents.is_map { '}' } else { ']' });
        Ok(())
    }

    fn fields(&mut self, name: &str, most: usize, path: &Path<'_>) -> Result<()> {
        self.out.put(format_args!("{name}{{"));
        let fields = path.object.members().fields.iter().enumerate();
        let fields = fields.filter(|(_, field)| !field.is_static && !field.name.starts_with("this$"));
        for (count, (index, field)) in fields.enumerate() {
            self.out.put(if count > 0 { ", " } else { "" });
            if count == most || self.out.is_cut {
                self.out.put("...");
                break;
            }
            self.out.put(format_args!("{}=", field.name));
            self.value(&self.scope.field_at(path.object, index)?, Some(path))?;
        }
        self.out.put('}');
        Ok(())
    }
}
