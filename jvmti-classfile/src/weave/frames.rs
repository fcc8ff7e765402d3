//! Rewrites a `StackMapTable` for moved code and added locals.

use super::layout::Layout;
use crate::parse::bytes::{Reader, Write};
use crate::parse::class::{Class, Method};
use crate::parse::descriptor;
use crate::parse::limits::{Budget, Step, Stop, fit};
use crate::parse::pool::Additions;

const ONE_ITEM: u8 = 64;
const ONE_ITEM_EXTENDED: u8 = 247;
const SAME_EXTENDED: u8 = 251;
const FULL: u8 = 255;

/// A verification type.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Type<'a> {
    /// One that is only a tag.
    Plain(u8),
    /// A class, by its constant.
    Class(u16),
    /// A class that gets a constant if it is written.
    Named(&'a [u8]),
    /// What the `new` at this offset in the woven code made.
    Uninitialized(u16),
}

impl<'a> Type<'a> {
    pub(crate) const TOP: Self = Self::Plain(0);
    pub(crate) const INT: Self = Self::Plain(1);
    const DOUBLE: Self = Self::Plain(3);
    pub(crate) const LONG: Self = Self::Plain(4);
    pub(crate) const UNINITIALIZED_THIS: Self = Self::Plain(6);

    fn read(reader: &mut Reader<'_>, layout: &Layout<'_>) -> Step<Self> {
        match reader.u8()? {
            tag @ 0..=6 => Ok(Self::Plain(tag)),
            7 => Ok(Self::Class(reader.u16()?)),
            8 => Ok(Self::Uninitialized(fit(layout.moved_start(reader.size()?)?)?)),
            _ => Err(Stop::Malformed("a stack map has an unknown type")),
        }
    }

    pub(crate) fn of(descriptor: &'a [u8]) -> Self {
        match descriptor {
            [b'L', name @ .., b';'] => Self::Named(name),
            [b'[', ..] => Self::Named(descriptor),
            b"F" => Self::Plain(2),
            b"D" => Self::DOUBLE,
            b"J" => Self::LONG,
            _ => Self::INT,
        }
    }

    fn slots(self) -> usize {
        1 + usize::from(self == Self::LONG || self == Self::DOUBLE)
    }
}

/// The locals that the stubs keep above the method's own: the start time, and perhaps a copy of `this`.
#[derive(Clone, Copy)]
pub(crate) struct Added {
    pub(crate) first_slot: u16,
    pub(crate) copy: Option<Type<'static>>,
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

/// A table in the making.
pub(crate) struct Frames<'a, 'b> {
    added: Option<Added>,
    pool: &'b mut Additions,
    budget: &'b mut Budget,
    out: Vec<u8>,
    count: usize,
    next_offset: usize,
    /// The locals of the last frame that was written in full.
    written: Option<Vec<Type<'a>>>,
}

impl<'a, 'b> Frames<'a, 'b> {
    pub(crate) fn new(added: Option<Added>, pool: &'b mut Additions, budget: &'b mut Budget) -> Self {
        Self { added, pool, budget, out: Vec::new(), count: 0, next_offset: 0, written: None }
    }

    /// Takes over the frames of the method's own table.
    pub(crate) fn copy(&mut self, table: &[u8], mut locals: Vec<Type<'a>>, layout: &Layout<'_>) -> Step<()> {
        let mut reader = Reader(table);
        let mut next_offset = 0;
        for _ in 0..reader.u16()? {
            let tag = reader.u8()?;
            let delta = match tag {
                0..128 => usize::from(tag % ONE_ITEM),
                128..ONE_ITEM_EXTENDED => {
                    return Err(Stop::Malformed("a stack map has an unknown kind of frame"));
                }
                _ => reader.size()?,
            };
            let kept = locals.len();
            let mut stack = Vec::new();
            match tag {
                ONE_ITEM..=ONE_ITEM_EXTENDED => stack.push(Type::read(&mut reader, layout)?),
                248..=250 => {
                    let left = kept.checked_sub(usize::from(SAME_EXTENDED - tag));
                    locals.truncate(
                        left.ok_or(Stop::Malformed("a stack map removes locals that are not there"))?,
                    );
                }
                252..=254 => {
                    for _ in SAME_EXTENDED..tag {
                        locals.push(Type::read(&mut reader, layout)?);
                    }
                }
                FULL => {
                    locals = reader.list(|reader| Type::read(reader, layout))?;
                    stack = reader.list(|reader| Type::read(reader, layout))?;
                }
                _ => {}
            }
            let offset = layout.moved(next_offset + delta)?;
            next_offset += delta + 1;
            if let Some(added) = self.added {
                self.push(offset, &locals, &stack, added)?;
                continue;
            }
            match tag {
                FULL => self.write_full(offset, &locals, &stack)?,
                248..FULL if tag != SAME_EXTENDED => {
                    let delta = self.advance(offset)?;
                    self.out.tagged(tag, delta);
                    self.write_types(locals.get(kept..).unwrap_or_default())?;
                }
                _ => self.write_same(offset, &stack)?,
            }
        }
        reader.finish()
    }

