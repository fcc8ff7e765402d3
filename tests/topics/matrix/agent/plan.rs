//! Which cells a column has, and in what order.

use crate::dice::Dice;
use crate::rows::{ROWS, Row};

/// Keeps the cells whose row, and whose subject, have these names. `+` separates several.
pub(crate) struct Filter {
    pub(crate) function: Option<String>,
    pub(crate) subject: Option<String>,
}

#[derive(Clone, Copy)]
pub(crate) struct Step {
    pub(crate) row: &'static Row,
    pub(crate) subject: &'static str,
    /// Tells apart the steps that have the same row and subject.
    pub(crate) repeat: usize,
}

/// Each row comes once before any comes twice, so that a slice has them all.
pub(crate) fn plan(dice: &Dice, filter: &Filter, length: Option<usize>) -> Vec<Step> {
    let (mut firsts, mut others) = (Vec::new(), Vec::new());
    for row in ROWS.iter().copied().flatten() {
        let subjects = row.subjects.iter().cycle().take(row.subjects.len() * row.repeats);
        let mut steps: Vec<_> =
            subjects.enumerate().map(|(repeat, subject)| Step { row, subject, repeat }).collect();
        dice.shuffle(&mut steps);
        firsts.extend(steps.pop());
        others.extend(steps);
    }
    dice.shuffle(&mut firsts);
    dice.shuffle(&mut others);
    let keeps = |wanted: &Option<String>, name| {
        wanted.as_ref().is_none_or(|wanted| wanted.split('+').any(|one| one == name))
    };
    let mut steps = [firsts, others].concat();
    steps.retain(|step| keeps(&filter.function, step.row.name) && keeps(&filter.subject, step.subject));
    let laps = (0..)
        .flat_map(|lap| steps.iter().map(move |&step| Step { repeat: step.repeat + lap * 1000, ..step }));
    laps.take(if steps.is_empty() { 0 } else { length.unwrap_or(steps.len()) }).collect()
}
