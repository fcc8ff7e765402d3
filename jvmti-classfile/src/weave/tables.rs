//! A method's tables of handlers, lines and variables, for code that has moved.

use super::layout::Layout;
use crate::parse::bytes::{Reader, Write};
use crate::parse::code::Code;
use crate::parse::debug_info::{LINES, VARIABLES, line_entries};
use crate::parse::limits::{Budget, Step};

/// An entry of the exception table: start, end, handler and type.
pub(crate) type Entry = [usize; 4];

/// The method's own exception table, with a gap at the stub before each instruction of `gaps`.
///
/// A handler that covers a return may release a monitor that is no longer held there. If the stub could throw to
/// it, the JIT compilers would find the monitors unbalanced and refuse the method.
pub(crate) fn own_handlers(
    code: &Code<'_>,
    layout: &Layout<'_>,
    gaps: &[usize],
    budget: &mut Budget,
) -> Step<Vec<Entry>> {
    let mut table = Vec::new();
    for handler in &code.handlers {
        let [first, last] =
            [handler.covers.start, handler.covers.end].map(|n| gaps.partition_point(|&gap| gap < n));
        budget.spend((last - first) * size_of::<Entry>())?;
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

/// The line of each instruction, or 0.
pub(crate) fn lines(code: &Code<'_>) -> Step<Vec<u16>> {
    let mut starts = vec![None; code.instructions.len()];
    line_entries(code)?.into_iter().for_each(|(number, line)| starts[number] = Some(line));
    let carry = |line: &mut u16, start: Option<u16>| {
        *line = start.unwrap_or(*line);
        Some(*line)
    };
    Ok(starts.into_iter().scan(0, carry).collect())
}

/// The tables of lines and variables, each with the index of its name. `added_lines` are offsets and their lines.
///
/// Other attributes, such as type annotations, are dropped: their offsets would be wrong, and no JVM reads them.
pub(crate) fn debug_tables(
    code: &Code<'_>,
    layout: &Layout<'_>,
    mut added_lines: &[(usize, u16)],
) -> Step<Vec<(u16, Vec<u8>)>> {
    let mut tables = Vec::new();
    for attribute in &code.attributes {
        let has_ranges = match attribute.name {
            LINES => false,
            VARIABLES | b"LocalVariableTypeTable" => true,
            _ => continue,
        };
        let (mut reader, mut out) = (Reader(attribute.contents), Vec::new());
        let count = reader.u16()?;
        let added = if has_ranges { &[] } else { std::mem::take(&mut added_lines) };
        out.size(usize::from(count) + added.len())?;
        for _ in 0..count {
            let start = reader.size()?;
            let moved = layout.moved_in_table(start)?;
            out.size(moved)?;
            if has_ranges {
                out.size(layout.moved_in_table(start + reader.size()?)? - moved)?;
            }
            out.extend(reader.take(if has_ranges { 6 } else { 2 })?);
        }
        for &(offset, line) in added {
            out.size(offset)?;
            out.u16(line);
        }
        reader.finish()?;
        tables.push((attribute.name_index, out));
    }
    Ok(tables)
}
