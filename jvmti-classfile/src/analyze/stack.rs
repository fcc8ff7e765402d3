//! What instructions do to an operand stack, whatever is known of its slots.

use crate::parse::limits::{Step, Stop};
use crate::parse::opcodes::{DUP, SWAP};

pub(super) fn pop<T>(stack: &mut Vec<T>, slots: usize) -> Step<Vec<T>> {
    Ok(stack.split_off(stack.len().checked_sub(slots).ok_or(Stop::Unfit)?))
}

/// Executes a form of `dup`, or `swap`.
pub(super) fn shuffle<T: Copy>(stack: &mut Vec<T>, opcode: u8) -> Step<()> {
    if opcode == SWAP {
        let top = pop(stack, 2)?;
        stack.extend(top.iter().rev());
    } else {
        let (copied, skipped) = (usize::from(opcode - DUP) / 3 + 1, usize::from(opcode - DUP) % 3);
        let top = pop(stack, copied + skipped)?;
        stack.extend(top[skipped..].iter().chain(&top));
    }
    Ok(())
}
