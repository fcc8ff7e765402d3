//! Bytecode instructions: where each ends, where it jumps, and what it does to locals and the stack.

use std::collections::BTreeSet;
use std::ops::Range;

use super::opcodes::*;

/// The index of each instruction, up to the first that is malformed.
pub fn instruction_starts(code: &[u8]) -> impl Iterator<Item = usize> {
    Instruction::all(code).map(|instruction| instruction.start)
}

/// The slots that each store instruction writes, and with what: `I`, `J`, `F`, `D` or `L`. `iinc` is no store: it
/// cannot change a type.
pub fn stores(code: &[u8]) -> impl Iterator<Item = (Range<usize>, u8)> {
    instruction_starts(code).filter_map(|start| typed_store(&code[start..]))
}

/// The same for one instruction.
pub(crate) fn typed_store(instruction: &[u8]) -> Option<(Range<usize>, u8)> {
    accessed(instruction, 0x36, 0x3b).map(|(slots, kind)| (slots, b"IJFDL"[usize::from(kind)]))
}

/// Whether the instruction at `location` may be inside a `synchronized` block: it follows a `monitorenter`, and is
/// not past the last `monitorexit`.
pub fn may_hold_lock(code: &[u8], location: usize) -> bool {
    let starts_of = |opcode| instruction_starts(code).filter(move |&start| code[start] == opcode);
    starts_of(MONITORENTER).any(|start| start < location)
        && starts_of(MONITOREXIT).any(|start| start >= location)
}

/// Whether the code takes a lock anywhere.
pub fn takes_lock(code: &[u8]) -> bool {
    Instruction::all(code).any(|at| at.opcode() == MONITORENTER)
}

/// Whether a slot may hold a return address, which no table of variables shows.
pub fn has_subroutine(code: &[u8]) -> bool {
    Instruction::all(code).any(|at| matches!(at.opcode(), JSR | JSR_W))
}

/// Whether the instruction at `location` is all of an endless loop.
pub fn jumps_to_itself(code: &[u8], location: usize) -> bool {
    matches!(code.get(location..), Some([GOTO, 0, 0, ..] | [GOTO_W, 0, 0, 0, 0, ..]))
}

/// Whether the instruction at `location` is a return.
pub fn returns_at(code: &[u8], location: usize) -> bool {
    matches!(code.get(location), Some(&(IRETURN..=RETURN)))
}

/// Whether the instruction at `location` can throw, other than for a lock that is not held.
pub fn can_throw_at(code: &[u8], location: usize) -> bool {
    Instruction::all(code).any(|at| at.start == location && at.can_throw() && at.opcode() != MONITOREXIT)
}

/// Whether an instruction with this opcode can make an array of objects and links no class: `anewarray`,
/// `multianewarray`, or an `invokevirtual` of `clone`.
pub fn may_make_array(opcode: u8) -> bool {
    matches!(opcode, INVOKEVIRTUAL | ANEWARRAY | MULTIANEWARRAY)
}

/// Whether an instruction is reached neither from the one before it nor by a jump, as a compiler's handlers are.
pub fn has_handlers(code: &[u8]) -> bool {
    let targets: BTreeSet<_> = Instruction::all(code).flat_map(Instruction::targets).collect();
    Instruction::all(code)
        .any(|at| !at.falls_through() && at.end() < code.len() && !targets.contains(&at.end()))
}

/// Whether a thread that waits for a monitor can have this location: a `monitorenter`, or the instruction after one.
pub fn is_at_monitor(code: &[u8], location: usize) -> bool {
    Instruction::all(code).any(|at| at.opcode() == MONITORENTER && (at.start..=at.end()).contains(&location))
}

/// The slots that `instruction` writes, if it is a store.
pub(crate) fn stored(instruction: &[u8]) -> Option<Range<usize>> {
    accessed(instruction, 0x36, 0x3b).map(|(slots, _)| slots)
}

/// The slots that `instruction` reads, if it is a load.
pub(crate) fn loaded(instruction: &[u8]) -> Option<Range<usize>> {
    accessed(instruction, ILOAD, 0x1a).map(|(slots, _)| slots)
}

