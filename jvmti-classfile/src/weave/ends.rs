//! The code after a method's own: its shared exit, its catch-alls, and their guards.
//!
//! A guard catches a `StackOverflowError` from the call that reports an end, and ends the method as it would have.

use std::collections::BTreeMap;
use std::ops::Range;

use super::layout::Layout;
use super::plan::{Plan, Run, Sharing};
use super::probe::{STACK_OVERFLOW, THROWABLE};
use super::stubs::{Leaving, Stubs};
use super::tables::Entry;
use crate::analyze::constructor::Stage;
use crate::parse::bytes::Write;
use crate::parse::instructions::write_access;
use crate::parse::limits::{Step, fit};
use crate::parse::opcodes::*;
use crate::parse::stack_map::Type;

/// A frame that relies on no local of the method.
pub(crate) struct Frame<'a> {
    pub(crate) offset: usize,
    /// The locals from the first added slot on.
    pub(crate) locals: Vec<Type<'a>>,
    pub(crate) stack: Vec<Type<'a>>,
}

/// The whole code, and what the appended part adds to its tables.
#[derive(Default)]
pub(crate) struct Ends<'a> {
    pub(crate) bytecode: Vec<u8>,
    pub(crate) handlers: Vec<Entry>,
    pub(crate) frames: Vec<Frame<'a>>,
    pub(crate) lines: Vec<(usize, u16)>,
    /// Whether a catch-all keeps the number of its line, which takes a local and a slot of stack.
    pub(crate) has_switch: bool,
}

const EXCEPTION: Option<Type<'static>> = Some(Type::Named(THROWABLE.as_bytes()));

impl<'a> Ends<'a> {
    /// Appends an exit for returns to jump to, and gives where its call is.
    pub(crate) fn shared_exit(
        &mut self,
        stubs: &Stubs<'_>,
        exit: &Leaving,
        result: Option<Type<'a>>,
    ) -> Range<usize> {
        self.lines.push((self.bytecode.len(), 0));
        self.sequence(stubs.locals(Stage::After), result, exit)
    }

    /// Appends the catch-alls of one stage.
    pub(crate) fn catch_alls(
        &mut self,
        stubs: &mut Stubs<'a>,
        plan: &Plan<'_>,
        layout: &Layout<'_>,
        stage: Stage,
        sharing: Sharing,
    ) -> Step<()> {
        let runs = plan.runs(stage, sharing);
        let Some(first) = runs.first().map(|run| run.numbers.start) else { return Ok(()) };
        let end_of = |last| if plan.is_announced(last) { layout.start(last) } else { layout.label(last + 1) };
        let unwind = stubs.leaving(ATHROW)?;
        let mut by_line: BTreeMap<_, _> = runs.iter().map(|run| (run.line, self.bytecode.len())).collect();
        let calls = if by_line.len() == 1 {
            self.lines.push((self.bytecode.len(), runs[0].line));
            vec![self.sequence(stubs.locals(stage), EXCEPTION, &unwind)]
        } else {
            self.switch(stubs, stage, &unwind, &mut by_line)?
        };
        let entry =
            |run: &Run| [layout.label(run.numbers.start), end_of(run.numbers.end - 1), by_line[&run.line], 0];
        self.handlers.extend(runs.iter().map(entry));
        if !plan.has_frames && by_line.len() > 1 {
            // These are never taken. They show the old verifier each handler with its locals unset, so that it loads
            // no classes to merge their types.
            self.handlers
                .extend(by_line.values().map(|&handler| [layout.label(first), end_of(first), handler, 0]));
        }
        self.guard(stubs, stage, &unwind, EXCEPTION, &calls)
    }

