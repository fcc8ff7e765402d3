//! Starts and stops the handlers of one listener that follow methods.
#![forbid(unsafe_code)]

use std::ops::Deref;
use std::sync::Arc;

use jvmti_classfile::java_name;
use jvmti_core::instrumentation::{KINDS, Level, ObserverId};

use super::hooks::reports::Lists;
use super::hooks::selection::{Handler, Selection};
use super::woven::weaver;
use super::{Engine, Methods, instrumentation};
use crate::env::state::{EnvState, env_state};
use crate::listener::admission::blame;
use crate::listener::instance::Instance;
use crate::listener::plan::{HandlerInfo, HandlerSet};
use crate::subscriptions::coverage::Coverage;
use crate::syntax::pattern::parameters::Wanted;
use crate::{Capabilities, Error, EventId, Jvmti, Listener, Result};

pub(crate) const NO_METHOD_HANDLER: &str =
    "methods are selected, but the listener has no handler for `MethodEntered`, `MethodExited` or their kin";

/// The handlers of one listener that follow methods.
pub(crate) struct Selected {
    engine: &'static Engine,
    selections: Vec<(Arc<Selection>, Option<ObserverId>)>,
    handlers: Vec<Arc<dyn Handler>>,
}

impl Selected {
    /// Starts them, or on an error none. `methods` gives, by index, those of a handler whose attribute has no pattern.
    pub(crate) fn start<'a, L, I>(
        instance: I,
        handler_set: &HandlerSet,
        methods: &dyn Fn(usize) -> Option<&'a Methods>,
        is_exported: bool,
    ) -> Result<Option<Self>>
    where
        L: Listener,
        I: Deref<Target = Instance<L>> + Clone + Send + Sync + 'static,
    {
        let all = handler_set.0.iter().enumerate();
        let wanted: Vec<_> =
            all.filter(|(_, (handler, is_on))| *is_on && KINDS.contains(handler.event.id())).collect();
        if wanted.is_empty() {
            return Ok(None);
        }
        let engine = instrumentation(&instance.handlers.jvmti)?;
        let mut selected = Self { engine, selections: Vec::new(), handlers: Vec::new() };
        // In one batch, each class is retransformed once, and an entry is never woven without its exit.
        let started = engine.backend().batch(&mut || {
            for &(index, (info, _)) in &wanted {
                let methods = methods_of(info, methods(index)).map_err(|error| blame(info, error))?;
                let (kind, handler) = (info.event.id(), Arc::new((instance.clone(), index)));
                let selection = Selection::new(&instance.handlers.jvmti, methods, kind, is_exported, handler);
                match selection.and_then(|selection| selected.add(&instance.handlers.jvmti, selection)) {
                    Err(error) if !info.optional => return Err(blame(info, error)),
                    _ => {}
                }
            }
            Ok(())
        });
        started.inspect_err(|_| _ = selected.withdraw_all())?;
        // At start-up the application's classes are still to come.
        if is_exported && env_state(&engine.backend().jvmti) == EnvState::Live {
            engine.backend().report_unmatched(&selected.selections(), "has so far matched no method");
        }
        Ok(Some(selected))
    }

    /// The capabilities are the subscriber's, so that they go with its scope.
    fn add(&mut self, subscriber: &Jvmti, selection: Selection) -> Result<()> {
        let (engine, backend, selection) = (self.engine, self.engine.backend(), Arc::new(selection));
        if selection.is_woven() {
            weaver::take_capabilities(subscriber)?;
        } else if selection.is_deoptimized() {
            backend.jvmti.add_capabilities(Capabilities::GENERATE_BREAKPOINT_EVENTS)?;
        }
        self.handlers.push(Arc::clone(&selection.handler));
        backend.edit_selections(|all| selection.join(all));
        backend.sites.add(&selection);
        let id = engine
            .request_level(&selection.key(), selection.level())
            .and_then(|()| engine.add_counted_listener(selection.kinds));
        self.selections.push((selection, id.as_ref().ok().copied()));
        id.map(drop).inspect_err(|_| _ = self.selections.pop().map(|selection| withdraw(engine, selection)))
    }

    /// Stops them, and restores the code that nothing else watches.
    pub(crate) fn stop(&mut self) -> Result<()> {
        if env_state(&self.engine.backend().jvmti) == EnvState::Live {
            self.engine.backend().report_end(&self.selections());
        }
        self.withdraw_all()
    }

    pub(crate) fn coverage(&self) -> Box<dyn Coverage> {
        let selections = self.selections.iter().map(|(selection, _)| Arc::downgrade(selection)).collect();
        Box::new(Lists { backend: self.engine.backend(), selections })
    }

    fn selections(&self) -> Vec<Arc<Selection>> {
        self.selections.iter().map(|(selection, _)| Arc::clone(selection)).collect()
    }

    fn withdraw_all(&mut self) -> Result<()> {
        let engine = self.engine;
        engine.backend().batch(&mut || {
            self.selections.drain(..).map(|selection| withdraw(engine, selection)).fold(Ok(()), Result::and)
        })
    }

    /// After [`stop`](Self::stop), drops the handlers that nothing is calling any more. Says whether any are left.
    pub(crate) fn drop_idle(&mut self) -> bool {
        for handler in self.handlers.extract_if(.., |handler| Arc::strong_count(handler) == 1) {
            jvmti_core::__private::panics::catch_drop("a subscribed listener's destructor", || drop(handler));
        }
        !self.handlers.is_empty()
    }
}