    /// Appends a frame, with the added locals above `locals`.
    fn push(&mut self, offset: usize, locals: &[Type<'a>], stack: &[Type<'a>], added: Added) -> Step<()> {
        // A constructor has no use for its copy once it is initialized.
        let copy = added.copy.filter(|copy| *copy != Type::UNINITIALIZED_THIS || locals.contains(copy));
        let above: Vec<_> = [Type::LONG].into_iter().chain(copy).collect();
        self.push_with(offset, locals, &above, stack)
    }

    /// Appends a frame that has `above` from the first added slot on.
    pub(crate) fn push_with(
        &mut self,
        offset: usize,
        locals: &[Type<'a>],
        above: &[Type<'a>],
        stack: &[Type<'a>],
    ) -> Step<()> {
        let first_slot = self.added.map_or(0, |added| usize::from(added.first_slot));
        let unused = first_slot.checked_sub(locals.iter().map(|local| local.slots()).sum());
        let unused = unused.ok_or(Stop::Malformed("a stack map has more locals than its method"))?;
        self.budget.spend(first_slot)?;
        let mut all = locals.to_vec();
        all.resize(locals.len() + unused, Type::TOP);
        all.extend(above);
        if stack.len() <= 1 && self.written.as_ref() == Some(&all) {
            return self.write_same(offset, stack);
        }
        self.write_full(offset, &all, stack)?;
        self.written = Some(all);
        Ok(())
    }

    /// The contents of the attribute, unless there is no frame.
    pub(crate) fn finish(self) -> Step<Option<Vec<u8>>> {
        let count = fit::<u16>(self.count)?.to_be_bytes();
        Ok((self.count > 0).then(|| [&count[..], &self.out].concat()))
    }

    /// Begins a frame at `offset`, and returns its delta.
    fn advance(&mut self, offset: usize) -> Step<u16> {
        let delta = offset - self.next_offset;
        self.next_offset = offset + 1;
        self.count += 1;
        fit(delta)
    }

    fn write_same(&mut self, offset: usize, stack: &[Type<'_>]) -> Step<()> {
        let (short, extended) =
            if stack.is_empty() { (0, SAME_EXTENDED) } else { (ONE_ITEM, ONE_ITEM_EXTENDED) };
        match self.advance(offset)? {
            delta @ 0..64 => self.out.push(short + delta as u8),
            delta => self.out.tagged(extended, delta),
        }
        self.write_types(stack)
    }

    fn write_full(&mut self, offset: usize, locals: &[Type<'_>], stack: &[Type<'_>]) -> Step<()> {
        let delta = self.advance(offset)?;
        self.out.tagged(FULL, delta);
        for types in [locals, stack] {
            self.out.size(types.len())?;
            self.write_types(types)?;
        }
        Ok(())
    }

    fn write_types(&mut self, types: &[Type<'_>]) -> Step<()> {
        for &item in types {
            match item {
                Type::Plain(tag) => self.out.push(tag),
                Type::Class(index) => self.out.tagged(7, index),
                Type::Named(name) => {
                    self.budget.spend(name.len() / 8)?;
                    self.out.tagged(7, self.pool.class(name)?);
                }
                Type::Uninitialized(offset) => self.out.tagged(8, offset),
            }
        }
        Ok(())
    }
}
