//! Weaves one method: puts the stubs into its code, and brings its tables up to date.

use std::ops::Range;

use super::frames::{self, Frames};
use super::layout::{Around, Layout};
use super::probe::Probes;
use super::reason::Reason;
use super::stubs::{Receiver, Stubs};
use crate::analyze::constructor::{self, Stage};
use crate::parse::bytes::{Reader, Write};
use crate::parse::class::{Class, Method, OBJECT};
use crate::parse::code::Code;
use crate::parse::limits::{Budget, Step, Stop, fit};
use crate::parse::opcodes::{ATHROW, IRETURN, RETURN};
use crate::parse::pool::Additions;

const STACK_MAP: &[u8] = b"StackMapTable";

/// The attributes of code that are moved with it, and those that no JVM reads.
const KNOWN_ATTRIBUTES: [&[u8]; 6] = [
    STACK_MAP,
    b"LineNumberTable",
    b"LocalVariableTable",
    b"LocalVariableTypeTable",
    b"RuntimeVisibleTypeAnnotations",
    b"RuntimeInvisibleTypeAnnotations",
];

/// HotSpot's `HugeMethodLimit`.
const COMPILE_LIMIT: usize = 8000;

pub(crate) enum Outcome {
    /// The new contents of the method's `Code` attribute.
    Woven(Vec<u8>),
    LeftAlone(Reason),
}

/// What the methods of one class share.
pub(crate) struct Weaver<'a> {
    pub(crate) class: &'a Class<'a>,
    pub(crate) probe_class: &'a [u8],
    pub(crate) pool: Additions,
    pub(crate) budget: Budget,
}

impl Weaver<'_> {
    pub(crate) fn weave(&mut self, method: &Method<'_>, probes: Probes) -> Step<Outcome> {
        let Self { class, probe_class, ref mut pool, ref mut budget } = *self;
        let code = Code::read(method.code, &class.pool)?;
        if class.is_newer()
            && code.attributes.iter().any(|attribute| !KNOWN_ATTRIBUTES.contains(&attribute.name))
        {
            return Ok(Outcome::LeftAlone(Reason::Unknown));
        }
        if (method.name, method.descriptor) == (b"finalize", b"()V")
            && code.length == 1
            && code.instructions[0].opcode() == RETURN
        {
            return Ok(Outcome::LeftAlone(Reason::EmptyFinalizer));
        }
        let receiver = match method.name {
            _ if method.is_static => Receiver::None,
            b"<init>" if class.name == OBJECT => Receiver::None,
            b"<init>" => Receiver::Uninitialized,
            _ => Receiver::Instance,
        };
        let constructs = receiver == Receiver::Uninitialized;
        budget.spend(method.descriptor.len())?;
        let parameters = frames::parameters(class, method, constructs)?;
        let stages = if constructs && probes.unwind {
            match constructor::stages(&code, &class.pool, budget) {
                Err(Stop::Unfit) => return Ok(Outcome::LeftAlone(Reason::Constructor)),
                stages => stages?,
            }
        } else {
            vec![Stage::After; code.instructions.len()]
        };

        let mut stubs = Stubs { pool, probe_class, probes, receiver, first_slot: code.max_locals };
        let entry = stubs.entry()?;
        let inner = InnerStubs::new(&mut stubs, &code, &stages)?;
        let around = inner.around(&code, &stages);
        let layout = Layout::new(&code, &entry, &around, budget)?;
        let mut bytecode = layout.bytecode()?;
        let mut handlers = own_handlers(&code, &layout, probes.exit, budget)?;
        let mut catch_alls = Vec::new();
        for stage in [Stage::Before, Stage::After].into_iter().filter(|_| probes.unwind) {
            let ranges = catch_all_ranges(&code, &layout, &stages, stage);
            if !ranges.is_empty() {
                catch_alls.push((bytecode.len(), stage));
                handlers.extend(ranges.into_iter().map(|range| [range.start, range.end, bytecode.len(), 0]));
                bytecode.extend(stubs.leaving(ATHROW)?);
                bytecode.push(ATHROW);
            }
        }
        fit::<u16>(bytecode.len())?;
        if code.length <= COMPILE_LIMIT && bytecode.len() > COMPILE_LIMIT {
            return Ok(Outcome::LeftAlone(Reason::CompileLimit));
        }

        let mut out = Vec::new();
        out.u16(stubs.max_stack(code.max_stack)?);
        out.u16(stubs.max_locals()?);
        out.block(&bytecode)?;
        out.size(handlers.len())?;
        handlers.into_iter().flatten().try_for_each(|value| out.size(value))?;

        let mut attributes = debug_tables(&code, &layout)?;
        if class.uses_stack_maps() {
            let mut frames = Frames::new(stubs.added(), pool, budget);
            let mut tables = code.attributes.iter().filter(|attribute| attribute.name == STACK_MAP);
            let own = tables.next();
            if tables.next().is_some() {
                return Err(Stop::Malformed("a method has two stack maps"));
            }
            if let Some(own) = own {
                frames.copy(own.contents, parameters, &layout)?;
            }
            for (offset, stage) in catch_alls {
                frames.push_catch_all(offset, stage == Stage::Before)?;
            }
            if let Some(table) = frames.finish()? {
                attributes.push((own.map_or_else(|| pool.utf8(STACK_MAP), |own| Ok(own.name_index))?, table));
            }
        }
        out.size(attributes.len())?;
        for (name, contents) in attributes {
            out.u16(name);
            out.block(&contents)?;
        }
        Ok(Outcome::Woven(out))
    }
}

