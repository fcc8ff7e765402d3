//! Which part of an agent a `Jvmti` speaks for, and which handlers its requests concern.

use std::ops::Range;

use crate::{Error, EventId, EventMask, Result};

/// Who was given a `Jvmti`. Its clones have the same origin.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Origin {
    /// Components are numbered from 1 as they load. 0 is what is outside all of them.
    pub(crate) component: usize,
    /// The index of an exported handler.
    pub(crate) handler: Option<usize>,
    /// The number of a `CapabilityScope`, or 0.
    pub(crate) scope: usize,
}

impl Origin {
    /// Instrumentation's, which works for all components.
    pub(crate) const FRAMEWORK: Self = Self { component: 0, handler: Some(usize::MAX), scope: 0 };

    pub(crate) fn of(component: usize) -> Self {
        Self { component, ..Self::default() }
    }

    /// The component, or `None` for the framework.
    pub(crate) fn owner(self) -> Option<usize> {
        (self.handler != Self::FRAMEWORK.handler).then_some(self.component)
    }
}

/// How the exported agent is put together. Each range is one of `handlers`.
#[derive(Debug, Default)]
pub(crate) struct Layout {
    pub(crate) handlers: Vec<Member>,
    /// Each listener, before those within it, and whether it has a `load` of its own.
    pub(crate) listeners: Vec<(Range<usize>, bool)>,
    pub(crate) components: Vec<Scope>,
}

#[derive(Debug)]
pub(crate) struct Member {
    pub(crate) event: EventId,
    pub(crate) is_manual: bool,
    /// Not in a `None`.
    pub(crate) is_present: bool,
    /// The innermost.
    pub(crate) component: usize,
}

/// A component.
#[derive(Debug)]
pub(crate) struct Scope {
    pub(crate) handlers: Range<usize>,
    pub(crate) parent: usize,
    /// Those that its type has handlers for, although this value may have none.
    pub(crate) events: EventMask,
    /// The agent types within it that are no components. Their `load` may have run with this one's `Load`.
    pub(crate) strays: Vec<(Range<usize>, &'static str)>,
}

impl Layout {
    /// The nearest handlers of `event` that are `wanted`, as `within` finds them, or else as `beside` does if the
    /// caller's type has none.
    pub(crate) fn reach(
        &self,
        origin: Origin,
        event: EventId,
        wanted: fn(&Member) -> bool,
    ) -> Result<Vec<usize>> {
        let wanted = &|index: usize| self.handlers[index].event == event && wanted(&self.handlers[index]);
        let found = self.within(origin, wanted)?;
        let is_own = !found.is_empty() || self.components[origin.component].events.contains(event);
        Ok(if is_own { found } else { self.beside(origin.component, wanted) })
    }

    /// The `wanted` handlers of the caller's listener, or else of the listeners around it in its component, or else of
    /// the components within that.
    pub(crate) fn within(&self, origin: Origin, wanted: &dyn Fn(usize) -> bool) -> Result<Vec<usize>> {
        let whole = &self.components[origin.component].handlers;
        let ranges = self.around(origin).map(|(range, _)| range).chain([whole]);
        let own = ranges.map(|range| self.own(origin.component, range, wanted)).find(|own| !own.is_empty());
        let found = own.unwrap_or_else(|| whole.clone().filter(|&index| wanted(index)).collect());
        self.check_asker(origin, &found).map(|()| found)
    }

    /// The `wanted` handlers of the nearest component around this one that has any of its own.
    pub(crate) fn beside(&self, component: usize, wanted: &dyn Fn(usize) -> bool) -> Vec<usize> {
        let own = |outer: usize| self.own(outer, &self.components[outer].handlers, wanted);
        self.outwards(component).skip(1).map(own).find(|own| !own.is_empty()).unwrap_or_default()
    }

    /// Whether `component` gets the events of `owner`'s breakpoints or watches: it is the owner, or else is within or
    /// around one that has no handler for them.
    pub(crate) fn hears(&self, component: usize, owner: usize, event: EventId) -> bool {
        let is_within = |inner, outer| self.outwards(inner).any(|around| around == outer);
        let has_own =
            || self.handlers.iter().any(|it| it.component == owner && it.event == event && it.is_present);
        component == owner || ((is_within(component, owner) || is_within(owner, component)) && !has_own())
    }

    /// Refuses a request from a `load` that would mean fewer handlers if a stray had made it.
    pub(crate) fn check_asker(&self, origin: Origin, found: &[usize]) -> Result<()> {
        let present = || found.iter().filter(|&&index| self.handlers[index].is_present);
        let splits = |range: &Range<usize>| {
            present().any(|index| range.contains(index)) && present().any(|index| !range.contains(index))
        };
        let strays = &self.components[origin.component].strays;
        match strays.iter().find(|(range, _)| origin.handler.is_none() && splits(range)) {
            Some((_, name)) => Err(Error::msg(format_args!(
                "cannot tell whether `{name}` or its owner asks for that; \
                 create it with `vm.component()` or in `vm.component_with(..)`"
            ))),
            None => Ok(()),
        }
    }

    fn own(&self, component: usize, range: &Range<usize>, wanted: &dyn Fn(usize) -> bool) -> Vec<usize> {
        range.clone().filter(|&index| self.handlers[index].component == component && wanted(index)).collect()
    }

    /// A component, and then those around it.
    fn outwards(&self, component: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(component), |&inner| (inner != 0).then(|| self.components[inner].parent))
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
