//! Finds the calls to `super(..)` or `this(..)` in a constructor, by following `this` through the code.

use std::collections::BTreeSet;

use super::depth::member_effect;
use super::stack;
use crate::parse::bytes::Reader;
use crate::parse::class::OBJECT;
use crate::parse::code::Code;
use crate::parse::error::Result;
use crate::parse::instructions::{Instruction, loaded, stack_effect, stored};
use crate::parse::limits::{Budget, Step, Stop};
use crate::parse::opcodes::*;
use crate::parse::pool::Pool;

/// Where an instruction stands in the construction of `this`.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Stage {
    Unreachable,
    Before,
    /// It is the call. Only `Object`'s constructor is `trivial`.
    Call {
        trivial: bool,
    },
    /// After the call, or in a method that has none.
    After,
}

/// The slots that surely hold the uninitialized `this`.
#[derive(Clone)]
struct Holders {
    locals: BTreeSet<usize>,
    stack: Vec<bool>,
}

/// What is known on the way into an instruction: `None` once `this` is initialized.
type State = Option<Holders>;

/// Whether a constructor, as a JVM gives it, calls `super(..)` or `this(..)` at `location`. `pool` starts with its count.
///
/// # Errors
///
/// If the code or the pool is malformed, or the code does not divide into before and after that call.
pub fn is_init_call(bytecode: &[u8], pool: &[u8], location: usize) -> Result<bool> {
    let code = Code {
        max_stack: 0,
        max_locals: 0,
        length: bytecode.len(),
        instructions: Instruction::all(bytecode).collect(),
        handlers: Vec::new(),
        attributes: Vec::new(),
    };
    let stages = stages(&code, &Pool::read(&mut Reader(pool))?, &mut Budget::for_class(bytecode.len()))?;
    Ok(matches!(stages[code.number(location)?], Stage::Call { .. }))
}

/// The stage of each instruction. A constructor is unfit if one of them can run in two stages.
pub(crate) fn stages(code: &Code<'_>, pool: &Pool<'_>, budget: &mut Budget) -> Step<Vec<Stage>> {
    let count = code.instructions.len();
    let mut stages = vec![Stage::Unreachable; count];
    let mut flow = Flow { states: vec![None; count], pending: BTreeSet::new(), budget };
    flow.reach(0, &Some(Holders { locals: [0].into(), stack: Vec::new() }))?;
    while let Some(number) = flow.pending.pop_first() {
        let instruction = code.instructions[number];
        let before = flow.states[number].clone().flatten();
        let mut after = before.clone();
        stages[number] = match &mut after {
            Some(holders) => holders.execute(instruction, pool, flow.budget)?,
            None => Stage::After,
        };
        let is_call = matches!(stages[number], Stage::Call { .. });
        if is_call {
            after = None;
        }
        flow.budget.spend(code.handlers.len() / 8)?;
        let caught = before.map(|holders| Holders { stack: vec![false], ..holders });
        for handler in code.handlers.iter().filter(|handler| handler.covers.contains(&number)) {
            if is_call {
                return Err(Stop::Unfit);
            }
            flow.reach(handler.target, &caught)?;
        }
        for target in instruction.targets() {
            flow.reach(code.number(target)?, &after)?;
        }
        if instruction.falls_through() {
            flow.reach(number + 1, &after)?;
        }
    }
    Ok(stages)
}

struct Flow<'a> {
    /// `None` for an instruction that is not yet reached.
    states: Vec<Option<State>>,
    pending: BTreeSet<usize>,
    budget: &'a mut Budget,
}

impl Flow<'_> {
    fn reach(&mut self, number: usize, state: &State) -> Step<()> {
        let size = state.as_ref().map_or(0, |holders| holders.stack.len() + 16 * holders.locals.len());
        self.budget.spend(1 + size)?;
        let changed = match (self.states.get_mut(number).ok_or(Stop::Unfit)?, state) {
            (unreached @ None, _) => {
                *unreached = Some(state.clone());
                true
            }
            (Some(None), None) => false,
            (Some(Some(known)), Some(holders)) if known.stack.len() == holders.stack.len() => {
                known.merge(holders)
            }
            _ => return Err(Stop::Unfit),
        };
        if changed {
            self.pending.insert(number);
        }
        Ok(())
    }
}

impl Holders {
    /// Keeps what `other` agrees with, and says whether anything was lost.
    fn merge(&mut self, other: &Self) -> bool {
        let count =
            |holders: &Self| holders.locals.len() + holders.stack.iter().filter(|&&this| this).count();
        let before = count(self);
        self.locals.retain(|slot| other.locals.contains(slot));
        self.stack.iter_mut().zip(&other.stack).for_each(|(this, other)| *this &= other);
        count(self) != before
    }

    fn pop(&mut self, slots: usize) -> Step<Vec<bool>> {
        stack::pop(&mut self.stack, slots)
    }

    fn replace(&mut self, (popped, pushed): (usize, usize)) -> Step<Vec<bool>> {
        let popped = self.pop(popped)?;
        self.stack.resize(self.stack.len() + pushed, false);
        Ok(popped)
    }

    fn execute(&mut self, instruction: Instruction<'_>, pool: &Pool<'_>, budget: &mut Budget) -> Step<Stage> {
        if let Some(slots) = loaded(instruction.bytes) {
            self.stack.extend(slots.map(|slot| self.locals.contains(&slot)));
            return Ok(Stage::Before);
        }
        if let Some(slots) = stored(instruction.bytes) {
            for (this, slot) in self.pop(slots.len())?.into_iter().zip(slots) {
                _ = if this { self.locals.insert(slot) } else { self.locals.remove(&slot) };
            }
            return Ok(Stage::Before);
        }
        match *instruction.bytes {
            [opcode @ DUP..=SWAP] => stack::shuffle(&mut self.stack, opcode)?,
            [opcode @ GETSTATIC..=INVOKEDYNAMIC, high, low, ..] => {
                let member = pool.member(u16::from_be_bytes([high, low]))?;
                budget.spend(member.descriptor.len() / 8)?;
                let popped = self.replace(member_effect(opcode, &member)?)?;
                if opcode == INVOKESPECIAL && member.name == b"<init>" && popped[0] {
                    return Ok(Stage::Call { trivial: pool.class_name(member.class)? == OBJECT });
                }
            }
            [MULTIANEWARRAY, _, _, dimensions] => _ = self.replace((dimensions.into(), 1))?,
            [WIDE, IINC, ..] => {}
            // Returns and subroutines have no effect here, so they make the constructor unfit.
            _ => _ = self.replace(stack_effect(instruction.opcode()).ok_or(Stop::Unfit)?)?,
        }
        Ok(Stage::Before)
    }
}
