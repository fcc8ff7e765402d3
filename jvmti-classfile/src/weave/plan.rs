//! What each instruction of a method needs, whichever shape the woven code takes.

use super::probe::Probes;
use crate::analyze::constructor::Stage;
use crate::analyze::timing::{Clock, jumps_back};
use crate::parse::code::Code;

/// How much of their code the ends of a method have in common. More is shorter, and loses the line of each.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Sharing {
    /// Each return has an exit sequence, and each line that can throw has a catch-all.
    Nothing,
    Returns,
    Everything,
}

pub(crate) struct Plan<'a> {
    pub(crate) code: &'a Code<'a>,
    pub(crate) probes: Probes,
    /// The descriptor of the result.
    pub(crate) result: &'a [u8],
    /// Whether the verifier goes by stack maps. The old one infers types, and loads classes to do so where paths meet.
    pub(crate) has_frames: bool,
    /// `None` if the clock starts on entry.
    pub(crate) clocks: Option<Vec<Clock>>,
    pub(crate) stages: Vec<Stage>,
    /// Whether `super(..)` and `this(..)` have stubs. Without them, the callee's start stands for the constructor's.
    pub(crate) announces: bool,
    pub(crate) depths: Vec<Option<usize>>,
    pub(crate) lines: Vec<u16>,
}

/// Instructions in a row that one catch-all covers.
pub(crate) struct Run {
    pub(crate) numbers: std::ops::Range<usize>,
    pub(crate) line: u16,
}

impl Plan<'_> {
    pub(crate) fn clock(&self, number: usize) -> Clock {
        self.clocks.as_ref().map_or(Clock::On, |clocks| clocks[number])
    }

    /// The returns that are reported.
    pub(crate) fn exits(&self) -> impl Iterator<Item = usize> {
        let is_exit =
            |&number: &usize| self.code.instructions[number].is_return() && self.clock(number) != Clock::Off;
        (0..self.code.instructions.len()).filter(|_| self.probes.exit).filter(is_exit)
    }

    /// Whether the instruction is a call of `super(..)` or `this(..)` that the natives are told of.
    pub(crate) fn is_announced(&self, number: usize) -> bool {
        self.announces && self.stages[number] == Stage::Call { trivial: false }
    }

    /// What the catch-alls of one stage cover: never a return or its stub, so no activation ends twice.
    pub(crate) fn runs(&self, stage: Stage, sharing: Sharing) -> Vec<Run> {
        let instructions = &self.code.instructions;
        // Of an announced call, that is the stub before it: if that throws, nobody was told of the call.
        let is_covered = |&number: &usize| {
            (self.stages[number] == stage || stage == Stage::Before && self.is_announced(number))
                && !instructions[number].is_return()
                && self.clock(number) != Clock::Off
        };
        let covered = || (0..instructions.len()).filter(|_| self.probes.unwind).filter(is_covered);
        // Another thread's exception arrives at a call or in a loop. What cannot throw joins a neighbour.
        let throws = |&number: &usize| instructions[number].can_throw() || jumps_back(instructions[number]);
        let mut line = covered().find(throws).or(covered().next()).map_or(0, |number| self.lines[number]);
        let mut runs = Vec::<Run>::new();
        for number in covered() {
            if sharing == Sharing::Everything {
                line = 0;
            } else if throws(&number) {
                line = self.lines[number];
            }
            match runs.last_mut() {
                Some(last)
                    if last.line == line && last.numbers.end == number && !self.is_announced(number - 1) =>
                {
                    last.numbers.end += 1
                }
                _ => runs.push(Run { numbers: number..number + 1, line }),
            }
        }
        runs
    }
}