/// The stubs that go around instructions. One that the method does not need is empty.
#[derive(Default)]
struct InnerStubs {
    /// By return opcode.
    exits: [Vec<u8>; 6],
    init: (Vec<u8>, Vec<u8>),
}

impl InnerStubs {
    fn new(stubs: &mut Stubs<'_>, code: &Code<'_>, stages: &[Stage]) -> Step<Self> {
        let mut inner = Self::default();
        for instruction in code.instructions.iter().filter(|instruction| instruction.is_return()) {
            let exit = &mut inner.exits[usize::from(instruction.opcode() - IRETURN)];
            if stubs.probes.exit && exit.is_empty() {
                *exit = stubs.leaving(instruction.opcode())?;
            }
        }
        if stages.contains(&Stage::Call { trivial: false }) {
            inner.init = stubs.around_init()?;
        }
        Ok(inner)
    }

    fn around(&self, code: &Code<'_>, stages: &[Stage]) -> Vec<Around<'_>> {
        let around = code.instructions.iter().zip(stages).map(|(instruction, stage)| match stage {
            Stage::Call { trivial: false } => Around { before: &self.init.0, after: &self.init.1 },
            _ if instruction.is_return() => {
                Around { before: &self.exits[usize::from(instruction.opcode() - IRETURN)], after: &[] }
            }
            _ => Around::default(),
        });
        around.collect()
    }
}

/// The method's own exception table, with a gap at each exit stub.
///
/// A handler that covers a return may release a monitor that is no longer held there. If the stub could throw to
/// it, the JIT compilers would find the monitors unbalanced and refuse the method.
fn own_handlers(
    code: &Code<'_>,
    layout: &Layout<'_>,
    exits: bool,
    budget: &mut Budget,
) -> Step<Vec<[usize; 4]>> {
    let gaps: Vec<_> = (0..code.instructions.len())
        .filter(|&number| exits && code.instructions[number].is_return())
        .collect();
    let mut table = Vec::new();
    for handler in &code.handlers {
        let [first, last] =
            [handler.covers.start, handler.covers.end].map(|n| gaps.partition_point(|&gap| gap < n));
        budget.spend((last - first) * size_of::<[usize; 4]>())?;
        let entry = |start, end| [start, end, layout.label(handler.target), handler.catches.into()];
        let mut start = layout.label(handler.covers.start);
        for &gap in &gaps[first..last] {
            if start < layout.label(gap) {
                table.push(entry(start, layout.label(gap)));
            }
            start = layout.start(gap);
        }
        table.push(entry(start, layout.label(handler.covers.end)));
    }
    Ok(table)
}

/// What the catch-all of one stage covers: never a return or its stub, so no activation ends twice.
fn catch_all_ranges(
    code: &Code<'_>,
    layout: &Layout<'_>,
    stages: &[Stage],
    stage: Stage,
) -> Vec<Range<usize>> {
    let mut ranges = Vec::<Range<usize>>::new();
    for (number, instruction) in code.instructions.iter().enumerate() {
        let range = match stages[number] {
            // If the stub before the call throws, nobody was told of the call. If the one after does, it is open.
            Stage::Call { trivial: false } if stage == Stage::Before => {
                layout.label(number)..layout.start(number)
            }
            own if own == stage && !instruction.is_return() => layout.label(number)..layout.label(number + 1),
            _ => continue,
        };
        match ranges.last_mut() {
            Some(last) if last.end == range.start => last.end = range.end,
            _ => ranges.push(range),
        }
    }
    ranges
}

/// The tables of lines and variables, each with the index of its name.
///
/// Other attributes, such as type annotations, are dropped: their offsets would be wrong, and no JVM reads them.
fn debug_tables(code: &Code<'_>, layout: &Layout<'_>) -> Step<Vec<(u16, Vec<u8>)>> {
    let mut tables = Vec::new();
    for attribute in &code.attributes {
        let has_ranges = match attribute.name {
            b"LineNumberTable" => false,
            b"LocalVariableTable" | b"LocalVariableTypeTable" => true,
            _ => continue,
        };
        let (mut reader, mut out) = (Reader(attribute.contents), Vec::new());
        let count = reader.u16()?;
        out.u16(count);
        for _ in 0..count {
            let start = reader.size()?;
            let moved = layout.moved_in_table(start)?;
            out.size(moved)?;
            if has_ranges {
                out.size(layout.moved_in_table(start + reader.size()?)? - moved)?;
            }
            out.extend(reader.take(if has_ranges { 6 } else { 2 })?);
        }
        reader.finish()?;
        tables.push((attribute.name_index, out));
    }
    Ok(tables)
}
