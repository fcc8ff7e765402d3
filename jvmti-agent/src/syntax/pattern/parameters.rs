//! Compares a handler's parameters with those of a pattern, and with those of a method.

use jvmti_classfile::split_descriptor;

use super::grammar::{cut, element_type, parts};

const OBJECT: &str = "java.lang.Object";

/// A parameter of a handler, after its event.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Wanted {
    pub(crate) name: &'static str,
    pub(crate) descriptor: String,
}

impl Wanted {
    /// Whether it stands for a local of that name. `order_id` stands for `orderId`, and `_total` for `total`.
    pub(crate) fn is_like(&self, name: &str) -> bool {
        fn letters(name: &str) -> impl Iterator<Item = u8> {
            name.bytes().filter(|&byte| byte != b'_').map(|byte| byte.to_ascii_lowercase())
        }
        letters(self.name).eq(letters(name))
    }

    /// Whether a local of that type may hold one. The class of a reference is checked when it arrives.
    pub(crate) fn may_be(&self, descriptor: &str) -> bool {
        self.descriptor == descriptor || self.descriptor.len() > 1 && descriptor.len() > 1
    }
}

/// Whether a method begins with these parameters. An `Object` stands for any reference.
pub(super) fn lead(wanted: &[Wanted], descriptor: &str) -> bool {
    let fits = |(wanted, actual): (&Wanted, &&str)| match wanted.descriptor.strip_suffix("Ljava/lang/Object;")
    {
        Some(dimensions) => actual.strip_prefix(dimensions).is_some_and(|element| element.len() > 1),
        None => wanted.descriptor == *actual,
    };
    wanted.is_empty() || {
        let actual = split_descriptor(descriptor).0;
        wanted.len() <= actual.len() && wanted.iter().zip(&actual).all(fits)
    }
}

/// Why the parameter at some place does not fit a pattern.
pub(crate) enum Misfit<'a> {
    /// The pattern has this type there.
    Listed(&'a str),
    /// It has only these.
    TooFew(&'a str),
}

/// `name` is a type as Java writes it, or `None` for a class that is not known yet.
pub(crate) const fn misfit<'a>(pattern: &'a str, index: usize, name: Option<&str>) -> Option<Misfit<'a>> {
    let mut terms = Some(pattern);
    while let Some(text) = terms {
        let term;
        (term, terms) = cut(text, b'|');
        let Ok(parts) = parts(term) else { continue };
        let (Some(list), false) = (parts.parameters, parts.is_exclusion) else { continue };
        let (mut rest, mut place) = (if list.is_empty() { None } else { Some(list) }, 0);
        loop {
            let Some(text) = rest else { return Some(Misfit::TooFew(list)) };
            let listed;
            (listed, rest) = cut(text, b',');
            match listed.trim_ascii() {
                listed if is_same(listed, "..") => break,
                _ if place < index => place += 1,
                listed if fits(listed, if let Some(name) = name { name } else { OBJECT }) => break,
                listed => return Some(Misfit::Listed(listed)),
            }
        }
    }
    None
}

const fn fits(listed: &str, name: &str) -> bool {
    let ((listed, listed_dimensions), (name, dimensions)) = (element_type(listed), element_type(name));
    if cut(listed, b'*').1.is_some() {
        return true;
    }
    if is_same(name, OBJECT) {
        return listed_dimensions > dimensions || listed_dimensions == dimensions && !is_primitive(listed);
    }
    let Some(start) = name.len().checked_sub(listed.len()) else { return false };
    listed_dimensions == dimensions
        && (start == 0 || matches!(name.as_bytes()[start - 1], b'.' | b'$'))
        && is_same(name.split_at(start).1, listed)
}

const fn is_primitive(name: &str) -> bool {
    matches!(
        name.as_bytes(),
        b"boolean" | b"byte" | b"char" | b"short" | b"int" | b"long" | b"float" | b"double"
    )
}

/// A nested class may follow a `.` or a `$`.
const fn is_same(one: &str, other: &str) -> bool {
    let (mut one, mut other) = (one.as_bytes(), other.as_bytes());
    while let ([first, rest @ ..], [second, others @ ..]) = (one, other)
        && (*first == *second || matches!((first, second), (b'$', b'.')))
    {
        (one, other) = (rest, others);
    }
    one.is_empty() && other.is_empty()
}
