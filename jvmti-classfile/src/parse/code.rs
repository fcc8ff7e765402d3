//! A `Code` attribute, read and checked.

use super::bytes::Reader;
use super::instructions::Instruction;
use super::limits::{Step, Stop};
use super::pool::Pool;

pub(crate) struct Code<'a> {
    pub(crate) max_stack: u16,
    pub(crate) max_locals: u16,
    pub(crate) length: usize,
    pub(crate) instructions: Vec<Instruction<'a>>,
    pub(crate) handlers: Vec<Handler>,
    pub(crate) attributes: Vec<Attribute<'a>>,
}

/// An entry of the exception table. Its places are instruction numbers, not offsets.
pub(crate) struct Handler {
    pub(crate) covers: std::ops::Range<usize>,
    pub(crate) target: usize,
    pub(crate) catches: u16,
}

pub(crate) struct Attribute<'a> {
    pub(crate) name_index: u16,
    pub(crate) name: &'a [u8],
    pub(crate) contents: &'a [u8],
}

impl<'a> Code<'a> {
    pub(crate) fn read(contents: &'a [u8], pool: &Pool<'a>) -> Step<Self> {
        let mut reader = Reader(contents);
        let (max_stack, max_locals, bytes) = (reader.u16()?, reader.u16()?, reader.block()?);
        let length = bytes.len();
        if length > usize::from(u16::MAX) {
            return Err(Stop::Malformed("the code is longer than 65535 bytes"));
        }
        let instructions: Vec<_> = Instruction::all(bytes).collect();
        if instructions.last().map(|last| last.end()) != Some(length) {
            return Err(Stop::Malformed("an instruction is unknown or cut short"));
        }
        let mut code = Self {
            max_stack,
            max_locals,
            length,
            instructions,
            handlers: Vec::new(),
            attributes: Vec::new(),
        };
        code.handlers = reader.list(|reader| {
            let covers = code.number(reader.size()?)?..code.boundary(reader.size()?)?;
            if covers.is_empty() {
                return Err(Stop::Malformed("an exception handler covers nothing"));
            }
            Ok(Handler { covers, target: code.number(reader.size()?)?, catches: reader.u16()? })
        })?;
        code.attributes = reader.list(|reader| {
            let name_index = reader.u16()?;
            Ok(Attribute { name_index, name: pool.utf8(name_index)?, contents: reader.block()? })
        })?;
        reader.finish()?;
        Ok(code)
    }

    /// The number of the instruction at `offset`.
    pub(crate) fn number(&self, offset: usize) -> Step<usize> {
        let found = self.instructions.binary_search_by_key(&offset, |instruction| instruction.start);
        found.map_err(|_| Stop::Malformed("an offset is not at an instruction"))
    }

    /// Like [`number`](Self::number), but `offset` may be the end of the code.
    pub(crate) fn boundary(&self, offset: usize) -> Step<usize> {
        if offset == self.length { Ok(self.instructions.len()) } else { self.number(offset) }
    }
}
