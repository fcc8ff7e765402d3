//! Big-endian reading and writing.

use super::limits::{Step, Stop, fit};

/// The bytes that are not yet read.
pub(crate) struct Reader<'a>(pub(crate) &'a [u8]);

const TRUNCATED: Stop = Stop::Malformed("a structure is cut short");

impl<'a> Reader<'a> {
    pub(crate) fn take(&mut self, length: usize) -> Step<&'a [u8]> {
        self.0.split_off(..length).ok_or(TRUNCATED)
    }

    pub(crate) fn array<const N: usize>(&mut self) -> Step<[u8; N]> {
        self.take(N)?.first_chunk().copied().ok_or(TRUNCATED)
    }

    pub(crate) fn u8(&mut self) -> Step<u8> {
        self.array().map(u8::from_be_bytes)
    }

    pub(crate) fn u16(&mut self) -> Step<u16> {
        self.array().map(u16::from_be_bytes)
    }

    /// A two-byte count or offset.
    pub(crate) fn size(&mut self) -> Step<usize> {
        self.u16().map(usize::from)
    }

    /// A four-byte length, and that many bytes.
    pub(crate) fn block(&mut self) -> Step<&'a [u8]> {
        let length = u32::from_be_bytes(self.array()?);
        self.take(length as usize)
    }

    /// A two-byte count, and that many items. Memory follows what is read, never what the count claims.
    pub(crate) fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Step<T>) -> Step<Vec<T>> {
        (0..self.u16()?).map(|_| item(self)).collect()
    }

    pub(crate) fn finish(self) -> Step<()> {
        if self.0.is_empty() { Ok(()) } else { Err(Stop::Malformed("a structure has bytes after its end")) }
    }
}

/// The counterpart of [`Reader`].
pub(crate) trait Write {
    fn u16(&mut self, value: u16);
    fn size(&mut self, value: usize) -> Step<()>;
    fn block(&mut self, bytes: &[u8]) -> Step<()>;
    /// An opcode or a tag, and a two-byte operand.
    fn tagged(&mut self, tag: u8, operand: u16);
}

impl Write for Vec<u8> {
    fn u16(&mut self, value: u16) {
        self.extend(value.to_be_bytes());
    }

    fn size(&mut self, value: usize) -> Step<()> {
        fit(value).map(|value| self.u16(value))
    }

    fn block(&mut self, bytes: &[u8]) -> Step<()> {
        self.extend(fit::<u32>(bytes.len())?.to_be_bytes());
        self.extend(bytes);
        Ok(())
    }

    fn tagged(&mut self, tag: u8, operand: u16) {
        self.push(tag);
        self.u16(operand);
    }
}