/// Loads and stores have five opcodes from `general` that take a slot, and twenty from `short` that imply one.
fn accessed(instruction: &[u8], general: u8, short: u8) -> Option<(Range<usize>, u8)> {
    // The kinds are int, long, float, double and reference.
    let (kind, slot) = match *instruction {
        [WIDE, opcode, high, low, ..] if (general..general + 5).contains(&opcode) => {
            (opcode - general, u16::from_be_bytes([high, low]).into())
        }
        [opcode, slot, ..] if (general..general + 5).contains(&opcode) => {
            (opcode - general, usize::from(slot))
        }
        [opcode, ..] if (short..short + 20).contains(&opcode) => {
            ((opcode - short) / 4, usize::from(opcode - short) % 4)
        }
        _ => return None,
    };
    Some((slot..slot + 1 + usize::from(kind % 2), kind))
}

/// Writes the shortest form of a load or store, given the opcode that takes a slot.
pub(crate) fn write_access(out: &mut Vec<u8>, opcode: u8, slot: u16) {
    let short = if opcode <= ALOAD { 0x1a + 4 * (opcode - ILOAD) } else { 0x3b + 4 * (opcode - 0x36) };
    match slot.to_be_bytes() {
        [0, slot @ 0..4] => out.push(short + slot),
        [0, slot] => out.extend([opcode, slot]),
        [high, low] => out.extend([WIDE, opcode, high, low]),
    }
}

/// One whole instruction.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Instruction<'a> {
    pub(crate) start: usize,
    pub(crate) bytes: &'a [u8],
}

impl<'a> Instruction<'a> {
    /// The instructions of `code`, up to the first that is malformed.
    pub(crate) fn all(code: &'a [u8]) -> impl Iterator<Item = Self> {
        let mut next = 0;
        std::iter::from_fn(move || {
            let start = next;
            next += instruction_length(code, start)?;
            Some(Self { start, bytes: &code[start..next] })
        })
    }

    pub(crate) fn opcode(self) -> u8 {
        self.bytes[0]
    }

    pub(crate) fn end(self) -> usize {
        self.start + self.bytes.len()
    }

    pub(crate) fn is_return(self) -> bool {
        matches!(self.opcode(), IRETURN..=RETURN)
    }

    /// Whether executing it can throw, apart from an exception that another thread sends.
    pub(crate) fn can_throw(self) -> bool {
        // Constants, array elements, integer division, and all from fields to `multianewarray` but `wide`.
        matches!(self.opcode(), LDC..=LDC2_W | IALOAD..=0x35 | IASTORE..=0x56 | 0x6c | 0x6d | 0x70 | 0x71 | GETSTATIC..=MONITOREXIT | MULTIANEWARRAY)
    }

    /// Whether it is a jump with a two-byte offset.
    pub(crate) fn is_short_jump(self) -> bool {
        matches!(self.opcode(), 0x99..=JSR | 0xc6 | 0xc7)
    }

    /// Whether the next instruction can follow it, at once or after a subroutine.
    pub(crate) fn falls_through(self) -> bool {
        !matches!(self.bytes, [GOTO | GOTO_W | RET..=RETURN | ATHROW, ..] | [WIDE, RET, ..])
    }

    /// The four-byte operands of a switch or a far jump, each with whether it is an offset.
    pub(crate) fn words(self) -> impl Iterator<Item = (i32, bool)> {
        let operands = match self.opcode() {
            TABLESWITCH | LOOKUPSWITCH => &self.bytes[4 - self.start % 4..],
            GOTO_W | JSR_W => &self.bytes[1..],
            _ => &[],
        };
        operands.as_chunks().0.iter().enumerate().map(move |(index, &word)| {
            let is_case = index >= 3 && (self.opcode() == TABLESWITCH || index % 2 == 1);
            (i32::from_be_bytes(word), index == 0 || is_case)
        })
    }

    /// Where an offset leads. One that leads below zero gives an index beyond all code.
    pub(crate) fn target(self, offset: i32) -> usize {
        self.start.wrapping_add_signed(offset as isize)
    }

    /// Everywhere that it jumps to.
    pub(crate) fn targets(self) -> impl Iterator<Item = usize> {
        let short = self.is_short_jump().then(|| i16::from_be_bytes([self.bytes[1], self.bytes[2]]).into());
        let far = self.words().filter_map(|(word, is_offset)| is_offset.then_some(word));
        short.into_iter().chain(far).map(move |offset| self.target(offset))
    }
}

