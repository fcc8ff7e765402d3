//! Whether a class file has the code that a JVM is running.
//!
//! A JVM that redefines a class merges the two pools, so the same code may have other indices, a wider `ldc`, and
//! with that other offsets.

use std::collections::HashMap;

use crate::parse::bytes::Reader;
use crate::parse::class::Class;
use crate::parse::error::Result;
use crate::parse::facts;
use crate::parse::instructions::Instruction;
use crate::parse::limits::{Step, Stop};
use crate::parse::opcodes::{LDC, LDC_W, LDC2_W};
use crate::parse::pool::{Pool, STRING};

/// A method handle names a member, that a class, and that a text.
const DEEPEST_CONSTANT: usize = 4;

/// A method as a JVM gives it.
#[derive(Debug)]
pub struct RunningMethod {
    /// Its name, in modified UTF-8.
    pub name: Vec<u8>,
    /// Its descriptor.
    pub descriptor: Vec<u8>,
    /// Its instructions.
    pub code: Vec<u8>,
}

/// Whether each method of `class_file` has the instructions of its namesake in `running`, whose constants are in
/// `pool`. That starts with its count. Nothing else is compared, since a JVM shows nothing else.
///
/// A running method is passed over if it names a class that `is_leftover` and the file does not. So is a method that
/// names, in either version, a class that `is_changing`.
///
/// # Errors
///
/// If the file or the pool is malformed.
pub fn has_same_code(
    class_file: &[u8],
    pool: &[u8],
    running: &[RunningMethod],
    is_leftover: &dyn Fn(&[u8]) -> bool,
    is_changing: &dyn Fn(&[u8]) -> bool,
) -> Result<bool> {
    let (class, pool) = (Class::read(class_file)?, Pool::read(&mut Reader(pool))?);
    let running: HashMap<_, _> =
        running.iter().map(|method| ((&method.name[..], &method.descriptor[..]), &method.code)).collect();
    let leftovers: Vec<_> = (pool.texts().map(|(_, text)| text))
        .filter(|text| is_leftover(text) && class.pool.texts().all(|(_, own)| own != *text))
        .collect();
    // A JVM does not show the arguments of a bootstrap method, which hold the literals of a string concatenation.
    // Its number stands for them where the running pool has grown out of the file's.
    let has_same_numbers = (1..class.pool.count()).all(|index| match class.pool.entry(index) {
        Some((STRING, _)) => constant(&class.pool, index, false).ok() == constant(&pool, index, false).ok(),
        _ => true,
    });
    for method in facts::read(class_file, &class)?.methods {
        let Some(code) = method.code else { continue };
        let Some(other) = running.get(&(method.name, method.descriptor)) else { return Ok(false) };
        let other = meaning(other, &pool, has_same_numbers)?;
        let names_leftover =
            || other.iter().any(|part| matches!(part, Part::Bytes(text) if leftovers.contains(text)));
        let own = meaning(code, &class.pool, has_same_numbers)?;
        let names_changing =
            || own.iter().chain(&other).any(|part| matches!(part, Part::Bytes(text) if is_changing(text)));
        if own != other && !names_leftover() && !names_changing() {
            return Ok(false);
        }
    }
    Ok(true)
}

#[derive(PartialEq, Eq, Hash)]
pub(super) enum Part<'a> {
    Number(i64),
    Bytes(&'a [u8]),
}

/// The instructions, with constants for indices and the numbers of instructions for offsets.
pub(super) fn meaning<'a>(code: &'a [u8], pool: &Pool<'a>, with_bootstraps: bool) -> Step<Vec<Part<'a>>> {
    let instructions: Vec<_> = Instruction::all(code).collect();
    let mut parts = Vec::new();
    for instruction in &instructions {
        let opcode = instruction.opcode();
        parts.push(Part::Number(if opcode == LDC { LDC_W } else { opcode }.into()));
        match *instruction.bytes {
            [LDC, index] => parts.extend(constant(pool, index.into(), with_bootstraps)?),
            [LDC_W | LDC2_W | 0xb2..=0xbb | 0xbd | 0xc0 | 0xc1 | 0xc5, high, low, ref rest @ ..] => {
                parts.extend(constant(pool, u16::from_be_bytes([high, low]).into(), with_bootstraps)?);
                parts.extend((!rest.is_empty()).then_some(Part::Bytes(rest)));
            }
            _ if instruction.targets().next().is_some() => {
                let keys = instruction.words().filter(|(_, is_offset)| !is_offset).map(|(key, _)| key.into());
                let number = |target| instructions.partition_point(|other| other.start < target) as i64;
                parts.extend(keys.chain(instruction.targets().map(number)).map(Part::Number));
            }
            _ => parts.push(Part::Bytes(&instruction.bytes[1..])),
        }
    }
    Ok(parts)
}

pub(super) fn constant<'a>(pool: &Pool<'a>, index: usize, with_bootstraps: bool) -> Step<Vec<Part<'a>>> {
    let (mut parts, mut open) = (Vec::new(), vec![(index, 1)]);
    while let Some((index, depth)) = open.pop() {
        let entry = pool.entry(index).filter(|_| depth <= DEEPEST_CONSTANT);
        let (tag, contents) = entry.ok_or(Stop::Malformed("an index names no constant of the right kind"))?;
        // Each kind has some bytes of its own, and then the indices of other constants.
        let (own, indices) = match tag {
            7..=12 | 16 => contents.split_at(0),
            15 => contents.split_at(1),
            17 | 18 if with_bootstraps => contents.split_at(2),
            17 | 18 => (&[][..], &contents[2..]),
            _ => (contents, &[][..]),
        };
        parts.extend([Part::Number(tag.into()), Part::Bytes(own)]);
        open.extend(indices.as_chunks().0.iter().map(|&index| (u16::from_be_bytes(index).into(), depth + 1)));
    }
    Ok(parts)
}
