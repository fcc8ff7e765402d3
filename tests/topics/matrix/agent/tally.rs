//! Counts the calls.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Write;
use std::sync::Mutex;

use crate::plan::Step;
use crate::rows::ROWS;

#[derive(Clone, Copy, Default)]
struct Count {
    calls: u64,
    answered: u64,
    answered_restricted: u64,
}

#[derive(Default)]
struct Counts {
    lines: BTreeMap<(&'static str, &'static str), Count>,
    cells: HashSet<[&'static str; 3]>,
}

/// The lock is never held across a call into the JVM.
pub(crate) struct Tally(Mutex<Counts>);

impl Tally {
    pub(crate) fn new(columns: impl Iterator<Item = &'static str>) -> Self {
        let rows = || ROWS.iter().copied().flatten();
        let subjects = rows().flat_map(|row| row.subjects).map(|&subject| ("subject", subject));
        let keys = columns.map(|name| ("column", name)).chain(rows().map(|row| ("row", row.name)));
        let lines = keys.chain(subjects).map(|key| (key, Count::default())).collect();
        Self(Mutex::new(Counts { lines, ..Counts::default() }))
    }

    pub(crate) fn add(&self, column: &'static str, step: Step, is_answered: bool, is_restricted: bool) {
        let mut counts = self.0.lock().unwrap();
        counts.cells.insert([column, step.row.name, step.subject]);
        for key in [("column", column), ("row", step.row.name), ("subject", step.subject)] {
            let count = counts.lines.entry(key).or_default();
            count.calls += 1;
            count.answered += u64::from(is_answered);
            count.answered_restricted += u64::from(is_answered && is_restricted);
        }
    }

    pub(crate) fn report(&self) -> String {
        let counts = self.0.lock().unwrap();
        let mut text = String::new();
        for ((kind, name), count) in &counts.lines {
            let Count { calls, answered, answered_restricted } = count;
            writeln!(text, "{kind} {name} {calls} {answered} {answered_restricted}").unwrap();
        }
        text + &format!("cells={}\n", counts.cells.len())
    }
}
