//! Where the lines of a method begin, as far as a call can be put there.

use std::collections::HashMap;

use crate::parse::code::Code;
use crate::parse::debug_info::line_entries;
use crate::parse::instructions::{loaded, stored};
use crate::parse::limits::{Budget, Step};
use crate::parse::opcodes::MONITOREXIT;

/// The number of each such instruction, with its line.
pub(crate) fn line_starts(
    code: &Code<'_>,
    depths: &[Option<usize>],
    budget: &mut Budget,
) -> Step<Vec<(usize, u16)>> {
    let (mut entries, mut starts, mut latest) = (line_entries(code)?, Vec::new(), HashMap::new());
    entries.sort_by_key(|&(number, _)| number);
    let sources = first_sources(code)?;
    for (number, line) in entries {
        // A statement over several lines comes back to its first for the call or the return. That is no new start.
        if let Some(&start) = latest.get(&line).filter(|&&start| depths[number] > depths[start]) {
            budget.spend(number - start)?;
            if sources[start + 1..=number].iter().all(|&source| source >= start) {
                continue;
            }
        }
        latest.insert(line, number);
        budget.spend(code.handlers.len() / 8)?;
        starts.extend(place(code, number, budget)?.map(|place| (place, line)));
    }
    starts.dedup();
    Ok(starts)
}

/// For each instruction, the first one that jumps or throws to it, or else its own number.
fn first_sources(code: &Code<'_>) -> Step<Vec<usize>> {
    let mut sources = Vec::from_iter(0..code.instructions.len());
    let mut lower = |target: usize, source: usize| sources[target] = sources[target].min(source);
    for (number, instruction) in code.instructions.iter().enumerate() {
        instruction
            .targets()
            .try_for_each(|target| code.number(target).map(|target| lower(target, number)))?;
    }
    code.handlers.iter().for_each(|handler| lower(handler.target, handler.covers.start));
    Ok(sources)
}

/// The first instruction from this one on that bears a call before it.
///
/// A handler that covers its own start would catch the call's exception for ever. And before the `monitorexit` that ends
/// a block, no handler may be left to release the lock. HotSpot does not compile a method with either.
fn place(code: &Code<'_>, number: usize, budget: &mut Budget) -> Step<Option<usize>> {
    let own = code.handlers.iter().filter(|handler| handler.covers.contains(&handler.target));
    let around = own.filter(|handler| (handler.target..handler.covers.end).contains(&number));
    let mut place = around.map(|handler| handler.covers.end).max().unwrap_or(number);
    let moves = code.instructions[place..]
        .iter()
        .take_while(|one| loaded(one.bytes).or(stored(one.bytes)).is_some())
        .count();
    budget.spend(place - number + moves)?;
    if code.instructions.get(place + moves).is_some_and(|next| next.opcode() == MONITOREXIT) {
        place += moves + 1;
    }
    let is_straight = code.instructions[number..place]
        .iter()
        .all(|one| one.falls_through() && one.targets().next().is_none());
    Ok((is_straight && place < code.instructions.len()).then_some(place))
}
