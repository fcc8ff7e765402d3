//! Weaves a probe before the lines of one method.

use super::calls::{Calls, Local, pack, passing_slots};
use super::frames::Frames;
use super::layout::{Around, Layout};
use super::probe;
use super::reason::Reason;
use super::tables;
use super::weaver::{NewCode, Outcome, Weaver, harm};
use crate::analyze::depth::depths;
use crate::analyze::line_starts::line_starts;
use crate::analyze::locals::{REFERENCE, locals};
use crate::parse::class::{Method, OBJECT};
use crate::parse::code::Code;
use crate::parse::debug_info::{Variable, variables};
use crate::parse::instructions::{stored, write_access};
use crate::parse::limits::Step;
use crate::parse::opcodes::*;
use crate::parse::stack_map::{self, Type};

/// A place where a line begins. A line has several if its code is copied or apart, as in `finally` and `for`.
#[derive(Debug)]
pub struct LineStart<'a> {
    /// The line's number.
    pub line: u16,
    /// The named locals that have a value there, by slot, if the method's locals are of interest.
    pub locals: Vec<LocalInScope<'a>>,
}

/// The texts are modified UTF-8.
#[derive(Clone, Copy, Debug)]
pub struct LocalInScope<'a> {
    /// Its name.
    pub name: &'a [u8],
    /// The type in the class's table if the verifier agrees that it is that kind of value, and else the verifier's.
    pub descriptor: &'a [u8],
    slot: u16,
}

/// What to pass to `lineReached`.
#[derive(Debug)]
pub struct LineProbe {
    /// The number that the native is given.
    pub id: i32,
    /// The values, as indices of [`LineStart::locals`].
    pub locals: Vec<usize>,
    /// Whether to pass `this`. It is null in a constructor, and where the method puts something else in its slot.
    pub passes_this: bool,
}

impl Weaver<'_> {
    pub(crate) fn weave_lines(
        &mut self,
        method: &Method<'_>,
        with_locals: bool,
        choose: &mut dyn FnMut(&LineStart<'_>) -> Option<LineProbe>,
    ) -> Step<Outcome> {
        let Self { class, probe_class, ref mut pool, ref mut budget, .. } = *self;
        let code = Code::read(method.code, &class.pool)?;
        if let Some(reason) = harm(class, method, &code) {
            return Ok(Outcome::LeftAlone(reason));
        }
        let depths = depths(&code, &class.pool, budget);
        let mut named = if with_locals { variables(&code, &class.pool)? } else { Vec::new() };
        named.retain(|variable| method.is_static || variable.slot != 0 || variable.name != b"this");
        named.sort_by_key(|variable| variable.slot);
        let slots = if named.is_empty() { Vec::new() } else { locals(class, method, &code, budget)? };
        let mut stores = code.instructions.iter().filter_map(|instruction| stored(instruction.bytes));
        let has_this = !method.is_static && method.name != b"<init>" && stores.all(|slots| slots.start != 0);

        let (mut calls, mut stubs) = (Calls { pool, probe_class }, vec![Vec::new(); code.instructions.len()]);
        let mut max_stack = usize::from(code.max_stack);
        for (number, line) in line_starts(&code, &depths, budget)? {
            budget.spend(named.len())?;
            let (offset, slots) =
                (code.instructions[number].start, slots.get(number).and_then(Option::as_deref));
            let locals = named.iter().filter_map(|variable| in_scope(variable, offset, slots?)).collect();
            let start = LineStart { line, locals };
            let Some(probe) = choose(&start) else { continue };
            let (out, passes_this) = (&mut stubs[number], probe.passes_this && has_this);
            let depth = depths[number].unwrap_or(code.max_stack.into());
            if probe.locals.is_empty() && !passes_this {
                calls.integer(out, probe.id)?;
                calls.call(out, probe::LINE)?;
                max_stack = max_stack.max(depth + 1);
                continue;
            }
            let local = |&index: &usize| Local {
                slot: start.locals[index].slot,
                kind: Type::of(start.locals[index].descriptor),
            };
            let (form, values) = pack(&Vec::from_iter(probe.locals.iter().map(local)));
            values.iter().try_for_each(|packed| calls.push(out, packed))?;
            if passes_this {
                write_access(out, ALOAD, 0)
            } else {
                out.push(ACONST_NULL)
            }
            calls.integer(out, probe.id)?;
            let (name, descriptor) = probe::line_hook(form);
            calls.call(out, (&name, &descriptor))?;
            budget.spend(out.len())?;
            max_stack = max_stack.max(depth + passing_slots(form));
        }
        if stubs.iter().all(Vec::is_empty) {
            return Ok(Outcome::Needless);
        }

        let around: Vec<_> = stubs.iter().map(|stub| Around { before: stub, ..Around::default() }).collect();
        // A full stack is to overflow before the method has done anything, and not at a probe in its `finally` block.
        let mut entry = Vec::new();
        if !code.handlers.is_empty() {
            calls.call(&mut entry, probe::ROOM)?;
        }
        let layout = Layout::new(&code, &entry, &around, budget)?;
        let (bytecode, handlers) = (layout.bytecode()?, tables::own_handlers(&code, &layout, &[], budget)?);
        let new = NewCode { max_stack, max_locals: code.max_locals, bytecode, handlers, lines: Vec::new() };
        if new.is_too_long_for(&code) {
            return Ok(Outcome::LeftAlone(Reason::CompileLimit));
        }
        let mut frames = Frames::new(None, &layout, pool, budget);
        if let Some(own) = stack_map::table(&code)?.filter(|_| class.uses_stack_maps()) {
            let constructs = method.name == b"<init>" && class.name != OBJECT;
            frames.copy(own.contents, stack_map::parameters(class, method, constructs)?)?;
        }
        let frames = frames.finish()?;
        new.write(&code, &layout, frames, pool)
    }
}

fn in_scope<'a>(variable: &Variable<'a>, offset: usize, slots: &[Type<'static>]) -> Option<LocalInScope<'a>> {
    let kind = *slots.get(usize::from(variable.slot)).filter(|_| variable.offsets.contains(&offset))?;
    let descriptor: &[u8] = match (kind, variable.descriptor) {
        (Type::INT, b"Z" | b"B" | b"C" | b"S") | (REFERENCE, [b'L', .., b';'] | [b'[', ..]) => {
            variable.descriptor
        }
        (Type::INT, _) => b"I",
        (Type::LONG, _) => b"J",
        (Type::FLOAT, _) => b"F",
        (Type::DOUBLE, _) => b"D",
        (REFERENCE, _) => b"Ljava/lang/Object;",
        _ => return None,
    };
    Some(LocalInScope { name: variable.name, descriptor, slot: variable.slot })
}
