//! Which part of an agent a `Jvmti` speaks for, and which handlers its requests concern.

use std::ops::Range;

use crate::EventId;

/// Who was given a `Jvmti`. Its clones have the same origin.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Origin {
    /// Components are numbered from 1 as they load. 0 is what is outside all of them.
    pub(crate) component: usize,
    /// The index of an exported handler.
    pub(crate) handler: Option<usize>,
}

/// How the exported agent is put together. Each range is one of `handlers`.
#[derive(Debug, Default)]
pub(crate) struct Layout {
    pub(crate) handlers: Vec<Member>,
    /// Each listener, before those within it, and whether it has a `load` of its own.
    pub(crate) listeners: Vec<(Range<usize>, bool)>,
    pub(crate) components: Vec<Range<usize>>,
}

#[derive(Debug)]
pub(crate) struct Member {
    pub(crate) event: EventId,
    pub(crate) is_manual: bool,
    /// The innermost.
    pub(crate) component: usize,
}

impl Layout {
    /// The nearest handlers that are `wanted`: those of the caller's listener, of the listeners around it in its
    /// component, of the components within that, or else those that are in no component.
    pub(crate) fn reach(&self, origin: Origin, wanted: &dyn Fn(usize) -> bool) -> Vec<usize> {
        let own = Some(origin.component);
        let whole = self.components.get(origin.component).cloned().unwrap_or_default();
        let around = self.around(origin).map(|(range, _)| (range.clone(), own));
        let mut found = around
            .chain([(whole.clone(), own), (whole, None), (0..self.handlers.len(), Some(0))])
            .map(|(range, component)| {
                let fits = |&index: &usize| component.is_none_or(|own| self.handlers[index].component == own);
                range.filter(fits).filter(|&index| wanted(index)).collect::<Vec<_>>()
            });
        found.find(|found| !found.is_empty()).unwrap_or_default()
    }

    /// Whether `event` goes on to a handler of another agent type than the caller's.
    pub(crate) fn goes_on_to_others(&self, origin: Origin, event: EventId) -> bool {
        let Some(handler) = origin.handler else { return false };
        let agent = self.around(origin).find(|(_, is_agent)| *is_agent);
        let end = agent.map_or(handler + 1, |(range, _)| range.end);
        self.handlers[end..].iter().any(|later| later.event == event)
    }

    /// From the inside out.
    fn around(&self, origin: Origin) -> impl Iterator<Item = &(Range<usize>, bool)> {
        self.listeners
            .iter()
            .rev()
            .filter(move |(range, _)| origin.handler.is_some_and(|at| range.contains(&at)))
    }
}
