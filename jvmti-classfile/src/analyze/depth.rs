//! How deep the operand stack is at each instruction.

use crate::parse::code::Code;
use crate::parse::descriptor;
use crate::parse::instructions::{Instruction, loaded, stack_effect, stored};
use crate::parse::limits::{Budget, Step, Stop};
use crate::parse::opcodes::*;
use crate::parse::pool::{Member, Pool};

/// The slots on the way into each instruction. `None` for one that is not reached, and for all of a method that has a
/// subroutine or would not verify.
pub(crate) fn depths(code: &Code<'_>, pool: &Pool<'_>, budget: &mut Budget) -> Vec<Option<usize>> {
    follow(code, pool, budget).unwrap_or_else(|_| vec![None; code.instructions.len()])
}

fn follow(code: &Code<'_>, pool: &Pool<'_>, budget: &mut Budget) -> Step<Vec<Option<usize>>> {
    let mut depths = vec![None; code.instructions.len()];
    let mut pending: Vec<(usize, usize)> =
        code.handlers.iter().map(|handler| (handler.target, 1)).chain([(0, 0)]).collect();
    while let Some((number, depth)) = pending.pop() {
        match depths.get_mut(number).ok_or(Stop::Unfit)?.replace(depth) {
            Some(known) if known == depth => continue,
            Some(_) => return Err(Stop::Unfit),
            None => {}
        }
        let instruction = code.instructions[number];
        let (popped, pushed) = effect(instruction, pool, budget)?;
        let after = depth.checked_sub(popped).ok_or(Stop::Unfit)? + pushed;
        for target in instruction.targets() {
            pending.push((code.number(target)?, after));
        }
        pending.extend(instruction.falls_through().then_some((number + 1, after)));
    }
    Ok(depths)
}

/// The slots that an instruction pops and pushes, or any pair with the same difference.
pub(super) fn effect(
    instruction: Instruction<'_>,
    pool: &Pool<'_>,
    budget: &mut Budget,
) -> Step<(usize, usize)> {
    if let Some(slots) = loaded(instruction.bytes) {
        return Ok((0, slots.len()));
    }
    if let Some(slots) = stored(instruction.bytes) {
        return Ok((slots.len(), 0));
    }
    match *instruction.bytes {
        [opcode @ DUP..SWAP] => Ok((0, usize::from(opcode - DUP) / 3 + 1)),
        [opcode @ GETSTATIC..=INVOKEDYNAMIC, high, low, ..] => {
            let member = pool.member(u16::from_be_bytes([high, low]))?;
            budget.spend(member.descriptor.len() / 8)?;
            member_effect(opcode, &member)
        }
        [MULTIANEWARRAY, _, _, dimensions] => Ok((dimensions.into(), 1)),
        [SWAP | IRETURN..=RETURN] | [WIDE, IINC, ..] => Ok((0, 0)),
        _ => stack_effect(instruction.opcode()).ok_or(Stop::Unfit),
    }
}

/// The slots that a field access or a call pops and pushes.
pub(super) fn member_effect(opcode: u8, member: &Member<'_>) -> Step<(usize, usize)> {
    let receiver = usize::from(!matches!(opcode, GETSTATIC | PUTSTATIC | INVOKESTATIC | INVOKEDYNAMIC));
    Ok(match opcode {
        GETSTATIC | GETFIELD => (receiver, descriptor::slots(member.descriptor)),
        PUTSTATIC | PUTFIELD => (receiver + descriptor::slots(member.descriptor), 0),
        _ => {
            let (parameters, result) = descriptor::split(member.descriptor)?;
            (
                receiver + parameters.into_iter().map(descriptor::slots).sum::<usize>(),
                descriptor::slots(result),
            )
        }
    })
}