fn withdraw(engine: &Engine, (selection, id): (Arc<Selection>, Option<ObserverId>)) -> Result<()> {
    engine.backend().edit_selections(|all| all.retain(|other| !Arc::ptr_eq(other, &selection)));
    engine.backend().sites.remove(&selection);
    let removed = id.map_or(Ok(()), |id| engine.remove_listener(id));
    removed.and(engine.request_level(&selection.key(), Level::Nothing))
}

fn methods_of(handler: &HandlerInfo, given: Option<&Methods>) -> Result<Methods> {
    if handler.manual {
        return Err(Error::msg("it cannot be `manual`; subscribe it when it is needed"));
    }
    let mut methods = match (handler.methods, handler.line, given) {
        (Some(pattern), Some(line), _) => Methods::matching(pattern)?.only_at(line)?,
        (Some(pattern), None, _) => Methods::matching(pattern)?,
        (None, Some(line), _) => Methods::at_line(line)?,
        (None, None, Some(methods)) => methods.clone(),
        (None, None, None) => {
            return Err(Error::msg(
                "it selects no methods; give it `methods = \"..\"`, or use `Load::select_methods` or `subscribe_methods`",
            ));
        }
    };
    methods.min_duration = handler.min_duration.unwrap_or(methods.min_duration);
    methods.is_outermost |= handler.outermost;
    methods.keeps_this |= handler.reads_this;
    methods.changes |= handler.changes;
    methods.is_once |= handler.once;
    // The macro goes by names, which may be those of something else.
    if !methods.is_interpreted {
        methods.has_all_arguments |= handler.reads_values && handler.event.id() != EventId::LINE_REACHED;
        methods.has_all_locals |= handler.reads_values;
        methods.carries |= handler.carries;
    }
    for (index, parameter) in handler.parameters.iter().enumerate() {
        let wanted = Wanted { name: parameter.name, descriptor: (parameter.descriptor)() };
        if handler.is_by_name {
            methods.locals.push(wanted);
        } else if let Some(fault) =
            parameter.fault(methods.pattern(), index, Some(&java_name(&wanted.descriptor)))
        {
            return Err(Error::msg(fault.as_str()));
        } else {
            methods.arguments.push(wanted);
        }
    }
    Ok(methods)
}
