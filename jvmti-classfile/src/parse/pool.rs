//! The constant pool: the one that a class has, and what is appended to it.

use std::collections::HashMap;

use super::bytes::{Reader, Write};
use super::limits::{Step, Stop, fit};

const UTF8: u8 = 1;
pub(crate) const INTEGER: u8 = 3;
pub(crate) const FLOAT: u8 = 4;
pub(crate) const LONG: u8 = 5;
pub(crate) const DOUBLE: u8 = 6;
pub(crate) const CLASS: u8 = 7;
pub(crate) const STRING: u8 = 8;
const FIELD: u8 = 9;
pub(crate) const METHOD: u8 = 10;
pub(crate) const INTERFACE_METHOD: u8 = 11;
const NAME_AND_TYPE: u8 = 12;
const METHOD_HANDLE: u8 = 15;
const METHOD_TYPE: u8 = 16;
pub(crate) const DYNAMIC: u8 = 17;
pub(crate) const INVOKE_DYNAMIC: u8 = 18;
/// HotSpot's own tag for a dynamic constant whose resolution has failed.
const FAILED_DYNAMIC: u8 = 106;

/// Each constant's tag and contents. An index that holds no constant has the tag 0.
#[derive(Debug)]
pub(crate) struct Pool<'a>(Vec<(u8, &'a [u8])>);

/// What a field access or a call refers to.
pub(crate) struct Member<'a> {
    /// The index of its class. It means something else for `invokedynamic`.
    pub(crate) class: u16,
    pub(crate) name: &'a [u8],
    pub(crate) descriptor: &'a [u8],
}

fn read_constant<'a>(reader: &mut Reader<'a>) -> Step<(u8, &'a [u8])> {
    let tag = reader.u8()?;
    let length = match tag {
        UTF8 => reader.size()?,
        CLASS | STRING | METHOD_TYPE | 19 | 20 => 2,
        METHOD_HANDLE => 3,
        INTEGER | FLOAT | FIELD..=NAME_AND_TYPE | DYNAMIC | INVOKE_DYNAMIC => 4,
        LONG | DOUBLE => 8,
        _ => return Err(Stop::Malformed("a constant has an unknown tag")),
    };
    Ok((tag, reader.take(length)?))
}

/// Puts the specification's tags in place of HotSpot's own, in the entries of a running pool.
pub fn standardize_tags(mut entries: &mut [u8]) {
    while let Some(tag) = entries.first_mut() {
        if *tag == FAILED_DYNAMIC {
            *tag = DYNAMIC;
        }
        let mut reader = Reader(entries);
        let Ok(_) = read_constant(&mut reader) else { return };
        let length = entries.len() - reader.0.len();
        entries = &mut entries[length..];
    }
}

impl<'a> Pool<'a> {
    pub(crate) fn read(reader: &mut Reader<'a>) -> Step<Self> {
        let count = reader.size()?;
        let mut constants = Vec::with_capacity(count.min(reader.0.len() / 3));
        constants.push((0, &[][..]));
        while constants.len() < count {
            let (tag, contents) = read_constant(reader)?;
            constants.push((tag, contents));
            if matches!(tag, LONG | DOUBLE) {
                constants.push((0, &[]));
            }
        }
        if constants.len() != count {
            return Err(Stop::Malformed("the constant pool has a wrong count"));
        }
        Ok(Self(constants))
    }

    pub(crate) fn count(&self) -> usize {
        self.0.len()
    }

    /// A constant's tag and contents.
    pub(crate) fn entry(&self, index: usize) -> Option<(u8, &'a [u8])> {
        self.0.get(index).copied()
    }

    /// Each `Utf8` constant with its index.
    pub(crate) fn texts(&self) -> impl Iterator<Item = (usize, &'a [u8])> {
        self.0.iter().enumerate().filter_map(|(index, &(tag, text))| (tag == UTF8).then_some((index, text)))
    }

