//! What HotSpot crashes on in a class file that it does not reject.
//!
//! In a redefinition it appends the new constants to the class's pool, and then renumbers them throughout the file.

use std::collections::HashSet;

use super::annotations;
use super::bootstraps::{self, Bootstraps};
use super::same_code::constant;
use crate::parse::bytes::Reader;
use crate::parse::class::Class;
use crate::parse::instructions::Instruction;
use crate::parse::limits::{Step, Stop};
use crate::parse::opcodes::{LDC, LOOKUPSWITCH, TABLESWITCH};
use crate::parse::pool::{CLASS, DOUBLE, DYNAMIC, FLOAT, INTEGER, INVOKE_DYNAMIC, LONG, Pool, STRING};
use crate::parse::stack_map::{self, STACK_MAP};

/// Of a method's code, and of a pool's count.
const LIMIT: usize = u16::MAX as usize;
/// No jump in code of this length is out of reach, however much of it is widened.
const SHORT_CODE: usize = 20_000;
/// To widen one `ldc`, HotSpot copies its method at most about so often, with so many bytes more than it has in the file.
const COPIES: (usize, usize) = (4, 256);

const BAD_STACK_MAP: &str = "a stack map is malformed, which the JVM does not notice in version 50";
const LONG_METHOD: &str = "a method could outgrow 65,535 bytes when the JVM renumbers its constants";
const LONG_JUMP: &str = "a jump could get out of reach when the JVM renumbers its constants";
const NO_ROOM: &str = "metaspace could run out as the JVM copies a method for each `ldc` that it widens";
const WRONG_LENGTH: &str = "an attribute has a wrong length, which the JVM does not check in time";
const UNKNOWN_POOL: &str = "the JVM shows the constants of the running version in an unknown form";
const FULL_POOL: &str = "the JVM keeps the constants of earlier versions, and has no room for the new ones";

/// What a check must know of the JVM.
#[derive(Clone, Copy)]
#[expect(missing_debug_implementations, reason = "it holds a closure")]
pub struct HotSpotState<'a> {
    /// Whether metaspace can take so many bytes. HotSpot does not notice if it runs out in the middle.
    pub has_room: &'a dyn Fn(usize) -> bool,
    /// Whether it keeps invisible annotations, as with `-XX:+PreserveAllAnnotations`.
    pub keeps_invisible: bool,
}

/// Why HotSpot could crash on `class_file`, as a clause. `running` is the pool of the class that it is to replace, if
/// there is one, and starts with its count.
///
/// A malformed file is read up to its fault, at which the JVM rejects it. What
/// [`hide_component_types`](crate::hide_component_types) mends is passed over.
pub fn hazard(
    class_file: &[u8],
    running: Option<&[u8]>,
    bootstraps: Bootstraps,
    HotSpotState { has_room, keeps_invisible }: HotSpotState<'_>,
) -> Option<&'static str> {
    let class = Class::read(class_file).ok()?;
    let Ok(running) = running.map(|pool| Pool::read(&mut Reader(pool))).transpose() else {
        return Some(UNKNOWN_POOL);
    };
    let mut search =
        Search { class: &class, running, bootstraps, keeps_invisible, found: None, loads: 0, copied: 0 };
    _ = search.file(&mut Reader(&class_file[class.pool_end..]));
    let needed = search.copied.saturating_add(COPIES.0 * class_file.len());
    search.found.or_else(|| (search.copied > 0 && !has_room(needed)).then_some(NO_ROOM))
}

struct Search<'a> {
    class: &'a Class<'a>,
    running: Option<Pool<'a>>,
    bootstraps: Bootstraps,
    keeps_invisible: bool,
    found: Option<&'static str>,
    /// How many `ldc`s of the current method may be widened.
    loads: usize,
    /// The bytes of the methods that HotSpot may copy.
    copied: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Holder {
    Class,
    Member,
    Component,
}

