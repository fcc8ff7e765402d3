//! The instructions that are woven into one method.

use super::frames::{Added, Type};
use super::probe::{self, Probes, Signature};
use crate::parse::bytes::Write;
use crate::parse::class::OBJECT;
use crate::parse::instructions::write_access;
use crate::parse::limits::{Step, fit};
use crate::parse::opcodes::*;
use crate::parse::pool::Additions;

/// What slot 0 holds on entry.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Receiver {
    /// Nothing that a probe is given.
    None,
    Instance,
    Uninitialized,
}

pub(crate) struct Stubs<'a> {
    pub(crate) pool: &'a mut Additions,
    pub(crate) probe_class: &'a [u8],
    pub(crate) probes: Probes,
    pub(crate) receiver: Receiver,
    /// The method's own `max_locals`, and so the slot of the start time. The copy of `this` follows it.
    pub(crate) first_slot: u16,
}

impl Stubs<'_> {
    pub(crate) fn added(&self) -> Option<Added> {
        let copy = match self.receiver {
            Receiver::Instance => Some(Type::Named(OBJECT)),
            // The catch-all before `super(..)` verifies only if some local is sure to hold the uninitialized `this`.
            Receiver::Uninitialized if self.probes.unwind => Some(Type::UNINITIALIZED_THIS),
            _ => None,
        };
        (self.probes.exit || self.probes.unwind).then_some(Added { first_slot: self.first_slot, copy })
    }

    pub(crate) fn max_locals(&self) -> Step<u16> {
        let added = self.added().map_or(0, |added| 2 + usize::from(added.copy.is_some()));
        fit(usize::from(self.first_slot) + added)
    }

    pub(crate) fn max_stack(&self, own: u16) -> Step<u16> {
        // A copy of the result, `this`, the id and two times; or just `this` and the id on an empty stack.
        if self.added().is_some() { fit(usize::from(own) + 8) } else { Ok(own.max(2)) }
    }

    fn copy_slot(&self) -> Step<u16> {
        fit(usize::from(self.first_slot) + 2)
    }

    pub(crate) fn entry(&mut self) -> Step<Vec<u8>> {
        let mut out = Vec::new();
        if self.probes.entry {
            self.this_and_id(&mut out, 0)?;
        }
        let Some(added) = self.added() else {
            self.call(&mut out, probe::ENTER)?;
            return Ok(out);
        };
        self.call(&mut out, if self.probes.entry { probe::ENTER_TIMED } else { probe::NOW })?;
        write_access(&mut out, LSTORE, self.first_slot);
        if added.copy.is_some() {
            write_access(&mut out, ALOAD, 0);
            write_access(&mut out, ASTORE, self.copy_slot()?);
        }
        Ok(out)
    }

    /// What goes before a return, or before the `athrow` of a catch-all.
    pub(crate) fn leaving(&mut self, opcode: u8) -> Step<Vec<u8>> {
        let (wrapper, operand_slots) = probe::leaving(opcode);
        let mut out = match operand_slots {
            0 => Vec::new(),
            1 => vec![DUP],
            _ => vec![DUP2],
        };
        self.this_and_id(&mut out, self.copy_slot()?)?;
        write_access(&mut out, LLOAD, self.first_slot);
        match self.probes.min_nanos {
            0 => out.push(LCONST_0),
            minimum => out.tagged(LDC2_W, self.pool.long(minimum)?),
        }
        self.call(&mut out, wrapper)?;
        Ok(out)
    }

    /// What goes before and after a call to `super(..)` or `this(..)`.
    pub(crate) fn around_init(&mut self) -> Step<(Vec<u8>, Vec<u8>)> {
        let (mut before, mut after) = (Vec::new(), Vec::new());
        self.id(&mut before)?;
        write_access(&mut before, LLOAD, self.first_slot);
        self.call(&mut before, probe::BEFORE_INIT)?;
        self.call(&mut after, probe::AFTER_INIT)?;
        Ok((before, after))
    }

    fn this_and_id(&mut self, out: &mut Vec<u8>, slot: u16) -> Step<()> {
        match self.receiver {
            Receiver::Instance => write_access(out, ALOAD, slot),
            _ => out.push(ACONST_NULL),
        }
        self.id(out)
    }

    fn id(&mut self, out: &mut Vec<u8>) -> Step<()> {
        match i16::try_from(self.probes.id) {
            Ok(id) => out.tagged(SIPUSH, id.cast_unsigned()),
            Err(_) => out.tagged(LDC_W, self.pool.integer(self.probes.id)?),
        }
        Ok(())
    }

    fn call(&mut self, out: &mut Vec<u8>, (name, descriptor): Signature) -> Step<()> {
        out.tagged(INVOKESTATIC, self.pool.method(self.probe_class, name, descriptor)?);
        Ok(())
    }
}