    fn constant(&self, index: u16, tags: &[u8]) -> Step<Reader<'a>> {
        match self.0.get(usize::from(index)) {
            Some((tag, contents)) if tags.contains(tag) => Ok(Reader(contents)),
            _ => Err(Stop::Malformed("an index names no constant of the right kind")),
        }
    }

    pub(crate) fn utf8(&self, index: u16) -> Step<&'a [u8]> {
        Ok(self.constant(index, &[UTF8])?.0)
    }

    pub(crate) fn class_name(&self, index: u16) -> Step<&'a [u8]> {
        self.utf8(self.constant(index, &[CLASS])?.u16()?)
    }

    /// The descriptor of what `ldc` loads, as far as it tells a primitive from a reference.
    pub(crate) fn loaded_type(&self, index: u16) -> Step<&'a [u8]> {
        match self.0.get(usize::from(index)) {
            Some((INTEGER | FLOAT, _)) => Ok(b"I"),
            Some((DYNAMIC, _)) => Ok(self.member(index)?.descriptor),
            _ => Ok(b"Ljava/lang/Object;"),
        }
    }

    /// Whether loading the constant runs Java code.
    pub(crate) fn is_computed(&self, index: u16) -> bool {
        matches!(self.0.get(usize::from(index)), Some((METHOD_HANDLE | METHOD_TYPE | DYNAMIC, _)))
    }

    pub(crate) fn is_nan(&self, index: usize) -> bool {
        match self.entry(index) {
            Some((FLOAT, bits)) => Reader(bits).array().is_ok_and(|bits| f32::from_be_bytes(bits).is_nan()),
            Some((DOUBLE, bits)) => Reader(bits).array().is_ok_and(|bits| f64::from_be_bytes(bits).is_nan()),
            _ => false,
        }
    }

    pub(crate) fn member(&self, index: u16) -> Step<Member<'a>> {
        let mut member = self.constant(index, &[FIELD, METHOD, INTERFACE_METHOD, DYNAMIC, INVOKE_DYNAMIC])?;
        let class = member.u16()?;
        let mut names = self.constant(member.u16()?, &[NAME_AND_TYPE])?;
        Ok(Member { class, name: self.utf8(names.u16()?)?, descriptor: self.utf8(names.u16()?)? })
    }
}

/// Constants to append to a pool, each once.
pub(crate) struct Additions {
    count: u16,
    bytes: Vec<u8>,
    indexes: HashMap<Vec<u8>, u16>,
    overflowed: bool,
}

impl Additions {
    /// Additions to a pool whose count is `count`.
    pub(crate) fn after(count: usize) -> Step<Self> {
        Ok(Self { count: fit(count)?, bytes: Vec::new(), indexes: HashMap::new(), overflowed: false })
    }

    /// The count of the whole pool.
    pub(crate) fn count(&self) -> u16 {
        self.count
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub(crate) fn overflowed(&self) -> bool {
        self.overflowed
    }

    fn add(&mut self, tag: u8, parts: [&[u8]; 2]) -> Step<u16> {
        let constant = [&[tag], parts[0], parts[1]].concat();
        if let Some(&index) = self.indexes.get(&constant) {
            return Ok(index);
        }
        let index = self.count;
        let Some(count) = index.checked_add(1) else {
            self.overflowed = true;
            return Err(Stop::Unfit);
        };
        self.count = count;
        self.bytes.extend(&constant);
        self.indexes.insert(constant, index);
        Ok(index)
    }

    pub(crate) fn utf8(&mut self, text: &[u8]) -> Step<u16> {
        self.add(UTF8, [&fit::<u16>(text.len())?.to_be_bytes(), text])
    }

    pub(crate) fn integer(&mut self, value: i32) -> Step<u16> {
        self.add(INTEGER, [&value.to_be_bytes(), &[]])
    }

    pub(crate) fn class(&mut self, name: &[u8]) -> Step<u16> {
        let name = self.utf8(name)?;
        self.add(CLASS, [&name.to_be_bytes(), &[]])
    }

    pub(crate) fn method(&mut self, class: &[u8], name: &str, descriptor: &str) -> Step<u16> {
        self.member(METHOD, class, name, descriptor)
    }

    pub(crate) fn field(&mut self, class: &[u8], name: &str, descriptor: &str) -> Step<u16> {
        self.member(FIELD, class, name, descriptor)
    }

    fn member(&mut self, tag: u8, class: &[u8], name: &str, descriptor: &str) -> Step<u16> {
        let class = self.class(class)?;
        let (name, descriptor) = (self.utf8(name.as_bytes())?, self.utf8(descriptor.as_bytes())?);
        let names = self.add(NAME_AND_TYPE, [&name.to_be_bytes(), &descriptor.to_be_bytes()])?;
        self.add(tag, [&class.to_be_bytes(), &names.to_be_bytes()])
    }

    /// Writes an attribute, whose name becomes a constant.
    pub(crate) fn attribute(&mut self, out: &mut Vec<u8>, name: &[u8], contents: &[u8]) -> Step<()> {
        out.u16(self.utf8(name)?);
        out.block(contents)
    }
}
