//! Which locals the verifier lets code read at each instruction, and as what.
//!
//! It tells no classes apart: any reference may be passed as an `Object`, without a class being loaded.

use std::collections::BTreeSet;

use super::depth::effect;
use super::stack;
use crate::parse::class::{Class, Method, OBJECT};
use crate::parse::code::Code;
use crate::parse::instructions::{Instruction, loaded, stored, typed_store};
use crate::parse::limits::{Budget, Step, Stop, fit};
use crate::parse::opcodes::*;
use crate::parse::stack_map::{self, Type};

pub(crate) const REFERENCE: Type<'static> = Type::Named(OBJECT);

/// One type for each slot. The second slot of a `long` or `double` is `TOP`.
pub(crate) type Slots = Vec<Type<'static>>;

/// On the stack, all that matters is which objects are not constructed yet. The other slots there are `TOP`.
#[derive(Clone, PartialEq)]
struct State {
    locals: Slots,
    stack: Slots,
}

/// The locals on the way into each instruction, or `None` for one that is not reached.
pub(crate) fn locals(
    class: &Class<'_>,
    method: &Method<'_>,
    code: &Code<'_>,
    budget: &mut Budget,
) -> Step<Vec<Option<Slots>>> {
    let parameters = stack_map::parameters(class, method, method.name == b"<init>")?;
    let (count, max_locals) = (code.instructions.len(), usize::from(code.max_locals));
    let mut first = State::new(&parameters, &[], max_locals);
    // Reading a local inside a subroutine changes its type after the return, unless it has the same type everywhere.
    if code.instructions.iter().any(|instruction| matches!(instruction.opcode(), JSR | JSR_W)) {
        for instruction in &code.instructions {
            stored(instruction.bytes).map_or(Ok(()), |slots| first.store(slots, Type::TOP))?;
        }
        budget.spend(count * max_locals)?;
        return Ok(vec![Some(first.locals); count]);
    }
    let mut flow = Flow { states: vec![None; count], pending: BTreeSet::new(), budget };
    flow.reach(0, &first)?;
    if let Some(table) = stack_map::table(code)?.filter(|_| class.uses_stack_maps()) {
        stack_map::read(table.contents, parameters, &mut |frame| {
            flow.reach(code.number(frame.offset)?, &State::new(&frame.locals, &frame.stack, max_locals))
        })?;
    }
    while let Some(number) = flow.pending.pop_first() {
        let (instruction, mut state) =
            (code.instructions[number], flow.states[number].clone().ok_or(Stop::Unfit)?);
        let before = state.locals.clone();
        state.execute(instruction, class, flow.budget)?;
        if !class.needs_stack_maps() {
            flow.budget.spend(code.handlers.len() / 8)?;
            for handler in code.handlers.iter().filter(|handler| handler.covers.contains(&number)) {
                for locals in [&before, &state.locals] {
                    flow.reach(handler.target, &State { locals: locals.clone(), stack: vec![Type::TOP] })?;
                }
            }
        }
        instruction.targets().try_for_each(|target| flow.reach(code.number(target)?, &state))?;
        if instruction.falls_through() {
            flow.reach(number + 1, &state)?;
        }
    }
    Ok(flow.states.into_iter().map(|state| Some(state?.locals)).collect())
}

struct Flow<'a> {
    states: Vec<Option<State>>,
    pending: BTreeSet<usize>,
    budget: &'a mut Budget,
}

impl Flow<'_> {
    /// Keeps what all ways into the instruction, and its frame, agree on.
    fn reach(&mut self, number: usize, state: &State) -> Step<()> {
        self.budget.spend(1 + state.locals.len() + state.stack.len())?;
        let known = self.states.get_mut(number).ok_or(Stop::Unfit)?;
        let mut merged = state.clone();
        if let Some(known) = known {
            if known.stack.len() != state.stack.len() {
                return Err(Stop::Unfit);
            }
            let others = known.locals.iter().chain(&known.stack);
            for (slot, other) in merged.locals.iter_mut().chain(&mut merged.stack).zip(others) {
                *slot = if slot == other { *slot } else { Type::TOP };
            }
        }
        if known.as_ref() != Some(&merged) {
            *known = Some(merged);
            self.pending.insert(number);
        }
        Ok(())
    }
}

fn is_unconstructed(kind: Type<'_>) -> bool {
    matches!(kind, Type::Uninitialized(_) | Type::UNINITIALIZED_THIS)
}

fn slots_of(types: &[Type<'_>]) -> Slots {
    let slots = types.iter().flat_map(|&kind| {
        let first = match kind {
            Type::Plain(tag) if kind != Type::NULL => Type::Plain(tag),
            Type::Uninitialized(offset) => Type::Uninitialized(offset),
            _ => REFERENCE,
        };
        [first, Type::TOP].into_iter().take(kind.slots())
    });
    slots.collect()
}

impl State {
    fn new(locals: &[Type<'_>], stack: &[Type<'_>], max_locals: usize) -> Self {
        let mut locals = slots_of(locals);
        locals.resize(max_locals, Type::TOP);
        Self { locals, stack: slots_of(stack).into_iter().map(on_stack).collect() }
    }

    fn pop(&mut self, slots: usize) -> Step<Slots> {
        stack::pop(&mut self.stack, slots)
    }

    fn store(&mut self, slots: std::ops::Range<usize>, kind: Type<'static>) -> Step<()> {
        let (before, rest) = self.locals.split_at_mut_checked(slots.start).ok_or(Stop::Unfit)?;
        rest.get_mut(..slots.len()).ok_or(Stop::Unfit)?.fill(Type::TOP);
        rest[0] = kind;
        if let Some(halved) = before.last_mut().filter(|kind| kind.slots() == 2) {
            *halved = Type::TOP;
        }
        Ok(())
    }

    fn execute(&mut self, instruction: Instruction<'_>, class: &Class<'_>, budget: &mut Budget) -> Step<()> {
        if let Some(slots) = loaded(instruction.bytes) {
            self.stack.extend(self.locals.get(slots).ok_or(Stop::Unfit)?.iter().copied().map(on_stack));
            return Ok(());
        }
        if let Some((slots, tag)) = typed_store(instruction.bytes) {
            let kind = match (self.pop(slots.len())?[0], tag) {
                (top, b'L') => {
                    if is_unconstructed(top) {
                        top
                    } else {
                        REFERENCE
                    }
                }
                _ => slots_of(&[Type::of(&[tag])])[0],
            };
            return self.store(slots, kind);
        }
        match *instruction.bytes {
            [opcode @ DUP..=SWAP] => stack::shuffle(&mut self.stack, opcode)?,
            [NEW, ..] => self.stack.push(Type::Uninitialized(fit(instruction.start)?)),
            _ => {
                let (popped, pushed) = effect(instruction, &class.pool, budget)?;
                let receiver = self.pop(popped)?.first().copied();
                self.stack.resize(self.stack.len() + pushed, Type::TOP);
                // No other method can be called on such an object than its constructor.
                if let Some(object) =
                    receiver.filter(|&kind| instruction.opcode() == INVOKESPECIAL && is_unconstructed(kind))
                {
                    self.locals.iter_mut().filter(|slot| **slot == object).for_each(|slot| *slot = REFERENCE);
                    self.stack.iter_mut().filter(|slot| **slot == object).for_each(|slot| *slot = Type::TOP);
                }
            }
        }
        Ok(())
    }
}

fn on_stack(kind: Type<'static>) -> Type<'static> {
    if is_unconstructed(kind) { kind } else { Type::TOP }
}
