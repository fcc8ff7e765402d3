//! The annotations that HotSpot cannot renumber in a redefinition.
//!
//! It gives up at one that it cannot read, and then installs the half-renumbered class as if all had gone well.

use crate::parse::bytes::Reader;
use crate::parse::class::Class;
use crate::parse::limits::{Step, Stop};

/// HotSpot recurses for each level of an annotation, and does not watch its stack.
const DEEPEST: usize = 64;
/// The only kind of step in a type's path that has an index.
const TYPE_ARGUMENT: u8 = 3;

const DEEP: &str = "an annotation is nested too deeply for the JVM";
const MALFORMED: &str = "an annotation is malformed, so the JVM could not renumber its constants";
const JOINED: &str =
    "the JVM cannot renumber the invisible type annotations that `PreserveAllAnnotations` adds to the others";

/// As [`hazard`](super::hazards::hazard), for any attribute. A class that is never redefined may have malformed ones.
pub(super) fn hazard(
    attribute: &[u8],
    contents: &[u8],
    is_renumbered: bool,
    keeps_invisible: bool,
) -> Option<&'static str> {
    let mut reader = Reader(contents);
    let invisible = attribute.strip_prefix(b"RuntimeInvisible");
    let is_renumbered = is_renumbered && (invisible.is_none() || keeps_invisible);
    if is_renumbered && invisible.is_some() && is_of_types(attribute) {
        return Some(JOINED);
    }
    let read = match attribute.strip_prefix(b"RuntimeVisible").or(invisible) {
        _ if contents.is_empty() => Ok(()),
        Some(b"Annotations") => annotations(&mut reader),
        Some(b"ParameterAnnotations") => {
            reader.u8().and_then(|count| (0..count).try_for_each(|_| annotations(&mut reader)))
        }
        Some(b"TypeAnnotations") => reader.list(type_annotation).and_then(|_| reader.finish()),
        _ if attribute == b"AnnotationDefault" => value(&mut reader, 0),
        _ => Ok(()),
    };
    match read.err()? {
        Stop::Unfit => Some(DEEP),
        _ => is_renumbered.then_some(MALFORMED),
    }
}

pub(super) fn is_of_types(attribute: &[u8]) -> bool {
    matches!(attribute, b"RuntimeVisibleTypeAnnotations" | b"RuntimeInvisibleTypeAnnotations")
}

/// The class file with the type annotations of its record's components under a name that no JVM knows, if it has any.
///
/// HotSpot cannot renumber those: it reads them as if they had no target. A redefined class keeps its first components,
/// so nothing is lost.
pub fn hide_component_types(class_file: &[u8]) -> Option<Vec<u8>> {
    let class = Class::read(class_file).ok()?;
    class.pool.texts().find(|(_, text)| *text == b"Record")?;
    let (mut reader, mut hidden) = (Reader(&class_file[class.pool_end..]), None);
    let _flags_and_names = reader.take(6).ok()?;
    let _interfaces = reader.list(Reader::u16).ok()?;
    for _fields_then_methods in 0..2 {
        reader.list(|reader| reader.take(6).and_then(|_| reader.list(attribute))).ok()?;
    }
    let is_named = |name: &[u8], test: fn(&[u8]) -> bool| {
        Reader(name).u16().and_then(|name| class.pool.utf8(name)).is_ok_and(test)
    };
    let attributes = reader.list(attribute).ok()?;
    let (_, record) = attributes.into_iter().find(|(name, _)| is_named(name, |name| name == b"Record"))?;
    let components = Reader(record).list(|reader| Ok((&reader.take(4)?[2..], reader.list(attribute)?)));
    for (descriptor, attributes) in components.ok()? {
        for (name, _) in attributes.into_iter().filter(|(name, _)| is_named(name, is_of_types)) {
            let at = name.as_ptr().addr() - class_file.as_ptr().addr();
            hidden.get_or_insert_with(|| class_file.to_vec())[at..at + 2].copy_from_slice(descriptor);
        }
    }
    hidden
}

/// The index of its name, and its contents.
fn attribute<'a>(reader: &mut Reader<'a>) -> Step<(&'a [u8], &'a [u8])> {
    Ok((reader.take(2)?, reader.block()?))
}

fn annotations(reader: &mut Reader<'_>) -> Step<()> {
    reader.list(|reader| annotation(reader, 0)).map(drop)
}

fn type_annotation(reader: &mut Reader<'_>) -> Step<()> {
    let target = match reader.u8()? {
        0x13..=0x15 => 0,
        0x00 | 0x01 | 0x16 => 1,
        0x10..=0x12 | 0x17 | 0x42..=0x46 => 2,
        0x47..=0x4b => 3,
        0x40 | 0x41 => 6 * reader.size()?,
        _ => return Err(Stop::Malformed("an annotation has an unknown target")),
    };
    reader.take(target)?;
    for _ in 0..reader.u8()? {
        if !matches!(reader.array()?, [..TYPE_ARGUMENT, 0] | [TYPE_ARGUMENT, _]) {
            return Err(Stop::Malformed("an annotation has an unknown path"));
        }
    }
    annotation(reader, 0)
}

fn annotation(reader: &mut Reader<'_>, depth: usize) -> Step<()> {
    let _type = reader.u16()?;
    reader.list(|reader| reader.u16().and_then(|_name| value(reader, depth))).map(drop)
}

fn value(reader: &mut Reader<'_>, depth: usize) -> Step<()> {
    match reader.u8()? {
        _ if depth > DEEPEST => Err(Stop::Unfit),
        b'B' | b'C' | b'D' | b'F' | b'I' | b'J' | b'S' | b'Z' | b's' | b'c' => reader.take(2).map(drop),
        b'e' => reader.take(4).map(drop),
        b'@' => annotation(reader, depth + 1),
        b'[' => reader.list(|reader| value(reader, depth + 1)).map(drop),
        _ => Err(Stop::Malformed("an annotation has a value of an unknown kind")),
    }
}
