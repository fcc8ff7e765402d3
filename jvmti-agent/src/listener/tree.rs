//! The listeners and handlers of one value.

use std::any::{Any, TypeId, type_name};
use std::ops::Range;

use super::Listener;
use super::plan::{HandlerInfo, HandlerSet, Plan};

/// A listener value, taken apart. It is the same each time: what decides it cannot change behind `&self`.
#[derive(Debug, Default)]
pub struct Tree<'a> {
    /// In the order of delivery.
    pub(crate) handler_set: HandlerSet,
    /// Each comes before those within it.
    pub(crate) parts: Vec<Part<'a>>,
}

/// A listener, or the `impl` block of one that also has fields.
#[derive(Debug)]
pub(crate) struct Part<'a> {
    pub(crate) value: Option<&'a dyn Any>,
    /// The type's name, if it has a `load` of its own.
    pub(crate) agent: Option<&'static str>,
    pub(crate) handlers: Range<usize>,
    /// Where the parts within it end.
    pub(crate) end: usize,
}

impl Part<'_> {
    pub(crate) fn is(&self, kind: TypeId) -> bool {
        self.value.is_some_and(|value| value.type_id() == kind)
    }
}

impl<'a> Tree<'a> {
    pub(crate) fn of(listener: &'a impl Listener) -> Self {
        let mut tree = Self::default();
        listener.register(&mut tree);
        tree
    }

    /// Adds a listener: what `fields` adds, and then its own handlers.
    pub fn add<L: Any>(&mut self, listener: &'a L, plan: &Plan, fields: impl FnOnce(&mut Self)) {
        let index = self.open(Some(listener), plan.is_agent.then(type_name::<L>));
        fields(self);
        self.close(index, plan.handlers);
    }

    fn open(&mut self, value: Option<&'a dyn Any>, agent: Option<&'static str>) -> usize {
        let start = self.handler_set.0.len();
        self.parts.push(Part { value, agent, handlers: start..start, end: 0 });
        self.parts.len() - 1
    }

    fn close(&mut self, index: usize, own: &[HandlerInfo]) {
        let has_both = !own.is_empty() && self.parts[index].handlers.start < self.handler_set.0.len();
        let block = has_both.then(|| self.open(None, None));
        self.handler_set.0.extend(own.iter().map(|&handler| (handler, true)));
        for index in block.into_iter().chain([index]) {
            self.parts[index].end = self.parts.len();
            self.parts[index].handlers.end = self.handler_set.0.len();
        }
    }

    /// Keeps the places of a listener that is not there, so that those after it have constant ones.
    pub(crate) fn add_absent(&mut self, plan: &Plan) {
        plan.fields.iter().for_each(|field| self.add_absent(field));
        self.handler_set.0.extend(plan.handlers.iter().map(|&handler| (handler, false)));
    }
}
