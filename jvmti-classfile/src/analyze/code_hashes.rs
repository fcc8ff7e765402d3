//! Hashes by which the versions of a method can be told apart, whatever places their constants have in the pool.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use super::same_code::{Part, constant, meaning};
use crate::parse::bytes::Reader;
use crate::parse::error::Result;
use crate::parse::instructions::Instruction;
use crate::parse::opcodes::{INVOKESPECIAL, INVOKEVIRTUAL, LDC, LDC_W, NEWARRAY};
use crate::parse::pool::{INTERFACE_METHOD, METHOD, Pool};

/// The hashes of one method's instructions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CodeHashes {
    /// Of where they start, and of all by which HotSpot chooses their opcodes.
    pub layout: u64,
    /// It is the same for two versions that HotSpot takes for equals, and seldom for others.
    pub compared: u64,
    /// Of all that they do.
    pub whole: u64,
}

/// The constant pool of a class that a JVM has loaded.
#[derive(Debug)]
pub struct RunningPool<'a>(Pool<'a>);

fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

impl<'a> RunningPool<'a> {
    /// `pool` starts with its count.
    ///
    /// # Errors
    ///
    /// If it is malformed.
    pub fn read(pool: &'a [u8]) -> Result<Self> {
        Ok(Self(Pool::read(&mut Reader(pool))?))
    }

    /// # Errors
    ///
    /// If an instruction names no constant of this pool.
    pub fn hashes(&self, code: &[u8]) -> Result<CodeHashes> {
        let (mut layout, mut untyped) = (Vec::new(), code.to_vec());
        for instruction in Instruction::all(code) {
            // HotSpot rewrites a load by the kind of its constant, and these calls if they are of a method handle.
            let index = match *instruction.bytes {
                [LDC, index] => Some(index.into()),
                [LDC_W | INVOKEVIRTUAL | INVOKESPECIAL, high, low] => {
                    Some(u16::from_be_bytes([high, low]).into())
                }
                _ => None,
            };
            let operand = index.map(|index| constant(&self.0, index, false)).transpose()?;
            layout.push((instruction.start, instruction.opcode(), operand.map(without_owner_kind)));
            if instruction.opcode() == NEWARRAY {
                untyped[instruction.start + 1] = 0;
            }
        }
        // The opcode of `lookupswitch` goes by its length, which for the last instruction no start shows.
        let layout = hash((layout, code.len()));
        Ok(CodeHashes {
            layout,
            compared: hash((layout, without_owner_kind(meaning(&untyped, &self.0, false)?))),
            whole: hash(meaning(code, &self.0, false)?),
        })
    }
}

/// HotSpot does not compare whether a method's owner is an interface.
fn without_owner_kind(mut parts: Vec<Part<'_>>) -> Vec<Part<'_>> {
    for part in parts.iter_mut().filter(|part| **part == Part::Number(INTERFACE_METHOD.into())) {
        *part = Part::Number(METHOD.into());
    }
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The integers 7, 7 and 8.
    const POOL: [u8; 17] = [0, 4, 3, 0, 0, 0, 7, 3, 0, 0, 0, 7, 3, 0, 0, 0, 8];

    fn differences(one: &[u8], other: &[u8]) -> [bool; 3] {
        let [one, other] = [one, other].map(|code| RunningPool::read(&POOL).unwrap().hashes(code).unwrap());
        [one.layout != other.layout, one.compared != other.compared, one.whole != other.whole]
    }

    #[test]
    fn a_constant_counts_by_its_value() {
        assert_eq!(differences(&[LDC, 1], &[LDC, 2]), [false; 3]);
        assert_eq!(differences(&[LDC, 1], &[LDC, 3]), [true; 3]);
    }

    #[test]
    fn a_widened_load_does_the_same_and_is_not_equal() {
        assert_eq!(differences(&[LDC, 1], &[LDC_W, 0, 1]), [true, true, false]);
    }

    #[test]
    fn the_type_of_a_new_array_is_not_compared() {
        assert_eq!(differences(&[NEWARRAY, 8], &[NEWARRAY, 10]), [false, false, true]);
    }
}
