//! Finds where a method must read the clock, if only calls of a millisecond or more are wanted.
//!
//! Code that neither calls, loops, locks, allocates nor initializes a class is over in microseconds. So the clock can
//! start at the first instruction that may be slow, and a path without one needs no clock.

use std::collections::{HashMap, HashSet};

use super::constructor::Stage;
use crate::parse::class::{Class, Method};
use crate::parse::code::Code;
use crate::parse::instructions::Instruction;
use crate::parse::limits::{Budget, Step};
use crate::parse::opcodes::*;

/// The shortest minimum duration that this holds for.
pub(crate) const MIN_NANOS: i64 = 1_000_000;

/// How many instructions may run before the clock starts. The interpreter takes some 50 µs for them.
const MOST_INSTRUCTIONS: usize = 5_000;
/// How far calls within the class are followed.
const MOST_CALLS: usize = 4;

/// The clock on the way into an instruction.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Clock {
    /// It has not started, and the instruction is quick.
    Off,
    /// It starts here.
    Starts,
    /// It starts here, unless it has on the way.
    MayStart,
    /// It may be running.
    On,
}

/// A member's name and descriptor.
type Key<'a> = (&'a [u8], &'a [u8]);

/// What is known of the members of one class. They change only together with the code that uses them.
pub(crate) struct Members<'a> {
    class: &'a Class<'a>,
    fields: HashSet<Key<'a>>,
    methods: HashMap<Key<'a>, &'a Method<'a>>,
    /// The most instructions that a call runs, or `None` if it may be slow.
    costs: HashMap<Key<'a>, Option<usize>>,
}

