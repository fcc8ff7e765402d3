//! Rewrites a `StackMapTable` for moved code and added locals.

use super::layout::Layout;
use crate::parse::bytes::Write;
use crate::parse::limits::{Budget, Step, Stop, fit};
use crate::parse::pool::Additions;
use crate::parse::stack_map::{self, FULL, Frame, ONE_ITEM, ONE_ITEM_EXTENDED, SAME_EXTENDED, Type};

/// The locals that the stubs keep above the method's own.
pub(crate) struct Added {
    pub(crate) first_slot: u16,
    /// Those of a constructor before its call of `super(..)`.
    pub(crate) before: Vec<Type<'static>>,
    pub(crate) after: Vec<Type<'static>>,
}

/// A table in the making.
pub(crate) struct Frames<'a, 'b> {
    added: Option<Added>,
    layout: &'b Layout<'b>,
    pool: &'b mut Additions,
    budget: &'b mut Budget,
    out: Vec<u8>,
    count: usize,
    next_offset: usize,
    /// The locals of the last frame that was written in full.
    written: Option<Vec<Type<'a>>>,
}

impl<'a, 'b> Frames<'a, 'b> {
    pub(crate) fn new(
        added: Option<Added>,
        layout: &'b Layout<'b>,
        pool: &'b mut Additions,
        budget: &'b mut Budget,
    ) -> Self {
        Self { added, layout, pool, budget, out: Vec::new(), count: 0, next_offset: 0, written: None }
    }

    /// Takes over the frames of the method's own table.
    pub(crate) fn copy(&mut self, table: &[u8], locals: Vec<Type<'a>>) -> Step<()> {
        stack_map::read(table, locals, &mut |&Frame { tag, offset, ref locals, kept, ref stack }| {
            let offset = self.layout.moved(offset)?;
            if let Some(Added { before, after, .. }) = &self.added {
                let above = if locals.contains(&Type::UNINITIALIZED_THIS) { before } else { after };
                return self.push_with(offset, locals, &above.clone(), stack);
            }
            match tag {
                FULL => self.write_full(offset, locals, stack),
                248..FULL if tag != SAME_EXTENDED => {
                    let delta = self.advance(offset)?;
                    self.out.tagged(tag, delta);
                    self.write_types(locals.get(kept..).unwrap_or_default())
                }
                _ => self.write_same(offset, stack),
            }
        })
    }

    /// Appends a frame that has `above` from the first added slot on.
    pub(crate) fn push_with(
        &mut self,
        offset: usize,
        locals: &[Type<'a>],
        above: &[Type<'a>],
        stack: &[Type<'a>],
    ) -> Step<()> {
        let first_slot = self.added.as_ref().map_or(0, |added| usize::from(added.first_slot));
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

    /// Appends a frame with the locals of the one before it, and at most one operand.
    pub(crate) fn write_same(&mut self, offset: usize, stack: &[Type<'_>]) -> Step<()> {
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
                Type::Uninitialized(offset) => {
                    self.out.tagged(8, fit(self.layout.moved_start(offset.into())?)?)
                }
            }
        }
        Ok(())
    }
}
