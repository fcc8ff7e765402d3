//! Where each instruction goes once stubs are put around it, and the code that results.

use crate::parse::bytes::Write;
use crate::parse::code::Code;
use crate::parse::instructions::Instruction;
use crate::parse::limits::{Budget, Step, Stop, fit};
use crate::parse::opcodes::*;

/// What is put before and after one instruction. A jump to the instruction runs the stub before it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Around<'a> {
    pub(crate) before: &'a [u8],
    pub(crate) after: &'a [u8],
    /// Whether the stubs take the instruction's place.
    pub(crate) replaces: bool,
}

pub(crate) struct Layout<'a> {
    code: &'a Code<'a>,
    entry: &'a [u8],
    stubs: &'a [Around<'a>],
    /// By instruction number, the new offset of the stub before it; then the end of the code.
    labels: Vec<usize>,
    /// By instruction number, whether it becomes a `goto_w` or `jsr_w`.
    widened: Vec<bool>,
}

impl<'a> Layout<'a> {
    pub(crate) fn new(
        code: &'a Code<'a>,
        entry: &'a [u8],
        stubs: &'a [Around<'a>],
        budget: &mut Budget,
    ) -> Step<Self> {
        let mut layout = Self { code, entry, stubs, labels: Vec::new(), widened: vec![false; stubs.len()] };
        // Widening one jump can put another out of reach.
        loop {
            budget.spend(stubs.len())?;
            layout.place()?;
            if !layout.widen()? {
                return Ok(layout);
            }
        }
    }

    fn place(&mut self) -> Step<()> {
        self.labels.clear();
        let mut offset = self.entry.len();
        for ((instruction, stubs), &widened) in
            self.code.instructions.iter().zip(self.stubs).zip(&self.widened)
        {
            self.labels.push(offset);
            offset += stubs.before.len();
            offset += match instruction.opcode() {
                _ if stubs.replaces => 0,
                TABLESWITCH | LOOKUPSWITCH => instruction.bytes.len() + instruction.start % 4 - offset % 4,
                _ if widened => 5,
                _ => instruction.bytes.len(),
            };
            offset += stubs.after.len();
        }
        self.labels.push(offset);
        fit::<u16>(offset).map(drop)
    }

    /// Widens the jumps that no longer reach, and says whether there were any.
    fn widen(&mut self) -> Step<bool> {
        let mut any = false;
        for (number, instruction) in self.code.instructions.iter().enumerate() {
            for target in instruction.targets().filter(|_| instruction.is_short_jump()) {
                if self.widened[number] || i16::try_from(self.distance(number, target)?).is_ok() {
                    continue;
                }
                // A condition has no far form, and a detour needs a stack map frame that only type inference gives.
                if !matches!(instruction.opcode(), GOTO | JSR) {
                    return Err(Stop::Unfit);
                }
                (self.widened[number], any) = (true, true);
            }
        }
        Ok(any)
    }

    /// The new offset of a jump from instruction `number` to the old offset `target`.
    fn distance(&self, number: usize, target: usize) -> Step<i32> {
        Ok(fit::<i32>(self.moved(target)?)? - fit::<i32>(self.start(number))?)
    }

    /// The new offset of instruction `number` with its stub, or of the end of the code.
    pub(crate) fn label(&self, number: usize) -> usize {
        self.labels[number]
    }

    /// The new offset of instruction `number` itself.
    pub(crate) fn start(&self, number: usize) -> usize {
        self.labels[number] + self.stubs[number].before.len()
    }

    /// The label of the instruction that was at `offset`.
    pub(crate) fn moved(&self, offset: usize) -> Step<usize> {
        Ok(self.labels[self.code.number(offset)?])
    }

    /// The new offset of the instruction itself that was at `offset`.
    pub(crate) fn moved_start(&self, offset: usize) -> Step<usize> {
        Ok(self.start(self.code.number(offset)?))
    }

    /// Like [`moved`](Self::moved), for a table of lines or variables, whose first entries also describe the entry stub.
    pub(crate) fn moved_in_table(&self, offset: usize) -> Step<usize> {
        // A JVM accepts such a table with offsets inside instructions.
        let number = self.code.boundary(offset).map_err(|_| Stop::Unfit)?;
        Ok(if number == 0 { 0 } else { self.labels[number] })
    }

    pub(crate) fn bytecode(&self) -> Step<Vec<u8>> {
        let mut out = self.entry.to_vec();
        for (number, (&instruction, stubs)) in self.code.instructions.iter().zip(self.stubs).enumerate() {
            out.extend(stubs.before);
            if !stubs.replaces {
                self.write(&mut out, number, instruction)?;
            }
            out.extend(stubs.after);
            debug_assert_eq!(out.len(), self.labels[number + 1]);
        }
        Ok(out)
    }

    fn write(&self, out: &mut Vec<u8>, number: usize, instruction: Instruction<'_>) -> Step<()> {
        let opcode = instruction.opcode();
        let Some(target) = instruction.targets().next() else {
            out.extend(instruction.bytes);
            return Ok(());
        };
        if self.widened[number] {
            out.push(if opcode == GOTO { GOTO_W } else { JSR_W });
            out.extend(self.distance(number, target)?.to_be_bytes());
        } else if instruction.is_short_jump() {
            out.tagged(opcode, self.distance(number, target)? as u16);
        } else {
            out.push(opcode);
            if matches!(opcode, TABLESWITCH | LOOKUPSWITCH) {
                out.resize(out.len().next_multiple_of(4), 0);
            }
            for (word, is_offset) in instruction.words() {
                let word = if is_offset { self.distance(number, instruction.target(word))? } else { word };
                out.extend(word.to_be_bytes());
            }
        }
        Ok(())
    }
}
