//! Gives what each component asked for while it loaded to its own handlers.

use std::any::TypeId;

use jvmti_core::instrumentation::KINDS;

use crate::env::components::{Layout, Member, Origin};
use crate::env::slow_path;
use crate::instrumentation::Methods;
use crate::instrumentation::selected::NO_METHOD_HANDLER;
use crate::listener::plan::{HandlerInfo, HandlerSet};
use crate::listener::tree::Tree;
use crate::{Error, EventMask, Result};

/// One call of an agent type's `load`. The first is that of the exported agent as a whole.
#[derive(Debug)]
pub(crate) struct Component {
    kind: TypeId,
    parent: usize,
    pub(super) skipped: EventMask,
    pub(super) methods: Option<Methods>,
}

impl Component {
    pub(super) fn new(kind: TypeId, parent: usize) -> Self {
        Self { kind, parent, skipped: EventMask::NONE, methods: None }
    }
}

/// Finds each component in the agent: it is the next listener of its type within its parent.
pub(super) fn lay_out(tree: &Tree<'_>, components: &[Component]) -> Layout {
    let member = |(handler, _): &(HandlerInfo, bool)| Member {
        event: handler.event.id(),
        is_manual: handler.manual,
        component: 0,
    };
    let mut layout = Layout {
        handlers: tree.handler_set.0.iter().map(member).collect(),
        listeners: tree.parts.iter().map(|part| (part.handlers.clone(), part.is_agent)).collect(),
        components: Vec::from_iter(Some(0..tree.handler_set.0.len())),
    };
    // For each component its parts, and for each part its innermost component.
    let (mut spans, mut owners) = (Vec::from_iter(Some(0..tree.parts.len())), vec![0; tree.parts.len()]);
    for (number, Component { kind, parent, .. }) in components.iter().enumerate().skip(1) {
        let is_it = |&at: &usize| {
            owners[at] == *parent && tree.parts[at].value.is_some_and(|value| value.type_id() == *kind)
        };
        let found = spans[*parent].clone().find(is_it);
        let (span, handlers) =
            found.map_or((0..0, 0..0), |at| (at..tree.parts[at].end, tree.parts[at].handlers.clone()));
        owners[span.clone()].fill(number);
        layout.handlers[handlers.clone()].iter_mut().for_each(|handler| handler.component = number);
        spans.push(span);
        layout.components.push(handlers);
    }
    layout
}

/// Strikes off the handlers that were skipped.
pub(super) fn skip(layout: &Layout, components: &[Component], handler_set: &mut HandlerSet) {
    for (component, asked) in components.iter().enumerate() {
        for event in asked.skipped.iter() {
            let origin = Origin { component, handler: None };
            for index in layout.reach(origin, &|index| layout.handlers[index].event == event) {
                handler_set.0[index].1 = false;
            }
        }
    }
    // Where another component keeps the event on, each handler must be asked.
    let skipped = components.iter().fold(EventMask::NONE, |all, asked| all.union(asked.skipped));
    slow_path::require(
        handler_set
            .active()
            .map(|handler| handler.event.id())
            .filter(|&event| skipped.contains(event))
            .collect(),
    );
}

/// The methods that were selected for each handler.
pub(super) fn select<'a>(
    layout: &Layout,
    components: &'a [Component],
    handler_set: &HandlerSet,
) -> Result<Vec<Option<&'a Methods>>> {
    let mut selected: Vec<Option<&Methods>> = vec![None; layout.handlers.len()];
    let follows_methods = |index: usize| KINDS.contains(layout.handlers[index].event);
    let lacks_pattern = |index: usize| follows_methods(index) && handler_set.0[index].0.methods.is_none();
    // A component's own choice comes before that of one around it, which began to load earlier.
    for (component, asked) in components.iter().enumerate().rev() {
        let Some(methods) = &asked.methods else { continue };
        let origin = Origin { component, handler: None };
        if layout.reach(origin, &follows_methods).is_empty() {
            return Err(Error::msg(NO_METHOD_HANDLER));
        }
        let own = layout.components[component].clone();
        let within: Vec<_> = own.filter(|&index| lacks_pattern(index)).collect();
        let is_beside = within.is_empty();
        for index in if is_beside { layout.reach(origin, &lacks_pattern) } else { within } {
            if let Some(first) = selected[index].filter(|_| is_beside) {
                let (handler, first, second) = (handler_set.0[index].0, methods.pattern(), first.pattern());
                return Err(Error::msg(format_args!(
                    "both `{first}` and `{second}` are selected for handler `{handler}`"
                )));
            }
            selected[index].get_or_insert(methods);
        }
    }
    Ok(selected)
}
