//! The instructions that are woven into one method.
//!
//! Above the method's own locals they keep the start time, perhaps a copy of `this`, a token and arguments, and at an end
//! its outcome. They ask for no more stack than they use, because HotSpot's first compiler sizes each frame by `max_stack`.

use std::ops::Range;

use super::calls::{Calls, Local, Packed, load_of, pack, passing_slots, store_of};
use super::changes::Ending;
use super::form::Form;
use super::frames::Added;
use super::probe::{self, Hooks, Operand, Probes};
use crate::analyze::constructor::Stage;
use crate::parse::bytes::Write;
use crate::parse::class::OBJECT;
use crate::parse::instructions::write_access;
use crate::parse::limits::{Step, fit};
use crate::parse::opcodes::*;
use crate::parse::stack_map::Type;

/// What slot 0 holds on entry.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Receiver {
    /// Nothing that a probe is given.
    None,
    Instance,
    Uninitialized,
}

/// What goes before the method's own code.
#[derive(Default)]
pub(crate) struct Entry<'a> {
    pub(crate) code: Vec<u8>,
    /// Where the call is that may throw a change. Its handler is at the first frame.
    pub(crate) changing_call: Option<Range<usize>>,
    /// Each as its offset and its one operand.
    pub(crate) frames: Vec<(usize, Type<'a>)>,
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
    pub(crate) calls: Calls<'a>,
    pub(crate) probes: Probes,
    pub(crate) receiver: Receiver,
    pub(crate) arguments: &'a [Local<'a>],
    pub(crate) ending: Ending<'a>,
    /// The method's own `max_locals`, and so the slot of the start time.
    pub(crate) first_slot: u16,
}

impl<'a> Stubs<'a> {
    pub(crate) fn added(&self) -> Option<Added> {
        self.has_ends().then(|| Added {
            first_slot: self.first_slot,
            before: self.locals(Stage::Before),
            after: self.locals(Stage::After),
        })
    }

    fn has_ends(&self) -> bool {
        self.probes.exit || self.probes.unwind
    }

    fn is_hook(&self) -> bool {
        self.probes.hooks != Hooks::NONE
    }

