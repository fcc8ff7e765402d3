//! The instructions that are woven into one method.
//!
//! Above the method's own locals they keep the start time, perhaps a copy of `this`, and at an end its outcome. They
//! ask for no more stack than they use, because HotSpot's first compiler sizes each frame by `max_stack`.

use std::ops::Range;

use super::frames::{Added, Type};
use super::probe::{self, Operand, Probes, Signature};
use crate::analyze::constructor::Stage;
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

/// What reports one kind of end.
pub(crate) struct Leaving {
    /// A return, or `athrow`.
    pub(crate) opcode: u8,
    /// What goes before that.
    pub(crate) code: Vec<u8>,
    /// What goes on from a failed call.
    pub(crate) guard: Vec<u8>,
    /// Where in the code the call is. Before it are its arguments, and after it the outcome is loaded again.
    pub(crate) call: Range<usize>,
}

impl Leaving {
    /// Where the call is, if the code is at `offset`.
    pub(crate) fn call_at(&self, offset: usize) -> Range<usize> {
        offset + self.call.start..offset + self.call.end
    }
}

/// How far before a call of `super(..)` the operand is that must be given that call's location.
pub(crate) const LOCATION_OPERAND: usize = 5;

/// One part in so many of the minimum may pass before `super(..)`, and not count if that throws.
const NEGLIGIBLE: i64 = 256;

pub(crate) struct Stubs<'a> {
    pub(crate) pool: &'a mut Additions,
    pub(crate) probe_class: &'a [u8],
    pub(crate) probes: Probes,
    pub(crate) receiver: Receiver,
    /// The method's own `max_locals`, and so the slot of the start time.
    pub(crate) first_slot: u16,
}