    /// Appends a handler for each line, and notes where it is. Gives where the calls are.
    ///
    /// The handlers meet, and part again for the call alone. So each call has its line, and yet there is one exception
    /// to hold over it: HotSpot's first compiler would give that of each handler its own place in the frame.
    fn switch(
        &mut self,
        stubs: &Stubs<'_>,
        stage: Stage,
        unwind: &Leaving,
        by_line: &mut BTreeMap<u16, usize>,
    ) -> Step<Vec<Range<usize>>> {
        const HANDLER_LENGTH: usize = 6;
        let (locals, count) = (stubs.locals(stage), by_line.len());
        let meeting = self.bytecode.len() + count * HANDLER_LENGTH;
        for (number, handler) in by_line.values_mut().enumerate() {
            *handler = self.bytecode.len();
            self.frame(locals.clone(), EXCEPTION);
            self.bytecode.tagged(SIPUSH, fit::<i16>(number)?.cast_unsigned());
            self.bytecode.tagged(GOTO, fit::<i16>(meeting - self.bytecode.len())?.cast_unsigned());
        }
        self.frame(locals, EXCEPTION.into_iter().chain([Type::INT]));
        let (arguments, rest) = unwind.code.split_at(unwind.call.start);
        write_access(&mut self.bytecode, ISTORE, stubs.line_slot()?);
        self.bytecode.extend(arguments);
        write_access(&mut self.bytecode, ILOAD, stubs.line_slot()?);

        let switch = self.bytecode.len();
        self.bytecode.push(TABLESWITCH);
        self.bytecode.resize(self.bytecode.len().next_multiple_of(4), 0);
        // The last line is the default.
        let first_case = self.bytecode.len() + 4 * (count + 2) - switch;
        let case = |number| first_case + number * (rest.len() + 1);
        for word in [case(count - 1), 0, count - 2].into_iter().chain((0..count - 1).map(case)) {
            self.bytecode.extend(fit::<i32>(word)?.to_be_bytes());
        }
        self.has_switch = true;
        let calls = by_line.keys().map(|&line| {
            let offset = self.bytecode.len();
            self.lines.push((offset, line));
            self.frame(stubs.locals_with(stage, EXCEPTION), stubs.unwind_arguments());
            self.bytecode.extend(rest.iter().chain([&ATHROW]));
            offset..offset + unwind.call.len()
        });
        Ok(calls.collect())
    }

    /// Appends one guard for `calls`, and the handler of the changes that they may throw.
    pub(crate) fn guard(
        &mut self,
        stubs: &mut Stubs<'a>,
        stage: Stage,
        leaving: &Leaving,
        outcome: Option<Type<'a>>,
        calls: &[Range<usize>],
    ) -> Step<()> {
        let (offset, error) = (self.bytecode.len(), STACK_OVERFLOW.as_bytes());
        let catches = stubs.calls.pool.class(error)?.into();
        self.handlers.extend(calls.iter().map(|call| [call.start, call.end, offset, catches]));
        self.frame(stubs.locals_with(stage, outcome), [Type::Named(error)]);
        self.bytecode.extend(&leaving.guard);
        if stubs.probes.hooks.changes {
            let (offset, catches) =
                (self.bytecode.len(), stubs.calls.pool.class(stubs.calls.probe_class)?.into());
            self.handlers.extend(calls.iter().map(|call| [call.start, call.end, offset, catches]));
            self.frame(stubs.locals(stage), [stubs.calls.change_type()]);
            stubs.calls.change_outcome(&mut self.bytecode, stubs.ending)?;
        }
        Ok(())
    }

    fn frame(&mut self, locals: Vec<Type<'a>>, stack: impl IntoIterator<Item = Type<'a>>) {
        self.frames.push(Frame { offset: self.bytecode.len(), locals, stack: stack.into_iter().collect() });
    }

    fn sequence(
        &mut self,
        locals: Vec<Type<'a>>,
        operand: Option<Type<'a>>,
        leaving: &Leaving,
    ) -> Range<usize> {
        let offset = self.bytecode.len();
        self.frame(locals, operand);
        self.bytecode.extend(&leaving.code);
        self.bytecode.push(leaving.opcode);
        leaving.call_at(offset)
    }
}
