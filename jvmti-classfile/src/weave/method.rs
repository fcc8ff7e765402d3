//! Weaves one method: decides what it needs, puts the stubs into its code, and brings its tables up to date.

use super::calls::{Calls, Local};
use super::changes::Ending;
use super::ends::Ends;
use super::frames::Frames;
use super::layout::{Around, Layout};
use super::plan::{Plan, Sharing};
use super::probe::{Operand, Probes};
use super::reason::Reason;
use super::stubs::{LOCATION_OPERAND, Receiver, Stubs};
use super::tables;
use super::weaver::{COMPILE_LIMIT, NewCode, Outcome, Weaver, harm};
use crate::analyze::constructor::{self, Stage};
use crate::analyze::depth::depths;
use crate::analyze::timing::{self, Clock};
use crate::parse::class::{Class, Method, OBJECT};
use crate::parse::code::Code;
use crate::parse::descriptor;
use crate::parse::limits::{Step, Stop, fit};
use crate::parse::opcodes::*;
use crate::parse::stack_map::{self, Type};

impl Weaver<'_> {
    pub(crate) fn weave(&mut self, method: &Method<'_>, mut probes: Probes) -> Step<Outcome> {
        let class = self.class;
        let code = Code::read(method.code, &class.pool)?;
        probes.unwind &= bears_handlers(class, method);
        probes.hooks.changes &= bears_handlers(class, method);
        let is_long =
            probes.min_nanos >= timing::MIN_NANOS && (probes.exit || probes.unwind) && !probes.hooks.carries;
        let clocks = is_long.then(|| self.members.clocks(&code, &mut self.budget)).flatten();
        let starts =
            |clocks: &Vec<Clock>| clocks.iter().any(|clock| matches!(clock, Clock::Starts | Clock::MayStart));
        if clocks.as_ref().is_some_and(|clocks| !starts(clocks)) {
            (probes.exit, probes.unwind) = (false, false);
        }
        let is_needless = !(probes.entry || probes.exit || probes.unwind);
        match harm(class, method, &code) {
            Some(reason) if reason == Reason::Unknown || !is_needless => {
                return Ok(Outcome::LeftAlone(reason));
            }
            _ if is_needless => return Ok(Outcome::Needless),
            _ => {}
        }
        let stages = if receiver(class, method) == Receiver::Uninitialized && probes.unwind {
            match constructor::stages(&code, &class.pool, &mut self.budget) {
                Err(Stop::Unfit) => return Ok(Outcome::LeftAlone(Reason::Constructor)),
                stages => stages?,
            }
        } else {
            vec![Stage::After; code.instructions.len()]
        };
        let announces = stages.contains(&Stage::Call { trivial: false })
            && (probes.min_nanos == 0
                || self.members.may_be_slow_before_init(&code, &stages, &mut self.budget));
        self.budget.spend(method.descriptor.len())?;
        let plan = Plan {
            code: &code,
            probes,
            result: descriptor::split(method.descriptor)?.1,
            has_frames: class.needs_stack_maps()
                || class.uses_stack_maps() && stack_map::table(&code)?.is_some(),
            clocks: clocks.filter(|_| !announces),
            stages,
            announces,
            depths: depths(&code, &class.pool, &mut self.budget),
            lines: tables::lines(&code)?,
        };
        let mut outcome = Err(Stop::Unfit);
        for sharing in [Sharing::Nothing, Sharing::Returns, Sharing::Everything] {
            outcome = self.rewrite(method, &plan, sharing);
            if !matches!(outcome, Err(Stop::Unfit) | Ok(Outcome::LeftAlone(_))) {
                break;
            }
        }
        outcome
    }

    fn rewrite(&mut self, method: &Method<'_>, plan: &Plan<'_>, sharing: Sharing) -> Step<Outcome> {
        let Self { class, probe_class, ref mut pool, ref mut budget, .. } = *self;
        let (code, receiver) = (plan.code, receiver(class, method));
        let opcode = return_opcode(plan)?;
        let (result, result_slots) =
            ((opcode != RETURN).then(|| Type::of(plan.result)), Operand::of(opcode).slots);
        let parameters = stack_map::parameters(class, method, receiver == Receiver::Uninitialized)?;
        let mut stubs = Stubs {
            calls: Calls { pool, probe_class },
            probes: plan.probes,
            receiver,
            arguments: &arguments(method, &parameters)?,
            ending: if method.name == b"<init>" {
                Ending::Constructor
            } else {
                Ending::Return(opcode, result)
            },
            first_slot: code.max_locals,
        };
        // A return with more on the stack than its result cannot meet the others.
        let (mut shared, mut own): (Vec<_>, Vec<_>) = plan.exits().partition(|&number| {
            sharing >= Sharing::Returns && plan.has_frames && plan.depths[number] == Some(result_slots)
        });
        if shared.len() == 1 {
            (shared, own) = (Vec::new(), plan.exits().collect());
        }

        let entry = stubs.entry(plan.clocks.is_none())?;
        let exit = plan.exits().next().map(|_| stubs.leaving(opcode)).transpose()?;
        let inner = InnerStubs::new(&mut stubs, plan)?;
        let jump: &[u8] = if code.length <= COMPILE_LIMIT { &[GOTO, 0, 0] } else { &[GOTO_W, 0, 0, 0, 0] };
        let mut around = inner.around(plan);
        for (&number, exit) in own.iter().zip(exit.iter().cycle()) {
            around[number].before = &exit.code;
        }
        for &number in &shared {
            around[number] = Around { before: jump, after: &[], replaces: true };
        }
        let layout = Layout::new(code, &entry.code, &around, budget)?;

        let mut handlers = tables::own_handlers(code, &layout, &own, budget)?;
        if let Some(call) = &entry.changing_call {
            handlers.push([
                call.start,
                call.end,
                entry.frames[0].0,
                stubs.calls.pool.class(probe_class)?.into(),
            ]);
        }
        let mut ends = Ends { bytecode: layout.bytecode()?, handlers, ..Ends::default() };
        for number in (0..around.len()).filter(|&number| plan.is_announced(number)) {
            let location = layout.start(number);
            ends.bytecode[location - LOCATION_OPERAND..][..2]
                .copy_from_slice(&fit::<u16>(location)?.to_be_bytes());
        }
        if let Some(exit) = &exit {
            let mut calls: Vec<_> = own.iter().map(|&number| exit.call_at(layout.label(number))).collect();
            for &number in &shared {
                let distance = fit::<i32>(ends.bytecode.len() - layout.label(number))?.to_be_bytes();
                ends.bytecode[layout.label(number) + 1..layout.start(number)]
                    .copy_from_slice(&distance[5 - jump.len()..]);
            }
            calls.extend((!shared.is_empty()).then(|| ends.shared_exit(&stubs, exit, result)));
            let guarded = calls.chunks(if plan.has_frames { calls.len() } else { 1 });
            for calls in guarded.filter(|_| bears_handlers(class, method)) {
                ends.guard(&mut stubs, Stage::After, exit, result, calls)?;
            }
        }
        for stage in [Stage::Before, Stage::After] {
            ends.catch_alls(&mut stubs, plan, &layout, stage, sharing)?;
        }
        let max_stack = max_stack(plan, &stubs, ends.has_switch);
        let max_locals = stubs.max_locals(if ends.has_switch { 2 } else { result_slots })?;
        let Ends { bytecode, handlers, lines, frames: end_frames, .. } = ends;
        let new = NewCode { max_stack, max_locals, bytecode, handlers, lines };
        if new.is_too_long_for(code) {
            return Ok(Outcome::LeftAlone(Reason::CompileLimit));
        }
        let mut table = None;
        if class.uses_stack_maps() {
            let mut frames = Frames::new(stubs.added(), &layout, &mut *stubs.calls.pool, budget);
            entry.frames.iter().try_for_each(|&(offset, operand)| frames.write_same(offset, &[operand]))?;
            if let Some(own) = stack_map::table(code)? {
                frames.copy(own.contents, parameters)?;
            }
            for frame in &end_frames {
                frames.push_with(frame.offset, &[], &frame.locals, &frame.stack)?;
            }
            table = frames.finish()?;
        }
        new.write(code, &layout, table, stubs.calls.pool)
    }
}

