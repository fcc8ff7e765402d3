//! The code that carries out a change to a call.
//!
//! A native throws the change, and a handler around its call catches it. So a call that is not changed takes no branch,
//! and casts nothing: a cast could load a class, or fail where the method's own code would not.

use super::calls::{Calls, Local, load_of, store_of};
use super::probe::{self, Signature};
use crate::parse::bytes::Write;
use crate::parse::class::OBJECT;
use crate::parse::instructions::write_access;
use crate::parse::limits::{Step, fit};
use crate::parse::opcodes::*;
use crate::parse::stack_map::Type;

/// The fields of a change, each with its descriptor. A change is an instance of the probe class.
///
/// At an entry, those to arguments come first, in order, and lead to one that [goes on](Self::GO_ON) or
/// [ends the call](Self::END). At an end there is one, which replaces the outcome.
#[derive(Debug)]
pub struct Change;

impl Change {
    /// The number of an argument, or one of the two constants.
    pub const TARGET: (&str, &str) = ("target", "I");
    /// A primitive value, as the natives are given one.
    pub const BITS: (&str, &str) = ("bits", "J");
    /// A reference. Its declared class must be one that the method's class may cast to.
    pub const REFERENCE: (&str, &str) = ("reference", "Ljava/lang/Object;");
    /// What to throw in place of returning. A constructor must be given one.
    pub const EXCEPTION: (&str, &str) = ("exception", "Ljava/lang/Throwable;");
    /// The change that follows one to an argument.
    pub const NEXT: (&str, &str) = ("next", "Ljava/lang/Object;");
    /// The method runs. The bits are the token.
    pub const GO_ON: i32 = -1;
    /// The method returns the value, or throws.
    pub const END: i32 = -2;
}

/// How a method can be ended.
#[derive(Clone, Copy)]
pub(crate) enum Ending<'a> {
    /// By this return, with a result of this type.
    Return(u8, Option<Type<'a>>),
    /// Only by an exception.
    Constructor,
}

impl<'a> Calls<'a> {
    pub(crate) fn change_type(&self) -> Type<'a> {
        Type::Named(self.probe_class)
    }

    /// Follows the call of an entry, whose token it leaves on the stack. The handler begins three bytes later.
    ///
    /// It gives the frames, each as its offset and its one operand. Their locals are the method's parameters.
    pub(crate) fn change_entry(
        &mut self,
        out: &mut Vec<u8>,
        arguments: &[Local<'_>],
        ending: Ending<'_>,
    ) -> Step<Vec<(usize, Type<'a>)>> {
        let is_unchanged = jump(out, GOTO);
        let mut frames = vec![(out.len(), self.change_type())];
        for (number, argument) in arguments.iter().enumerate() {
            let is_for_another = self.compare_target(out, fit(number)?, IF_ICMPNE)?;
            out.push(DUP);
            self.value(out, argument.kind)?;
            write_access(out, store_of(argument.kind), argument.slot);
            self.get(out, Change::NEXT)?;
            out.tagged(CHECKCAST, self.pool.class(self.probe_class)?);
            frames.push((land(out, is_for_another)?, self.change_type()));
        }
        let goes_on = self.compare_target(out, Change::GO_ON, IF_ICMPEQ)?;
        self.change_outcome(out, ending)?;
        frames.push((land(out, goes_on)?, self.change_type()));
        self.get(out, Change::BITS)?;
        frames.push((land(out, is_unchanged)?, Type::LONG));
        Ok(frames)
    }

    /// Ends the method as the change on the stack says. It takes two slots of stack.
    pub(crate) fn change_outcome(&mut self, out: &mut Vec<u8>, ending: Ending<'_>) -> Step<()> {
        let Ending::Return(opcode, result) = ending else {
            self.get(out, Change::EXCEPTION)?;
            out.push(ATHROW);
            return Ok(());
        };
        out.extend(result.map(|_| DUP));
        self.get(out, Change::EXCEPTION)?;
        self.call(out, probe::RETHROW)?;
        result.map_or(Ok(()), |result| self.value(out, result))?;
        out.push(opcode);
        Ok(())
    }

    fn compare_target(&mut self, out: &mut Vec<u8>, target: i32, condition: u8) -> Step<usize> {
        out.push(DUP);
        self.get(out, Change::TARGET)?;
        self.integer(out, target)?;
        Ok(jump(out, condition))
    }

    /// Replaces the change on the stack by its value.
    fn value(&mut self, out: &mut Vec<u8>, kind: Type<'_>) -> Step<()> {
        self.get(out, if load_of(kind) == ALOAD { Change::REFERENCE } else { Change::BITS })?;
        match kind {
            Type::INT => out.push(L2I),
            Type::FLOAT => self.call(out, probe::TO_FLOAT)?,
            Type::DOUBLE => self.call(out, probe::TO_DOUBLE)?,
            Type::Named(name) if name != OBJECT => out.tagged(CHECKCAST, self.pool.class(name)?),
            _ => {}
        }
        Ok(())
    }

    fn get(&mut self, out: &mut Vec<u8>, (name, descriptor): Signature<'_>) -> Step<()> {
        out.tagged(GETFIELD, self.pool.field(self.probe_class, name, descriptor)?);
        Ok(())
    }
}

fn jump(out: &mut Vec<u8>, opcode: u8) -> usize {
    out.tagged(opcode, 0);
    out.len() - 3
}

/// Makes the jump lead to the next instruction, and gives where that is.
fn land(out: &mut [u8], jump: usize) -> Step<usize> {
    let distance = fit::<i16>(out.len() - jump)?;
    out[jump + 1..jump + 3].copy_from_slice(&distance.to_be_bytes());
    Ok(out.len())
}
