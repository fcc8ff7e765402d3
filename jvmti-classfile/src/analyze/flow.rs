//! What the code of a loaded method has on its operand stack, and what it goes on to do with a variable.
//!
//! JVMTI gives the bytecodes and the constant pool, but no exception table. So an instruction that nothing leads to
//! is taken for a handler, beside those that the caller knows of, and each is taken to cover the whole method.

use std::collections::{BTreeMap, BTreeSet};

use super::stack;
use crate::parse::bytes::Reader;
use crate::parse::descriptor;
use crate::parse::instructions::{Instruction, loaded, stack_effect, stored};
use crate::parse::limits::{Budget, Step, Stop};
use crate::parse::opcodes::*;
use crate::parse::pool::Pool;

/// What is known of a slot. Bit 0 says that it holds a reference. Bit `n + 1` says that this may be the followed
/// object after `n` array loads.
type Value = u32;
const PRIMITIVE: Value = 0;
const REFERENCE: Value = 1;
const FOLLOWED: Value = 2;

/// The operand stack on the way into an instruction.
#[derive(Debug, PartialEq)]
pub struct Operands {
    /// For each slot, from the bottom, whether it holds a reference.
    pub references: Vec<bool>,
    /// Whether the instruction is a call.
    pub is_call: bool,
}

/// What the code can still do from some instruction on.
#[derive(Debug, Default, PartialEq)]
pub struct Outlook {
    /// The descriptors of the types that it takes the followed object for, unchecked. A last `[` is any array, and a
    /// last `B` after one may be a `Z`.
    pub uses: BTreeSet<Vec<u8>>,
    /// The classes whose constructors it calls.
    pub constructors: BTreeSet<Vec<u8>>,
}

#[derive(Clone, Default, PartialEq)]
struct State {
    /// Only those that may hold the followed object.
    locals: BTreeMap<usize, Value>,
    stack: Vec<Value>,
}

/// A method's code. Its functions give `None` for code that they cannot follow, such as a subroutine.
#[derive(Debug)]
pub struct Body<'a> {
    instructions: Vec<Instruction<'a>>,
    pool: Pool<'a>,
    result: &'a [u8],
    handlers: Vec<usize>,
}

impl<'a> Body<'a> {
    /// `pool` starts with its count, and `result` is the descriptor of the return type.
    pub fn new(code: &'a [u8], pool: &'a [u8], result: &'a [u8]) -> Option<Self> {
        let pool = Pool::read(&mut Reader(pool)).ok()?;
        Some(Self { instructions: Instruction::all(code).collect(), pool, result, handlers: Vec::new() })
    }

    /// Adds the bytecode indices of handlers.
    pub fn with_handlers(self, handlers: Vec<usize>) -> Self {
        Self { handlers, ..self }
    }

    /// The operand stack at a bytecode index.
    pub fn operands(&self, location: usize) -> Option<Operands> {
        let (number, stack) = self.stack_at(location).ok()?;
        Some(Operands {
            references: stack.iter().map(|&value| value != PRIMITIVE).collect(),
            is_call: matches!(self.instructions[number].opcode(), INVOKEVIRTUAL..=INVOKEDYNAMIC),
        })
    }

    /// Follows the object that is in `slot` at `location`.
    pub fn outlook(&self, location: usize, slot: usize) -> Option<Outlook> {
        let (number, stack) = self.stack_at(location).ok()?;
        Some(self.run(number, State { locals: [(slot, FOLLOWED)].into(), stack }).ok()?.outlook)
    }

    fn stack_at(&self, location: usize) -> Step<(usize, Vec<Value>)> {
        let number = self.number(location)?;
        let state = self.run(0, State::default())?.states.swap_remove(number);
        Ok((number, state.ok_or(Stop::Unfit)?.stack))
    }

    fn number(&self, location: usize) -> Step<usize> {
        self.instructions.binary_search_by_key(&location, |found| found.start).map_err(|_| Stop::Unfit)
    }

    fn successors(&self, number: usize) -> Step<Vec<usize>> {
        let instruction = self.instructions[number];
        let next = instruction.falls_through().then_some(Ok(number + 1));
        instruction.targets().map(|target| self.number(target)).chain(next).collect()
    }