/// The parameters after `this`.
fn arguments<'a>(method: &Method<'_>, parameters: &[Type<'a>]) -> Step<Vec<Local<'a>>> {
    let mut next = 0;
    let local = |&kind: &Type<'a>| {
        next += kind.slots();
        Ok(Local { slot: fit(next - kind.slots())?, kind })
    };
    Ok(parameters.iter().map(local).collect::<Step<Vec<_>>>()?.split_off(usize::from(!method.is_static)))
}

fn receiver(class: &Class<'_>, method: &Method<'_>) -> Receiver {
    match method.name {
        _ if method.is_static => Receiver::None,
        b"<init>" if class.name == OBJECT => Receiver::None,
        b"<init>" => Receiver::Uninitialized,
        _ => Receiver::Instance,
    }
}

/// HotSpot's second compiler crashes on any handler in `Object`'s constructor, whose return registers a finalizer.
fn bears_handlers(class: &Class<'_>, method: &Method<'_>) -> bool {
    (class.name, method.name) != (OBJECT, b"<init>")
}

fn return_opcode(plan: &Plan<'_>) -> Step<u8> {
    let opcode = match plan.result {
        b"V" => RETURN,
        b"J" => LRETURN,
        b"F" => FRETURN,
        b"D" => DRETURN,
        [b'L' | b'[', ..] => ARETURN,
        _ => IRETURN,
    };
    // Only dead code in an old class can have another and still verify.
    let is_usual = plan.exits().all(|number| plan.code.instructions[number].opcode() == opcode);
    if is_usual { Ok(opcode) } else { Err(Stop::Unfit) }
}