impl Search<'_> {
    fn stop_if(&mut self, is_found: bool, hazard: &'static str) -> Step<()> {
        self.stop_at(is_found.then_some(hazard))
    }

    fn stop_at(&mut self, hazard: Option<&'static str>) -> Step<()> {
        self.found = hazard;
        if hazard.is_some() { Err(Stop::Unfit) } else { Ok(()) }
    }

    fn file(&mut self, reader: &mut Reader<'_>) -> Step<()> {
        let _flags_and_names = reader.take(6)?;
        let _interfaces = reader.list(Reader::u16)?;
        for _fields_then_methods in 0..2 {
            reader.list(|reader| self.member(reader))?;
        }
        self.attributes(reader, Holder::Class)?;
        let is_full = self.running.as_ref().is_some_and(|running| overflows(&self.class.pool, running));
        self.stop_if(is_full, FULL_POOL)
    }

    fn member(&mut self, reader: &mut Reader<'_>) -> Step<()> {
        let start = reader.0.len();
        reader.take(6).and_then(|_| self.attributes(reader, Holder::Member))?;
        let copies = COPIES.0 * std::mem::take(&mut self.loads);
        self.copied = self.copied.saturating_add(copies.saturating_mul(start - reader.0.len() + COPIES.1));
        Ok(())
    }

    fn attributes(&mut self, reader: &mut Reader<'_>, holder: Holder) -> Step<()> {
        let of_class = holder == Holder::Class;
        // What the weaver changes as it loads is renumbered when it is restored.
        let is_renumbered = self.running.is_some() || self.bootstraps == Bootstraps::Kept;
        for _ in 0..reader.u16()? {
            let (name, contents) = (self.class.pool.utf8(reader.u16()?)?, reader.block());
            let is_misread = match name {
                // HotSpot copies so many bytes before it looks whether they are there.
                b"SourceDebugExtension" => contents.is_err(),
                // JDK 8 reads four whatever the length, and would find other attributes than these.
                b"EnclosingMethod" => !contents.is_ok_and(|contents| contents.len() == 4),
                _ => false,
            };
            self.stop_if(of_class && is_misread, WRONG_LENGTH)?;
            let contents = contents?;
            // The JVM ignores an attribute that is out of place, so its faults do not end the search.
            _ = match name {
                b"Code" => self.code(contents),
                b"Record" if of_class => Reader(contents)
                    .list(|reader| reader.take(4).and_then(|_| self.attributes(reader, Holder::Component)))
                    .map(drop),
                b"BootstrapMethods" if of_class => self.stop_at(bootstraps::hazard(
                    contents,
                    &self.class.pool,
                    self.running.as_ref(),
                    self.bootstraps,
                )),
                _ if holder == Holder::Component && annotations::is_of_types(name) => Ok(()),
                _ => self.stop_at(annotations::hazard(name, contents, is_renumbered, self.keeps_invisible)),
            };
            if self.found.is_some() {
                return Err(Stop::Unfit);
            }
        }
        Ok(())
    }

    fn code(&mut self, contents: &[u8]) -> Step<()> {
        let (class, mut reader) = (self.class, Reader(contents));
        if !class.has_known_layout() {
            return self.stop_if(self.running.is_some() && contents.len() > SHORT_CODE, LONG_METHOD);
        }
        let (_sizes, code) = (reader.take(4)?, reader.block()?);
        if let Some(running) = &self.running {
            let loads = widened(code, &class.pool, running);
            self.loads = loads.len();
            self.stop_at(outgrows(code, &loads))?;
        }
        // Where the verifier cannot read a stack map, only this version lets it do without.
        if class.uses_stack_maps() && !class.needs_stack_maps() {
            let _handlers = reader.list(|reader| reader.take(8))?;
            for _ in 0..reader.u16()? {
                let (name, table) = (class.pool.utf8(reader.u16()?)?, reader.block()?);
                let is_bad = name == STACK_MAP && !table.is_empty() && stack_map::skip(table).is_err();
                self.stop_if(is_bad, BAD_STACK_MAP)?;
            }
        }
        Ok(())
    }
}

/// Whether the constant may get a new place although the class has one that looks the same. A NaN equals nothing,
/// and a running pool does not show bootstrap methods.
fn is_always_new(pool: &Pool<'_>, index: usize) -> bool {
    pool.is_nan(index) || matches!(pool.entry(index), Some((DYNAMIC | INVOKE_DYNAMIC, _)))
}

/// Whether the two pools together have more constants than an index can tell apart.
fn overflows(pool: &Pool<'_>, running: &Pool<'_>) -> bool {
    if running.count() + pool.count() <= LIMIT {
        return false;
    }
    let known: HashSet<_> = (1..running.count()).flat_map(|index| constant(running, index, false)).collect();
    let is_known = |index| constant(pool, index, false).is_ok_and(|parts| known.contains(&parts));
    let added = (1..pool.count()).map(|index| match pool.entry(index) {
        Some((tag @ 1.., _)) if is_always_new(pool, index) || !is_known(index) => {
            1 + usize::from(matches!(tag, LONG | DOUBLE))
        }
        _ => 0,
    });
    running.count() + added.sum::<usize>() > LIMIT
}

/// Where each `ldc` is whose constant may move out of its reach.
fn widened(code: &[u8], pool: &Pool<'_>, running: &Pool<'_>) -> Vec<usize> {
    if running.count() + pool.count() <= usize::from(u8::MAX) {
        return Vec::new();
    }
    let stays = |index| match pool.entry(index) {
        Some((INTEGER | FLOAT | CLASS | STRING, _)) if !is_always_new(pool, index) => {
            constant(pool, index, false) == constant(running, index, false)
        }
        _ => false,
    };
    let moves = |load: &Instruction<'_>| matches!(*load.bytes, [LDC, index] if !stays(index.into()));
    Instruction::all(code).filter(moves).map(|load| load.start).collect()
}

/// What may no longer fit once each of the `loads` is an `ldc_w`.
fn outgrows(code: &[u8], loads: &[usize]) -> Option<&'static str> {
    if code.len() <= SHORT_CODE || loads.is_empty() {
        return None;
    }
    let (mut switches, mut jumps) = (Vec::new(), Vec::new());
    for instruction in Instruction::all(code) {
        match *instruction.bytes {
            [TABLESWITCH | LOOKUPSWITCH, ..] => switches.push(instruction.start),
            [_, high, low] if instruction.is_short_jump() => {
                let target = instruction.start.saturating_add_signed(i16::from_be_bytes([high, low]).into());
                jumps.push((instruction.start.min(target), instruction.start.max(target)));
            }
            _ => {}
        }
    }
    let grown = |(from, to): (usize, usize)| {
        let count = |starts: &[usize]| {
            starts.partition_point(|&start| start < to) - starts.partition_point(|&start| start < from)
        };
        to - from + count(loads) + 3 * count(&switches)
    };
    if grown((0, code.len())) > LIMIT || 3 * switches.len() >= code.len() / 4 {
        // HotSpot has a quarter to spare for what follows from one `ldc`, and may fail to get more.
        Some(LONG_METHOD)
    } else {
        // HotSpot widens such a jump, and loses its place in the code that it is renumbering.
        jumps.into_iter().any(|jump| grown(jump) > i16::MAX as usize).then_some(LONG_JUMP)
    }
}