    fn run(&self, first: usize, state: State) -> Step<Run> {
        let count = self.instructions.len();
        let mut handlers: BTreeSet<_> = (1..count).collect();
        for number in 0..count {
            self.successors(number)?.iter().for_each(|next| _ = handlers.remove(next));
        }
        for &handler in &self.handlers {
            handlers.insert(self.number(handler)?);
        }
        let mut run = Run {
            states: vec![None; count],
            pending: BTreeSet::new(),
            outlook: Outlook::default(),
            budget: Budget::for_class(count),
        };
        run.reach(first, &state)?;
        let mut caught = None;
        while let Some(number) = run.pending.pop_first() {
            let mut state = run.states[number].clone().ok_or(Stop::Unfit)?;
            if merge(&mut caught, &State { locals: state.locals.clone(), stack: vec![REFERENCE] })? {
                let caught = caught.as_ref().ok_or(Stop::Unfit)?;
                handlers.iter().try_for_each(|&handler| run.reach(handler, caught))?;
            }
            self.execute(self.instructions[number], &mut state, &mut run.outlook)?;
            self.successors(number)?.into_iter().try_for_each(|next| run.reach(next, &state))?;
        }
        Ok(run)
    }

    fn execute(&self, instruction: Instruction<'_>, state: &mut State, outlook: &mut Outlook) -> Step<()> {
        let (bytes, opcode) = (instruction.bytes, instruction.opcode());
        if let Some(slots) = loaded(bytes) {
            let is_reference = matches!(bytes, [ALOAD | 0x2a..=0x2d, ..] | [WIDE, ALOAD, ..]);
            let value = |slot| REFERENCE | state.locals.get(&slot).unwrap_or(&0);
            state.stack.extend(slots.map(|slot| if is_reference { value(slot) } else { PRIMITIVE }));
            return Ok(());
        }
        if let Some(slots) = stored(bytes) {
            for (value, slot) in state.pop(slots.len())?.into_iter().zip(slots) {
                _ = if value > REFERENCE {
                    state.locals.insert(slot, value)
                } else {
                    state.locals.remove(&slot)
                };
            }
            return Ok(());
        }
        match *bytes {
            [DUP..=SWAP] => stack::shuffle(&mut state.stack, opcode)?,
            [GETSTATIC..=INVOKEDYNAMIC, high, low, ..] => {
                self.access(opcode, u16::from_be_bytes([high, low]), state, outlook)?;
            }
            [LDC, index] => state.push(self.pool.loaded_type(index.into())?),
            [LDC_W, high, low] => state.push(self.pool.loaded_type(u16::from_be_bytes([high, low]))?),
            [MULTIANEWARRAY, _, _, dimensions] => {
                state.pop(dimensions.into())?;
                state.stack.push(REFERENCE);
            }
            [ARETURN] => outlook.note(state.pop(1)?[0], self.result),
            [IRETURN..=RETURN] | [WIDE, IINC, ..] => {}
            _ => {
                let (popped, pushed) = stack_effect(opcode).ok_or(Stop::Unfit)?;
                let first = state.pop(popped)?.first().copied().unwrap_or(PRIMITIVE);
                if let Some(taken_for) = first_operand(opcode) {
                    outlook.note(first, taken_for);
                }
                let value = match opcode {
                    AALOAD => (first & !REFERENCE).checked_mul(2).ok_or(Stop::Unfit)? | REFERENCE,
                    ACONST_NULL | NEW..=ANEWARRAY | CHECKCAST => REFERENCE,
                    _ => PRIMITIVE,
                };
                state.stack.resize(state.stack.len() + pushed, value);
            }
        }
        Ok(())
    }

    /// Executes a field access or a call.
    fn access(&self, opcode: u8, index: u16, state: &mut State, outlook: &mut Outlook) -> Step<()> {
        let member = self.pool.member(index)?;
        let (parameters, result) = match opcode {
            GETSTATIC | GETFIELD => (Vec::new(), member.descriptor),
            PUTSTATIC | PUTFIELD => (vec![member.descriptor], &b"V"[..]),
            _ => descriptor::split(member.descriptor)?,
        };
        for parameter in parameters.into_iter().rev() {
            outlook.note(*state.pop(descriptor::slots(parameter))?.first().ok_or(Stop::Unfit)?, parameter);
        }
        if !matches!(opcode, GETSTATIC | PUTSTATIC | INVOKESTATIC | INVOKEDYNAMIC) {
            let class = self.pool.class_name(member.class)?;
            let owner = if class.starts_with(b"[") { class.to_vec() } else { [b"L", class, b";"].concat() };
            outlook.note(state.pop(1)?[0], &owner);
            if member.name == b"<init>" {
                outlook.constructors.insert(owner);
            }
        }
        state.push(result);
        Ok(())
    }
}

/// The type that an array instruction or `athrow` takes its deepest operand for.
fn first_operand(opcode: u8) -> Option<&'static [u8]> {
    const ARRAYS: [&[u8]; 8] = [b"[I", b"[J", b"[F", b"[D", b"[Ljava/lang/Object;", b"[B", b"[C", b"[S"];
    match opcode {
        IALOAD..=0x35 => Some(ARRAYS[usize::from(opcode - IALOAD)]),
        IASTORE..=0x56 => Some(ARRAYS[usize::from(opcode - IASTORE)]),
        ARRAYLENGTH => Some(b"["),
        ATHROW => Some(b"Ljava/lang/Throwable;"),
        _ => None,
    }
}