impl<'a> Members<'a> {
    pub(crate) fn new(class: &'a Class<'a>, methods: &'a [Method<'a>]) -> Step<Self> {
        let methods = methods.iter().map(|method| ((method.name, method.descriptor), method)).collect();
        Ok(Self { class, fields: class.fields()?.into_iter().collect(), methods, costs: HashMap::new() })
    }

    /// The clock at each instruction, or `None` if it may as well start on entry.
    pub(crate) fn clocks(&mut self, code: &Code<'_>, budget: &mut Budget) -> Option<Vec<Clock>> {
        if !code.handlers.is_empty() {
            return None;
        }
        let mut clocks = vec![Clock::On; code.instructions.len()];
        let (mut pending, mut after_start, mut total) = (vec![0], Vec::new(), 0);
        while let Some(number) = pending.pop() {
            let instruction = *code.instructions.get(number)?;
            if clocks[number] != Clock::On {
                continue;
            }
            // Reading the clock is a call, and could overflow the stack in a loop that has none.
            if jumps_back(instruction) || matches!(instruction.opcode(), JSR | JSR_W) {
                return None;
            }
            let cost = self.cost(instruction, 0, budget);
            total += cost.unwrap_or(0);
            clocks[number] = if cost.is_some() { Clock::Off } else { Clock::Starts };
            push_successors(code, number, if cost.is_some() { &mut pending } else { &mut after_start })?;
        }
        let mut instructions = code.instructions.iter().zip(&clocks);
        let has_quick_path =
            instructions.any(|(instruction, &clock)| instruction.is_return() && clock == Clock::Off);
        if !has_quick_path || total > MOST_INSTRUCTIONS {
            return None;
        }
        let mut is_seen = vec![false; clocks.len()];
        while let Some(number) = after_start.pop() {
            if !std::mem::replace(is_seen.get_mut(number)?, true) {
                clocks[number] = if clocks[number] == Clock::Starts { Clock::MayStart } else { Clock::On };
                push_successors(code, number, &mut after_start)?;
            }
        }
        Some(clocks)
    }

    /// Whether a constructor may take time before its call of `super(..)` or `this(..)`.
    pub(crate) fn may_be_slow_before_init(
        &mut self,
        code: &Code<'_>,
        stages: &[Stage],
        budget: &mut Budget,
    ) -> bool {
        let before = code.instructions.iter().zip(stages).filter(|(_, stage)| **stage == Stage::Before);
        let total: Option<usize> = before.map(|(&instruction, _)| self.cost(instruction, 0, budget)).sum();
        total.is_none_or(|total| total > MOST_INSTRUCTIONS)
    }

    /// The most instructions that this one runs, or `None` if it may be slow.
    fn cost(&mut self, instruction: Instruction<'_>, calls: usize, budget: &mut Budget) -> Option<usize> {
        let (class, pool) = (self.class, &self.class.pool);
        let is_quick = match *instruction.bytes {
            [LDC, index] => !pool.is_computed(index.into()),
            [LDC_W | LDC2_W, high, low] => !pool.is_computed(u16::from_be_bytes([high, low])),
            [opcode @ (GETSTATIC | PUTSTATIC | INVOKEVIRTUAL..=INVOKESTATIC), high, low] => {
                let member = pool.member(u16::from_be_bytes([high, low])).ok()?;
                let (owner, key) = (pool.class_name(member.class).ok()?, (member.name, member.descriptor));
                budget.spend((owner.len() + key.0.len() + key.1.len()) / 8).ok()?;
                match opcode {
                    _ if owner != class.name => {
                        opcode >= INVOKEVIRTUAL && is_quick_in_jdk(owner, member.name)
                    }
                    GETSTATIC | PUTSTATIC => self.fields.contains(&key),
                    _ => return self.call_cost(opcode, key, calls, budget),
                }
            }
            [INVOKEINTERFACE..=ANEWARRAY | MULTIANEWARRAY | MONITORENTER | JSR | JSR_W, ..] => false,
            _ => !jumps_back(instruction),
        };
        is_quick.then_some(1)
    }

    fn call_cost(&mut self, opcode: u8, key: Key<'a>, calls: usize, budget: &mut Budget) -> Option<usize> {
        let method = *self.methods.get(&key)?;
        let may_be_overridden = opcode == INVOKEVIRTUAL && !method.is_final && !self.class.is_final;
        if may_be_overridden || method.is_synchronized {
            return None;
        }
        if let Some(&known) = self.costs.get(&key) {
            return known;
        }
        if calls == MOST_CALLS {
            return None;
        }
        // So that a recursion finds itself slow.
        self.costs.insert(key, None);
        let code = Code::read(method.code, &self.class.pool).ok().filter(|code| code.handlers.is_empty())?;
        let costs = code.instructions.iter().map(|&instruction| self.cost(instruction, calls + 1, budget));
        let cost = costs.sum::<Option<usize>>().filter(|&cost| cost <= MOST_INSTRUCTIONS);
        self.costs.insert(key, cost);
        cost
    }
}

/// Methods of the JDK that nothing overrides, and whose overloads all take a few instructions.
fn is_quick_in_jdk(class: &[u8], name: &[u8]) -> bool {
    match class.strip_prefix(b"java/").unwrap_or_default() {
        b"lang/Object" => matches!(name, b"<init>" | b"getClass"),
        b"lang/Math" => matches!(name, b"min" | b"max" | b"abs"),
        b"lang/Integer" | b"lang/Long" => matches!(name, b"compare" | b"signum" | b"intValue" | b"longValue"),
        b"lang/Boolean" => name == b"booleanValue",
        b"lang/String" => matches!(name, b"length" | b"isEmpty"),
        b"lang/Thread" => name == b"currentThread",
        b"util/concurrent/atomic/AtomicBoolean"
        | b"util/concurrent/atomic/AtomicInteger"
        | b"util/concurrent/atomic/AtomicLong"
        | b"util/concurrent/atomic/AtomicReference" => matches!(name, b"get" | b"set" | b"compareAndSet"),
        _ => false,
    }
}

pub(crate) fn jumps_back(instruction: Instruction<'_>) -> bool {
    instruction.targets().any(|target| target <= instruction.start)
}

fn push_successors(code: &Code<'_>, number: usize, pending: &mut Vec<usize>) -> Option<()> {
    let instruction = code.instructions[number];
    for target in instruction.targets() {
        pending.push(code.number(target).ok()?);
    }
    pending.extend(instruction.falls_through().then_some(number + 1));
    Some(())
}