fn max_stack(plan: &Plan<'_>, stubs: &Stubs<'_>, has_switch: bool) -> usize {
    let own = usize::from(plan.code.max_stack);
    let depth = |number: usize| plan.depths[number].unwrap_or(own);
    let inner = (0..plan.depths.len()).filter_map(|number| match plan.clock(number) {
        _ if plan.is_announced(number) => Some(depth(number) + 5),
        Clock::Starts | Clock::MayStart => Some(depth(number) + 2),
        Clock::Off | Clock::On => None,
    });
    let ends = plan.exits().map(depth).chain(plan.probes.unwind.then_some(1 + usize::from(has_switch)));
    inner
        .chain(ends.map(|depth| depth + stubs.leaving_slots()))
        .fold(own.max(stubs.entry_slots()), usize::max)
}

/// The stubs that go around other instructions than returns. One that the method does not need is empty.
#[derive(Default)]
struct InnerStubs {
    start: Vec<u8>,
    start_once: Vec<u8>,
    init: (Vec<u8>, Vec<u8>),
}

impl InnerStubs {
    fn new(stubs: &mut Stubs<'_>, plan: &Plan<'_>) -> Step<Self> {
        let (mut inner, clocks) = (Self::default(), plan.clocks.as_deref().unwrap_or_default());
        if clocks.contains(&Clock::Starts) {
            inner.start = stubs.start()?;
        }
        if clocks.contains(&Clock::MayStart) {
            inner.start_once = stubs.start_once()?;
        }
        if (0..plan.stages.len()).any(|number| plan.is_announced(number)) {
            inner.init = stubs.around_init()?;
        }
        Ok(inner)
    }

    fn around(&self, plan: &Plan<'_>) -> Vec<Around<'_>> {
        let around = (0..plan.stages.len()).map(|number| match plan.clock(number) {
            _ if plan.is_announced(number) => {
                Around { before: &self.init.0, after: &self.init.1, replaces: false }
            }
            Clock::Starts => Around { before: &self.start, ..Around::default() },
            Clock::MayStart => Around { before: &self.start_once, ..Around::default() },
            Clock::Off | Clock::On => Around::default(),
        });
        around.collect()
    }
}
