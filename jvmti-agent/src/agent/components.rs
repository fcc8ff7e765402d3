//! Gives what each component asked for while it loaded to its own handlers.

use std::any::{TypeId, type_name};

use jvmti_core::instrumentation::KINDS;

use crate::env::components::{Layout, Member, Origin, Scope};
use crate::env::slow_path;
use crate::instrumentation::Methods;
use crate::instrumentation::selected::NO_METHOD_HANDLER;
use crate::listener::plan::{HandlerInfo, HandlerSet};
use crate::listener::tree::Tree;
use crate::report::report;
use crate::{Context, Error, EventMask, Listener, Result};

/// The creation of one listener. The first is that of the exported agent as a whole.
#[derive(Debug)]
pub(crate) struct Component {
    kind: TypeId,
    name: &'static str,
    parent: usize,
    events: EventMask,
    is_derived: bool,
    pub(super) skipped: EventMask,
    pub(super) methods: Option<Methods>,
}

impl Component {
    pub(super) fn new<L: Listener>(parent: usize) -> Self {
        let (events, is_derived) = const { (L::PLAN.events(false), !L::PLAN.fields.is_empty()) };
        let (kind, name) = (TypeId::of::<L>(), type_name::<L>());
        Self { kind, name, parent, events, is_derived, skipped: EventMask::NONE, methods: None }
    }
}

/// Finds each component in the agent: it is the next listener of its type within its parent.
pub(super) fn lay_out(tree: &Tree<'_>, components: &[Component]) -> Layout {
    let member = |&(handler, is_present): &(HandlerInfo, bool)| Member {
        event: handler.event.id(),
        is_manual: handler.manual,
        is_present,
        component: 0,
    };
    let mut layout = Layout {
        handlers: tree.handler_set.0.iter().map(member).collect(),
        listeners: tree.parts.iter().map(|part| (part.handlers.clone(), part.agent.is_some())).collect(),
        components: Vec::new(),
    };
    // For each component its parts, and for each part its innermost component.
    let (mut spans, mut owners) = (Vec::new(), vec![0; tree.parts.len()]);
    for (number, &Component { kind, parent, events, .. }) in components.iter().enumerate() {
        let is_it = |&at: &usize| owners[at] == parent && tree.parts[at].is(kind);
        let found = spans.get(parent).cloned().unwrap_or(0..tree.parts.len()).find(is_it);
        let (span, handlers) =
            found.map_or((0..0, 0..0), |at| (at..tree.parts[at].end, tree.parts[at].handlers.clone()));
        owners[span.clone()].fill(number);
        layout.handlers[handlers.clone()].iter_mut().for_each(|handler| handler.component = number);
        spans.push(span);
        layout.components.push(Scope { handlers, parent, events, strays: Vec::new() });
    }
    for (at, (part, &owner)) in tree.parts.iter().zip(&owners).enumerate() {
        let name = part.agent.filter(|_| spans[owner].start != at);
        layout.components[owner].strays.extend(name.map(|name| (part.handlers.clone(), name)));
    }
    layout
}

/// Names each component with handlers whose owner has no listener fields.
pub(super) fn report_unreached(components: &[Component]) {
    for Component { name, parent, events, .. } in &components[1..] {
        let Component { name: owner, is_derived, .. } = components[*parent];
        if !is_derived && !events.is_empty() {
            report(format_args!(
                "the handlers of `{name}` get no events: put `#[derive(Listener)]` on `{owner}`"
            ));
        }
    }
}

pub(crate) type Skip = fn(&Layout, &[Component], &mut HandlerSet) -> Result<()>;

/// Strikes off the handlers that were skipped.
pub(super) fn skip(layout: &Layout, components: &[Component], handler_set: &mut HandlerSet) -> Result<()> {
    for (component, asked) in components.iter().enumerate() {
        for event in asked.skipped.iter() {
            let reached = layout.reach(Origin::of(component), event, |_| true);
            for index in reached.context(format_args!("cannot skip {event}"))? {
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
    Ok(())
}

/// The methods that were selected for each handler.
pub(super) fn select<'a>(
    layout: &Layout,
    components: &'a [Component],
    handler_set: &HandlerSet,
) -> Result<Vec<Option<&'a Methods>>> {
    let mut selected: Vec<Option<&Methods>> = vec![None; layout.handlers.len()];
    let follows_methods = |index: usize| KINDS.contains(layout.handlers[index].event);
    let lacks_pattern = |index: usize| follows_methods(index) && !handler_set.0[index].0.selects();
    let mut lent = selected.clone();
    // A component's own choice comes before that of one around it, which began to load earlier.
    for (component, asked) in components.iter().enumerate().rev() {
        let Some(methods) = &asked.methods else { continue };
        let own = layout.components[component].handlers.clone();
        let within: Vec<_> = own.filter(|&index| lacks_pattern(index)).collect();
        let asker = layout.check_asker(Origin::of(component), &within);
        asker.context(format_args!("cannot select `{}`", methods.pattern()))?;
        within.iter().for_each(|&index| _ = selected[index].get_or_insert(methods));
        let could_have_own = asked.events.iter().any(|event| KINDS.contains(event));
        if !could_have_own && layout.beside(component, &follows_methods).is_empty() {
            return Err(Error::msg(NO_METHOD_HANDLER));
        }
        for index in layout.beside(component, &|index| within.is_empty() && lacks_pattern(index)) {
            if let Some(first) = lent[index].replace(methods).filter(|_| handler_set.0[index].1) {
                let (handler, first, second) = (handler_set.0[index].0, methods.pattern(), first.pattern());
                return Err(Error::msg(format_args!(
                    "both `{first}` and `{second}` are selected for handler `{handler}`"
                )));
            }
        }
    }
    Ok(selected.into_iter().zip(lent).map(|(own, lent)| own.or(lent)).collect())
}