/// The slots that an opcode pops and pushes, unless it is a load, a store, a `dup` or `swap`, or names a member.
pub(crate) fn stack_effect(opcode: u8) -> Option<(usize, usize)> {
    // Arithmetic alternates between types of one slot and of two.
    let width = 1 + usize::from(opcode % 2);
    Some(match opcode {
        0x00 | IINC | GOTO | GOTO_W => (0, 0),
        0x01..=0x08 | 0x0b..=0x0d | 0x10..=LDC_W | 0xbb => (0, 1),
        0x09 | 0x0a | 0x0e | 0x0f | LDC2_W => (0, 2),
        0x2e | 0x30 | 0x32..=0x35 | 0x88 | 0x89 | 0x8e | 0x90 | 0x95 | 0x96 => (2, 1),
        0x2f | 0x31 | 0x8a | 0x8f => (2, 2),
        0x4f | 0x51 | 0x53..=0x56 => (3, 0),
        0x50 | 0x52 => (4, 0),
        0x57 | 0x99..=0x9e | TABLESWITCH | LOOKUPSWITCH | ATHROW | 0xc2 | 0xc3 | 0xc6 | 0xc7 => (1, 0),
        0x58 | 0x9f..=0xa6 => (2, 0),
        0x60..=0x73 | 0x7e..=0x83 => (2 * width, width),
        0x74..=0x77 => (width, width),
        0x78..=0x7d => (width + 1, width),
        I2L | 0x87 | 0x8c | 0x8d => (1, 2),
        0x86 | 0x8b | 0x91..=0x93 | 0xbc..=0xbe | 0xc0 | 0xc1 => (1, 1),
        LCMP | 0x97 | 0x98 => (4, 1),
        _ => return None,
    })
}

/// The length of the instruction at `start`, if it is a known one that ends within `code`.
fn instruction_length(code: &[u8], start: usize) -> Option<usize> {
    // A switch's operands are words, aligned from the start of the code.
    let operands = (start + 4) & !3;
    let word =
        |index: usize| Some(i64::from(i32::from_be_bytes(*code.get(operands + 4 * index..)?.first_chunk()?)));
    let switch = |words: i64| usize::try_from(4 * words).ok()?.checked_add(operands - start);
    let length = match *code.get(start)? {
        0x10 | 0x12 | 0x15..=0x19 | 0x36..=0x3a | 0xa9 | 0xbc => 2,
        0x11 | 0x13 | 0x14 | IINC | 0x99..=0xa8 | 0xb2..=0xb8 | 0xbb | 0xbd | 0xc0 | 0xc1 | 0xc6 | 0xc7 => 3,
        0xc5 => 4,
        0xb9 | 0xba | 0xc8 | 0xc9 => 5,
        WIDE if *code.get(start + 1)? == IINC => 6,
        WIDE => 4,
        TABLESWITCH => switch(3 + Some(word(2)? - word(1)? + 1).filter(|&cases| cases > 0)?)?,
        LOOKUPSWITCH => switch(2 + 2 * word(1).filter(|&pairs| pairs >= 0)?)?,
        0xca.. => return None,
        _ => 1,
    };
    (length <= code.len() - start).then_some(length)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_every_form_of_store() {
        let code = [0x10, 0x3b, 0x4c, 0x41, 0x38, 9, WIDE, 0x39, 1, 0, IINC, 7, 1];
        assert_eq!(
            stores(&code).collect::<Vec<_>>(),
            [(1..2, b'L'), (2..4, b'J'), (9..10, b'F'), (256..258, b'D')]
        );
    }

    #[test]
    fn steps_over_operands_and_padding() {
        let mut code = vec![0x10, 7, TABLESWITCH, 0];
        code.extend([0, 1, 2, 0, 0].map(i32::to_be_bytes).as_flattened());
        code.extend([WIDE, IINC, 0, 0, 0, 0, LOOKUPSWITCH, 0]);
        code.extend([0, 1, 5, 0].map(i32::to_be_bytes).as_flattened());
        code.extend([0xb1, 0x11, 0]);
        assert_eq!(instruction_starts(&code).collect::<Vec<_>>(), [0, 2, 24, 30, 48]);
    }
}
