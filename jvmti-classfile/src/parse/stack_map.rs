//! Reads a `StackMapTable`.

use super::bytes::Reader;
use super::class::{Class, Method};
use super::code::{Attribute, Code};
use super::descriptor;
use super::limits::{Step, Stop};

pub(crate) const STACK_MAP: &[u8] = b"StackMapTable";

pub(crate) const ONE_ITEM: u8 = 64;
pub(crate) const ONE_ITEM_EXTENDED: u8 = 247;
pub(crate) const SAME_EXTENDED: u8 = 251;
pub(crate) const FULL: u8 = 255;

/// A verification type.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Type<'a> {
    /// One that is only a tag.
    Plain(u8),
    /// A class, by its constant.
    Class(u16),
    /// A class that gets a constant if it is written.
    Named(&'a [u8]),
    /// What the `new` at this offset made.
    Uninitialized(u16),
}

impl<'a> Type<'a> {
    pub(crate) const TOP: Self = Self::Plain(0);
    pub(crate) const INT: Self = Self::Plain(1);
    pub(crate) const FLOAT: Self = Self::Plain(2);
    pub(crate) const DOUBLE: Self = Self::Plain(3);
    pub(crate) const LONG: Self = Self::Plain(4);
    pub(crate) const NULL: Self = Self::Plain(5);
    pub(crate) const UNINITIALIZED_THIS: Self = Self::Plain(6);

    fn read(reader: &mut Reader<'_>) -> Step<Self> {
        match reader.u8()? {
            tag @ 0..=6 => Ok(Self::Plain(tag)),
            7 => Ok(Self::Class(reader.u16()?)),
            8 => Ok(Self::Uninitialized(reader.u16()?)),
            _ => Err(Stop::Malformed("a stack map has an unknown type")),
        }
    }

    pub(crate) fn of(descriptor: &'a [u8]) -> Self {
        match descriptor {
            [b'L', name @ .., b';'] => Self::Named(name),
            [b'[', ..] => Self::Named(descriptor),
            b"F" => Self::FLOAT,
            b"D" => Self::DOUBLE,
            b"J" => Self::LONG,
            _ => Self::INT,
        }
    }

    pub(crate) fn slots(self) -> usize {
        1 + usize::from(self == Self::LONG || self == Self::DOUBLE)
    }
}

/// The locals on entry to a method.
pub(crate) fn parameters<'a>(
    class: &Class<'a>,
    method: &Method<'a>,
    constructs: bool,
) -> Step<Vec<Type<'a>>> {
    let this = if constructs { Type::UNINITIALIZED_THIS } else { Type::Class(class.index) };
    let parameters = descriptor::split(method.descriptor)?.0.into_iter().map(Type::of);
    Ok((!method.is_static).then_some(this).into_iter().chain(parameters).collect())
}

pub(crate) fn table<'a>(code: &'a Code<'a>) -> Step<Option<&'a Attribute<'a>>> {
    let mut tables = code.attributes.iter().filter(|attribute| attribute.name == STACK_MAP);
    match (tables.next(), tables.next()) {
        (table, None) => Ok(table),
        _ => Err(Stop::Malformed("a method has two stack maps")),
    }
}

/// One entry of a table, with all of its locals.
pub(crate) struct Frame<'a> {
    pub(crate) tag: u8,
    pub(crate) offset: usize,
    pub(crate) locals: Vec<Type<'a>>,
    /// How many locals the frame before it has.
    pub(crate) kept: usize,
    pub(crate) stack: Vec<Type<'a>>,
}

/// Lends each frame. `locals` are those on entry.
pub(crate) fn read<'a>(
    table: &[u8],
    locals: Vec<Type<'a>>,
    visit: &mut dyn FnMut(&Frame<'a>) -> Step<()>,
) -> Step<()> {
    let (mut reader, mut next_offset) = (Reader(table), 0);
    let mut frame = Frame { tag: 0, offset: 0, locals, kept: 0, stack: Vec::new() };
    for _ in 0..reader.u16()? {
        let tag = reader.u8()?;
        let delta = match tag {
            0..128 => usize::from(tag % ONE_ITEM),
            128..ONE_ITEM_EXTENDED => {
                return Err(Stop::Malformed("a stack map has an unknown kind of frame"));
            }
            _ => reader.size()?,
        };
        (frame.tag, frame.offset, frame.kept) = (tag, next_offset + delta, frame.locals.len());
        next_offset += delta + 1;
        frame.stack.clear();
        match tag {
            ONE_ITEM..=ONE_ITEM_EXTENDED => frame.stack.push(Type::read(&mut reader)?),
            248..=250 => {
                let left = frame.kept.checked_sub(usize::from(SAME_EXTENDED - tag));
                frame
                    .locals
                    .truncate(left.ok_or(Stop::Malformed("a stack map removes locals that are not there"))?);
            }
            252..=254 => {
                for _ in SAME_EXTENDED..tag {
                    frame.locals.push(Type::read(&mut reader)?);
                }
            }
            FULL => (frame.locals, frame.stack) = (reader.list(Type::read)?, reader.list(Type::read)?),
            _ => {}
        }
        visit(&frame)?;
    }
    reader.finish()
}

/// Reads only the structure of a table, whose frames need not fit the code or each other.
pub(crate) fn skip(table: &[u8]) -> Step<()> {
    let mut reader = Reader(table);
    for _ in 0..reader.u16()? {
        let tag = reader.u8()?;
        let _delta = reader.take(if tag < ONE_ITEM_EXTENDED { 0 } else { 2 })?;
        let types = match tag {
            128..ONE_ITEM_EXTENDED => {
                return Err(Stop::Malformed("a stack map has an unknown kind of frame"));
            }
            ONE_ITEM..=ONE_ITEM_EXTENDED => 1,
            FULL => reader.list(Type::read).and_then(|_locals| reader.u16())?,
            _ => tag.saturating_sub(SAME_EXTENDED).into(),
        };
        (0..types).try_for_each(|_| Type::read(&mut reader).map(drop))?;
    }
    Ok(())
}