struct Run {
    states: Vec<Option<State>>,
    pending: BTreeSet<usize>,
    outlook: Outlook,
    budget: Budget,
}

impl Run {
    fn reach(&mut self, number: usize, state: &State) -> Step<()> {
        self.budget.spend(1 + state.stack.len() + 4 * state.locals.len())?;
        if merge(self.states.get_mut(number).ok_or(Stop::Unfit)?, state)? {
            self.pending.insert(number);
        }
        Ok(())
    }
}

/// Adds what `other` allows to `known`, and says whether anything was new.
fn merge(known: &mut Option<State>, other: &State) -> Step<bool> {
    let mut merged = other.clone();
    if let Some(known) = known {
        if !known
            .stack
            .iter()
            .map(|value| value & REFERENCE)
            .eq(other.stack.iter().map(|value| value & REFERENCE))
        {
            return Err(Stop::Unfit);
        }
        merged.stack.iter_mut().zip(&known.stack).for_each(|(value, other)| *value |= other);
        known.locals.iter().for_each(|(&slot, value)| *merged.locals.entry(slot).or_default() |= value);
    }
    let is_new = known.as_ref() != Some(&merged);
    *known = Some(merged);
    Ok(is_new)
}

impl State {
    fn pop(&mut self, slots: usize) -> Step<Vec<Value>> {
        stack::pop(&mut self.stack, slots)
    }

    fn push(&mut self, descriptor: &[u8]) {
        let value = if matches!(descriptor, [b'L' | b'[', ..]) { REFERENCE } else { PRIMITIVE };
        self.stack.resize(self.stack.len() + descriptor::slots(descriptor), value);
    }
}

impl Outlook {
    fn note(&mut self, value: Value, descriptor: &[u8]) {
        for depth in (0..Value::BITS as usize - 1).filter(|depth| value & FOLLOWED << depth != 0) {
            self.uses.insert([&b"[".repeat(depth), descriptor].concat());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::parse::pool::Additions;

    /// A pool with `String.length()`, and the operand that names it.
    fn pool() -> (Vec<u8>, [u8; 2]) {
        let mut pool = Additions::after(1).unwrap();
        let length = pool.method(b"java/lang/String", "length", "()I").unwrap();
        ([&pool.count().to_be_bytes(), pool.bytes()].concat(), length.to_be_bytes())
    }

    fn uses(code: &[u8], location: usize) -> Vec<String> {
        let outlook = Body::new(code, &pool().0, b"LResult;").unwrap().outlook(location, 0).unwrap();
        outlook.uses.into_iter().map(|found| String::from_utf8(found).unwrap()).collect()
    }

    #[test]
    fn knows_the_operands_after_a_jump_and_in_a_handler() {
        let (pool, [high, low]) = pool();
        let code = [LCONST_0, 0x2a, GOTO, 0, 4, ATHROW, INVOKEVIRTUAL, high, low, IRETURN];
        let body = Body::new(&code, &pool, b"I").unwrap();
        let at = |location| body.operands(location).map(|found| (found.references, found.is_call));
        assert_eq!(at(0), Some((vec![], false)));
        assert_eq!(at(5), Some((vec![true], false)));
        assert_eq!(at(6), Some((vec![false, false, true], true)));
        assert_eq!(at(9), Some((vec![false; 3], false)));
        assert_eq!(at(3), None);
        assert_eq!(Body::new(&[JSR, 0, 3, RETURN], &pool, b"V").unwrap().operands(0), None);
    }

    #[test]
    fn follows_an_object_through_copies_elements_and_handlers() {
        let [high, low] = pool().1;
        let copied = [0x2a, 0x4c, 0x2b, 0x03, AALOAD, INVOKEVIRTUAL, high, low, 0x2a, ARETURN];
        assert_eq!(uses(&copied, 0), ["LResult;", "[Ljava/lang/Object;", "[Ljava/lang/String;"]);
        assert_eq!(uses(&copied, 2), ["LResult;"]);
        assert_eq!(uses(&[RETURN, 0x2a, ATHROW], 0), ["Ljava/lang/Throwable;"]);
    }

    #[test]
    fn a_cast_or_a_store_ends_the_following() {
        assert!(uses(&[0x2a, CHECKCAST, 0, 2, ARETURN], 0).is_empty());
        assert!(uses(&[ACONST_NULL, 0x4b, 0x2a, ARETURN], 0).is_empty());
    }
}