impl Stubs<'_> {
    pub(crate) fn added(&self) -> Option<Added> {
        (self.probes.exit || self.probes.unwind)
            .then_some(Added { first_slot: self.first_slot, copy: self.copy() })
    }

    fn copy(&self) -> Option<Type<'static>> {
        match self.receiver {
            Receiver::Instance if self.probes.keeps_this => Some(Type::Named(OBJECT)),
            // The catch-all before `super(..)` verifies only if some local is sure to hold the uninitialized `this`.
            Receiver::Uninitialized if self.probes.unwind => Some(Type::UNINITIALIZED_THIS),
            _ => None,
        }
    }

    /// The added locals on the way into an end.
    pub(crate) fn locals<'t>(&self, stage: Stage) -> Vec<Type<'t>> {
        let is_gone = self.receiver == Receiver::Uninitialized && stage != Stage::Before;
        [Type::LONG]
            .into_iter()
            .chain(self.copy().map(|copy| if is_gone { Type::TOP } else { copy }))
            .collect()
    }

    /// The same once the outcome is stored.
    pub(crate) fn locals_with<'t>(&self, stage: Stage, outcome: Option<Type<'t>>) -> Vec<Type<'t>> {
        self.locals(stage).into_iter().chain(outcome).collect()
    }

    fn copy_slot(&self) -> Step<u16> {
        fit(usize::from(self.first_slot) + 2)
    }

    fn outcome_slot(&self) -> usize {
        usize::from(self.first_slot) + 2 + usize::from(self.copy().is_some())
    }

    /// Where a catch-all keeps the number of its line, beside the exception.
    pub(crate) fn line_slot(&self) -> Step<u16> {
        fit(self.outcome_slot() + 1)
    }

    /// What the call that reports an exception takes from the stack.
    pub(crate) fn unwind_arguments<'t>(&self) -> Vec<Type<'t>> {
        let this = self.probes.keeps_this.then_some(Type::Named(OBJECT));
        [Type::Named(probe::THROWABLE.as_bytes())]
            .into_iter()
            .chain(this)
            .chain([Type::LONG, Type::INT, Type::INT])
            .collect()
    }

    pub(crate) fn max_locals(&self, outcome_slots: usize) -> Step<u16> {
        if self.added().is_some() {
            fit(self.outcome_slot() + outcome_slots.max(1))
        } else {
            Ok(self.first_slot)
        }
    }

    /// The slots that the stub of an end pushes, besides its outcome.
    pub(crate) fn leaving_slots(&self) -> usize {
        4 + usize::from(self.probes.keeps_this)
    }

    /// It takes two slots of stack. Without `starts`, the start time is 0 until another stub reads the clock.
    pub(crate) fn entry(&mut self, starts: bool) -> Step<Vec<u8>> {
        let mut out = Vec::new();
        if self.probes.entry {
            self.this(&mut out, 0);
            self.id(&mut out)?;
            self.call(&mut out, probe::ENTER)?;
        }
        let Some(added) = self.added() else { return Ok(out) };
        // The clock is read last, so a listener's time does not count as the method's.
        if starts {
            out.extend(self.start()?);
        } else {
            out.push(LCONST_0);
            write_access(&mut out, LSTORE, self.first_slot);
        }
        if added.copy.is_some() {
            write_access(&mut out, ALOAD, 0);
            write_access(&mut out, ASTORE, self.copy_slot()?);
        }
        Ok(out)
    }

    /// Starts the clock. It takes two slots of stack.
    pub(crate) fn start(&mut self) -> Step<Vec<u8>> {
        let (mut out, (name, descriptor)) = (Vec::new(), probe::NANO_TIME);
        out.tagged(INVOKESTATIC, self.pool.method(probe::SYSTEM.as_bytes(), name, descriptor)?);
        write_access(&mut out, LSTORE, self.first_slot);
        Ok(out)
    }

    /// The same, unless it has started.
    pub(crate) fn start_once(&mut self) -> Step<Vec<u8>> {
        let mut out = Vec::new();
        write_access(&mut out, LLOAD, self.first_slot);
        self.call(&mut out, probe::START_ONCE)?;
        write_access(&mut out, LSTORE, self.first_slot);
        Ok(out)
    }

    pub(crate) fn leaving(&mut self, opcode: u8) -> Step<Leaving> {
        let (operand, slot) = (Operand::of(opcode), fit(self.outcome_slot())?);
        let (mut code, mut reload) = (Vec::new(), Vec::new());
        if let Some(load) = operand.load {
            code.push(if operand.slots == 2 { DUP2 } else { DUP });
            write_access(&mut code, load - ILOAD + ISTORE, slot);
            write_access(&mut reload, load, slot);
        }
        if self.probes.keeps_this {
            self.this(&mut code, self.copy_slot()?);
        }
        write_access(&mut code, LLOAD, self.first_slot);
        let may_end_caller = opcode == ATHROW && self.receiver == Receiver::Uninitialized;
        code.tagged(SIPUSH, probe::packed(if may_end_caller { 0 } else { self.probes.min_nanos }));
        self.id(&mut code)?;
        let (name, descriptor) = probe::leaving(opcode, self.probes.keeps_this);
        let start = code.len();
        self.call(&mut code, (name, &descriptor))?;
        let call = start..code.len();
        code.extend(&reload);
        Ok(Leaving { opcode, code, guard: [&[POP][..], &reload, &[opcode]].concat(), call })
    }

    /// What goes before and after a call to `super(..)` or `this(..)`. It takes five slots of stack.
    pub(crate) fn around_init(&mut self) -> Step<(Vec<u8>, Vec<u8>)> {
        let mut before = Vec::new();
        self.id(&mut before)?;
        write_access(&mut before, LLOAD, self.first_slot);
        let (begin, end) = if self.probes.min_nanos == 0 {
            (probe::BEFORE_INIT, probe::AFTER_INIT)
        } else {
            before.tagged(SIPUSH, probe::packed(self.probes.min_nanos / NEGLIGIBLE));
            (probe::BEFORE_LATE_INIT, probe::AFTER_LATE_INIT)
        };
        let mut after = before.clone();
        before.tagged(SIPUSH, 0);
        self.call(&mut before, begin)?;
        self.call(&mut after, end)?;
        Ok((before, after))
    }

    fn this(&self, out: &mut Vec<u8>, slot: u16) {
        match self.receiver {
            Receiver::Instance => write_access(out, ALOAD, slot),
            _ => out.push(ACONST_NULL),
        }
    }

    fn id(&mut self, out: &mut Vec<u8>) -> Step<()> {
        match i16::try_from(self.probes.id) {
            Ok(id) => out.tagged(SIPUSH, id.cast_unsigned()),
            Err(_) => out.tagged(LDC_W, self.pool.integer(self.probes.id)?),
        }
        Ok(())
    }

    fn call(&mut self, out: &mut Vec<u8>, (name, descriptor): Signature<'_>) -> Step<()> {
        out.tagged(INVOKESTATIC, self.pool.method(self.probe_class, name, descriptor)?);
        Ok(())
    }
}
