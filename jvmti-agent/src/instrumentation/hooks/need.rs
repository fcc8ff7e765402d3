//! What a method must be woven with, and what its code then passes.
#![forbid(unsafe_code)]

use std::sync::Arc;
use std::time::Duration;

use jvmti_classfile::{Hooks, java_name};

use super::values::Declared;
use crate::syntax::pattern::parameters::Wanted;

/// The count of arguments that stands for all, with their names.
pub(crate) const ALL_ARGUMENTS: u8 = u8::MAX;

/// The stubs that a method needs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Need {
    pub(crate) entry: bool,
    pub(crate) exit: bool,
    pub(crate) unwind: bool,
    pub(crate) keeps_this: bool,
    /// The end of a shorter call stays in Java.
    pub(crate) min: Duration,
    pub(crate) hooks: Hooks,
    /// Whether it is for a handler that the interpreter level could serve too.
    pub(crate) has_plain: bool,
    pub(crate) lines: Vec<Arc<LineNeed>>,
}

/// What one handler needs at lines.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct LineNeed {
    /// `None` is each.
    pub(crate) line: Option<u16>,
    pub(crate) locals: Vec<Wanted>,
    pub(crate) has_all_locals: bool,
    pub(crate) keeps_this: bool,
}

/// What woven code tells of, and passes. Code of each shape has its own site, since old code may still be running.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Shape {
    Calls(Calls),
    Line(Arc<Line>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Calls {
    /// Whether each call's entry and its end both leave Java. Only then can they be paired to find the outermost.
    pub(crate) is_paired: bool,
    pub(crate) keeps_this: bool,
    pub(crate) hooks: Hooks,
    pub(crate) has_plain: bool,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Line {
    pub(crate) number: u16,
    pub(crate) locals: Arc<[Declared]>,
    /// Empty unless a handler takes any by name.
    pub(crate) in_scope: Box<str>,
    pub(crate) has_all_locals: bool,
    pub(crate) keeps_this: bool,
}

impl Need {
    /// `None` without any.
    pub(crate) fn of<'a>(mut all: impl Iterator<Item = &'a Self>) -> Option<Self> {
        let first = all.next()?;
        Some(all.fold(first.and(first), |need, other| need.and(other)))
    }

    pub(crate) fn serves(&self, other: &Self) -> bool {
        self.and(other) == *self
    }

    pub(crate) fn shape(&self) -> Shape {
        Shape::Calls(self.calls())
    }

    pub(crate) fn calls(&self) -> Calls {
        let Self { keeps_this, hooks, has_plain, .. } = *self;
        let is_paired = self.entry && self.exit && self.unwind && self.min.is_zero();
        Calls { is_paired, keeps_this, hooks, has_plain }
    }

    fn and(&self, other: &Self) -> Self {
        let mins = [self, other].into_iter().filter(|need| need.exit || need.unwind).map(|need| need.min);
        let new_lines = other.lines.iter().filter(|line| !self.lines.contains(line));
        Self {
            entry: self.entry || other.entry,
            exit: self.exit || other.exit,
            unwind: self.unwind || other.unwind,
            keeps_this: self.keeps_this || other.keeps_this,
            min: mins.min().unwrap_or_default(),
            hooks: both(self.hooks, other.hooks),
            has_plain: self.has_plain || other.has_plain,
            lines: self.lines.iter().chain(new_lines).cloned().collect(),
        }
    }
}

fn both(one: Hooks, other: Hooks) -> Hooks {
    let (changes, end_arguments) = (one.changes || other.changes, one.end_arguments.max(other.end_arguments));
    // An entry that ends its call tells of that end too.
    let entry_arguments =
        one.entry_arguments.max(other.entry_arguments).max(if changes { end_arguments } else { 0 });
    Hooks { entry_arguments, end_arguments, changes, carries: one.carries || other.carries }
}

impl Shape {
    /// Whether such code passes all that a handler needs.
    pub(crate) fn serves(&self, need: &Need) -> bool {
        match self {
            Self::Calls(calls) => {
                both(calls.hooks, need.hooks) == calls.hooks && (calls.has_plain || !need.has_plain)
            }
            Self::Line(line) => need.lines.iter().any(|need| {
                need.is_for(line.number)
                    && (line.has_all_locals || !need.has_all_locals)
                    && (line.keeps_this || !need.keeps_this)
                    && need.fault(line.number, &line.locals).is_none()
            }),
        }
    }
}

impl LineNeed {
    pub(crate) fn is_for(&self, line: u16) -> bool {
        self.line.is_none_or(|own| own == line)
    }

    /// Why a line with these locals cannot give the handler its parameters.
    pub(crate) fn fault(&self, line: u16, locals: &[Declared]) -> Option<String> {
        let is_lacking = |wanted: &&Wanted| {
            find_local(wanted, locals).is_none_or(|local| !wanted.may_be(&local.descriptor))
        };
        let wanted = self.locals.iter().find(is_lacking)?;
        Some(format!(
            "line {line} has no local `{} {}`{}",
            java_name(&wanted.descriptor),
            wanted.name,
            in_scope(locals)
        ))
    }
}

/// The end of a message.
pub(crate) fn in_scope(locals: &[Declared]) -> String {
    let show = |local: &Declared| {
        format!("{} {}", java_name(&local.descriptor), local.name.as_deref().unwrap_or_default())
    };
    match &Vec::from_iter(locals.iter().map(show))[..] {
        [] => "; none is in scope, or its class was compiled without `-g`".to_owned(),
        all => format!("; in scope: {}", all.join(", ")),
    }
}

#[inline]
pub(crate) fn find_local<'a>(wanted: &Wanted, locals: &'a [Declared]) -> Option<&'a Declared> {
    let named =
        |is_it: &dyn Fn(&str) -> bool| locals.iter().find(|local| local.name.as_deref().is_some_and(is_it));
    named(&|name| name == wanted.name).or_else(|| named(&|name| wanted.is_like(name)))
}
