//! What a class file says of itself that a pattern can ask for.

use super::bytes::Reader;
use super::class::Class;
use super::error::Result;
use super::limits::{Step, Stop};
use super::pool::Pool;

/// How deep the values of an annotation are followed.
const NESTING: usize = 32;

/// A class without its fields. The texts are modified UTF-8.
#[derive(Debug)]
pub struct Outline<'a> {
    /// Its internal name.
    pub name: &'a [u8],
    /// The internal names of its superclass and of the interfaces that it lists.
    pub supertypes: Vec<&'a [u8]>,
    /// The descriptors of its annotations, of either retention. A repeated one counts beside its container.
    pub annotations: Vec<&'a [u8]>,
    /// Its methods.
    pub methods: Vec<MethodOutline<'a>>,
}

/// A method of an [`Outline`].
#[derive(Debug)]
pub struct MethodOutline<'a> {
    /// Its access flags.
    pub flags: u16,
    /// Its name.
    pub name: &'a [u8],
    /// Its descriptor.
    pub descriptor: &'a [u8],
    /// As those of the class.
    pub annotations: Vec<&'a [u8]>,
    /// Its instructions, unless it is abstract or native.
    pub code: Option<&'a [u8]>,
    pub(crate) has_parameter_names: bool,
    /// Where the count of its attributes is in the file.
    pub(crate) attributes_at: usize,
}

/// Reads a class file, but not its code.
///
/// # Errors
///
/// If its structure is malformed. An annotation that is malformed only ends the list, since the JVM accepts that.
pub fn outline(bytes: &[u8]) -> Result<Outline<'_>> {
    Ok(read(bytes, &Class::read(bytes)?)?)
}

pub(crate) fn read<'a>(bytes: &'a [u8], class: &Class<'a>) -> Step<Outline<'a>> {
    let (pool, mut reader) = (&class.pool, Reader(&bytes[class.pool_end..]));
    let _flags_and_name = reader.take(4)?;
    let superclass = Some(reader.u16()?).filter(|&index| index != 0);
    let interfaces = reader.list(Reader::u16)?;
    let supertypes = superclass.into_iter().chain(interfaces).map(|index| pool.class_name(index));
    let supertypes = supertypes.collect::<Step<_>>()?;
    for _field in 0..reader.u16()? {
        reader.take(6)?;
        attributes(&mut reader, pool)?;
    }
    let methods = reader.list(|reader| {
        let (flags, name, descriptor) = (reader.u16()?, pool.utf8(reader.u16()?)?, pool.utf8(reader.u16()?)?);
        let attributes_at = bytes.len() - reader.0.len();
        let Attributes { annotations, code, has_parameter_names } = attributes(reader, pool)?;
        Ok(MethodOutline { flags, name, descriptor, annotations, code, has_parameter_names, attributes_at })
    })?;
    let annotations = attributes(&mut reader, pool)?.annotations;
    Ok(Outline { name: class.name, supertypes, annotations, methods })
}

/// The `Utf8` constants of a pool, which starts with its count as it does in a class file.
///
/// # Errors
///
/// If the pool is malformed.
pub fn pool_texts(pool: &[u8]) -> Result<Vec<&[u8]>> {
    Ok(Pool::read(&mut Reader(pool))?.texts().map(|(_, text)| text).collect())
}

#[derive(Default)]
struct Attributes<'a> {
    annotations: Vec<&'a [u8]>,
    code: Option<&'a [u8]>,
    has_parameter_names: bool,
}

fn attributes<'a>(reader: &mut Reader<'a>, pool: &Pool<'a>) -> Step<Attributes<'a>> {
    let mut found = Attributes::default();
    for _ in 0..reader.u16()? {
        let (name, mut contents) = (pool.utf8(reader.u16()?)?, Reader(reader.block()?));
        match name {
            b"Code" => found.code = contents.take(4).and_then(|_| contents.block()).ok(),
            b"MethodParameters" => found.has_parameter_names = true,
            b"RuntimeVisibleAnnotations" | b"RuntimeInvisibleAnnotations" => {
                _ = contents.list(|reader| annotation(reader, pool, 0, Some(&mut found.annotations)));
            }
            _ => {}
        }
    }
    Ok(found)
}

/// Reads one, and adds it to `found`, with those in its array `value`: that is how a repeated one is kept.
fn annotation<'a>(
    reader: &mut Reader<'a>,
    pool: &Pool<'a>,
    depth: usize,
    mut found: Option<&mut Vec<&'a [u8]>>,
) -> Step<()> {
    let descriptor = pool.utf8(reader.u16()?)?;
    found.iter_mut().for_each(|found| found.push(descriptor));
    for _ in 0..reader.u16()? {
        let is_container = pool.utf8(reader.u16()?)? == b"value" && depth == 0 && reader.0.starts_with(b"[");
        element(reader, pool, depth + 1, found.as_deref_mut().filter(|_| is_container))?;
    }
    Ok(())
}

fn element<'a>(
    reader: &mut Reader<'a>,
    pool: &Pool<'a>,
    depth: usize,
    mut found: Option<&mut Vec<&'a [u8]>>,
) -> Step<()> {
    match reader.u8()? {
        _ if depth > NESTING => Err(Stop::Unfit),
        b'B' | b'C' | b'D' | b'F' | b'I' | b'J' | b'S' | b'Z' | b's' | b'c' => reader.take(2).map(drop),
        b'e' => reader.take(4).map(drop),
        b'@' => annotation(reader, pool, depth, found),
        b'[' => reader.list(|reader| element(reader, pool, depth + 1, found.as_deref_mut())).map(drop),
        _ => Err(Stop::Malformed("an annotation has a value of an unknown kind")),
    }
}