    fn copy(&self, stage: Stage) -> Option<Type<'static>> {
        match self.receiver {
            // The catch-all before `super(..)` verifies only if some local is sure to hold the uninitialized `this`.
            Receiver::Uninitialized if !self.probes.unwind && !self.probes.keeps_this => None,
            Receiver::Uninitialized if stage == Stage::Before => Some(Type::UNINITIALIZED_THIS),
            Receiver::Uninitialized if !self.probes.keeps_this => Some(Type::TOP),
            Receiver::Uninitialized | Receiver::Instance => {
                self.probes.keeps_this.then_some(Type::Named(OBJECT))
            }
            Receiver::None => None,
        }
    }

    fn leading(&self, count: u8) -> (Form, Vec<Packed<'a>>) {
        pack(&self.arguments[..self.arguments.len().min(count.into())])
    }

    fn end_form(&self) -> Form {
        self.leading(self.probes.hooks.end_arguments).0
    }

    /// The added locals on the way into an end.
    pub(crate) fn locals<'t>(&self, stage: Stage) -> Vec<Type<'t>> {
        let token = self.probes.hooks.carries.then_some(Type::LONG);
        let kept =
            self.leading(self.probes.hooks.end_arguments).1.into_iter().filter(|one| !one.locals.is_empty());
        [Type::LONG]
            .into_iter()
            .chain(self.copy(stage))
            .chain(token)
            .chain(kept.map(|one| one.kind))
            .collect()
    }

    /// What an end passes as its values, each with the slot that it is kept in.
    fn kept(&self) -> Step<Vec<(Packed<'a>, Option<u16>)>> {
        let mut next = usize::from(self.token_slot()?) + 2 * usize::from(self.probes.hooks.carries);
        let place = |one: Packed<'a>| {
            let slot = (!one.locals.is_empty()).then(|| fit(next)).transpose()?;
            next += slot.map_or(0, |_| one.kind.slots());
            Ok((one, slot))
        };
        self.leading(self.probes.hooks.end_arguments).1.into_iter().map(place).collect()
    }

    /// The same once the outcome is stored.
    pub(crate) fn locals_with<'t>(&self, stage: Stage, outcome: Option<Type<'t>>) -> Vec<Type<'t>> {
        self.locals(stage).into_iter().chain(outcome).collect()
    }

    fn copy_slot(&self) -> Step<u16> {
        fit(usize::from(self.first_slot) + 2)
    }

    fn token_slot(&self) -> Step<u16> {
        fit(usize::from(self.copy_slot()?) + usize::from(self.copy(Stage::After).is_some()))
    }

    fn outcome_slot(&self) -> usize {
        usize::from(self.first_slot) + self.locals(Stage::After).into_iter().map(Type::slots).sum::<usize>()
    }

    /// Where a catch-all keeps the number of its line, beside the exception.
    pub(crate) fn line_slot(&self) -> Step<u16> {
        fit(self.outcome_slot() + 1)
    }

    /// What the call that reports an exception takes from the stack.
    pub(crate) fn unwind_arguments<'t>(&self) -> Vec<Type<'t>> {
        let mut all = vec![Type::Named(probe::THROWABLE.as_bytes())];
        if self.is_hook() {
            all.extend(self.end_form().types().chain([Type::Named(OBJECT)]));
            all.extend([Type::INT, Type::LONG].into_iter().filter(|_| self.probes.hooks.has_state()));
        } else {
            all.extend(self.probes.keeps_this.then_some(Type::Named(OBJECT)));
        }
        all.extend([Type::LONG, Type::INT, Type::INT]);
        all
    }

    pub(crate) fn max_locals(&self, outcome_slots: usize) -> Step<u16> {
        if self.has_ends() { fit(self.outcome_slot() + outcome_slots.max(1)) } else { Ok(self.first_slot) }
    }

    /// The slots that the stub of an end pushes, besides its outcome.
    pub(crate) fn leaving_slots(&self) -> usize {
        self.unwind_arguments().into_iter().skip(1).map(Type::slots).sum()
    }

    pub(crate) fn entry_slots(&self) -> usize {
        let form = self.leading(self.probes.hooks.entry_arguments).0;
        if self.is_hook() { passing_slots(form) } else { 2 }
    }

    /// Without `starts`, the start time is 0 until another stub reads the clock.
    pub(crate) fn entry(&mut self, starts: bool) -> Step<Entry<'a>> {
        let mut entry = Entry::default();
        let has_token = self.probes.hooks.carries && self.has_ends();
        match (self.probes.entry, self.is_hook()) {
            (true, true) => entry = self.hook_entry()?,
            (true, false) => {
                self.this(&mut entry.code, self.receiver == Receiver::Instance, 0);
                self.calls.integer(&mut entry.code, self.probes.id)?;
                self.calls.call(&mut entry.code, probe::ENTER)?;
            }
            (false, _) => entry.code.extend(has_token.then_some(LCONST_0)),
        }
        let out = &mut entry.code;
        if has_token {
            write_access(out, LSTORE, self.token_slot()?);
        } else if self.probes.entry && self.is_hook() {
            out.push(POP2);
        }
        if !self.has_ends() {
            return Ok(entry);
        }
        for (packed, slot) in self.kept()? {
            if let Some(slot) = slot {
                self.calls.push(out, &packed)?;
                write_access(out, store_of(packed.kind), slot);
            }
        }
        // The clock is read last, so a listener's time does not count as the method's.
        if starts {
            out.extend(self.start()?);
        } else {
            out.push(LCONST_0);
            write_access(out, LSTORE, self.first_slot);
        }
        if self.copy(Stage::After).is_some() {
            write_access(out, ALOAD, 0);
            write_access(out, ASTORE, self.copy_slot()?);
        }
        Ok(entry)
    }

    /// It leaves the token on the stack.
    fn hook_entry(&mut self) -> Step<Entry<'a>> {
        let (mut entry, hooks) = (Entry::default(), self.probes.hooks);
        let out = &mut entry.code;
        let (form, values) = self.leading(hooks.entry_arguments);
        values.iter().try_for_each(|packed| self.calls.push(out, packed))?;
        self.this(out, self.receiver == Receiver::Instance, 0);
        out.push(ICONST_0 + u8::from(hooks.changes));
        self.calls.integer(out, self.probes.id)?;
        let (start, (name, descriptor)) = (out.len(), probe::enter_hook(form));
        self.calls.call(out, (&name, &descriptor))?;
        if hooks.changes {
            entry.changing_call = Some(start..out.len());
            entry.frames = self.calls.change_entry(out, self.arguments, self.ending)?;
        }
        Ok(entry)
    }

    /// Starts the clock. It takes two slots of stack.
    pub(crate) fn start(&mut self) -> Step<Vec<u8>> {
        let (mut out, (name, descriptor)) = (Vec::new(), probe::NANO_TIME);
        out.tagged(INVOKESTATIC, self.calls.pool.method(probe::SYSTEM.as_bytes(), name, descriptor)?);
        write_access(&mut out, LSTORE, self.first_slot);
        Ok(out)
    }

    /// The same, unless it has started.
    pub(crate) fn start_once(&mut self) -> Step<Vec<u8>> {
        let mut out = Vec::new();
        write_access(&mut out, LLOAD, self.first_slot);
        self.calls.call(&mut out, probe::START_ONCE)?;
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
        if self.is_hook() {
            for (packed, slot) in self.kept()? {
                match slot {
                    Some(slot) => write_access(&mut code, load_of(packed.kind), slot),
                    None => self.calls.push(&mut code, &packed)?,
                }
            }
        }
        if self.probes.keeps_this || self.is_hook() {
            let is_there = match self.receiver {
                Receiver::Uninitialized => opcode != ATHROW,
                receiver => receiver == Receiver::Instance,
            };
            self.this(&mut code, is_there && self.probes.keeps_this, self.copy_slot()?);
        }
        if self.probes.hooks.has_state() {
            code.push(ICONST_0 + u8::from(self.probes.hooks.changes));
            match self.probes.hooks.carries {
                true => write_access(&mut code, LLOAD, self.token_slot()?),
                false => code.push(LCONST_0),
            }
        }
        write_access(&mut code, LLOAD, self.first_slot);
        let may_end_caller = opcode == ATHROW && self.receiver == Receiver::Uninitialized;
        code.tagged(SIPUSH, probe::packed(if may_end_caller { 0 } else { self.probes.min_nanos }));
        self.calls.integer(&mut code, self.probes.id)?;
        let (name, descriptor) = if self.is_hook() {
            probe::leave_hook(opcode, self.end_form(), self.probes.hooks.has_state())
        } else {
            probe::leaving(opcode, self.probes.keeps_this)
        };
        let start = code.len();
        self.calls.call(&mut code, (&name, &descriptor))?;
        let call = start..code.len();
        code.extend(&reload);
        Ok(Leaving { opcode, code, guard: [&[POP][..], &reload, &[opcode]].concat(), call })
    }

    /// What goes before and after a call to `super(..)` or `this(..)`. It takes five slots of stack.
    pub(crate) fn around_init(&mut self) -> Step<(Vec<u8>, Vec<u8>)> {
        let mut before = Vec::new();
        self.calls.integer(&mut before, self.probes.id)?;
        write_access(&mut before, LLOAD, self.first_slot);
        let (begin, end) = if self.probes.min_nanos == 0 {
            (probe::BEFORE_INIT, probe::AFTER_INIT)
        } else {
            before.tagged(SIPUSH, probe::packed(self.probes.min_nanos / NEGLIGIBLE));
            (probe::BEFORE_LATE_INIT, probe::AFTER_LATE_INIT)
        };
        let mut after = before.clone();
        before.tagged(SIPUSH, 0);
        self.calls.call(&mut before, begin)?;
        self.calls.call(&mut after, end)?;
        Ok((before, after))
    }

    fn this(&self, out: &mut Vec<u8>, is_there: bool, slot: u16) {
        if is_there { write_access(out, ALOAD, slot) } else { out.push(ACONST_NULL) }
    }
}
