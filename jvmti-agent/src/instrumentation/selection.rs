//! One handler, the methods that it is for, and its place among the instrumentation's listeners.
#![forbid(unsafe_code)]

use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Acquire, Ordering::Relaxed};
use std::time::Duration;

use jni::objects::{JObject, JThread};
use jvmti_core::instrumentation::{Happening, KINDS, Level, Observer, ObserverId};

use super::call::{Call, Source, Timing};
use super::sites::{Shortcut, Site};
use super::{Engine, HotSpot, Methods, events, instrumentation};
use crate::install::blame;
use crate::instance::Instance;
use crate::listener::{HandlerInfo, Roster};
use crate::{Capabilities, Error, EventId, EventMask, Listener, Result};

pub(crate) const NO_METHOD_HANDLER: &str =
    "methods are selected, but the listener has no handler for `MethodEntered`, `MethodExited` or their kin";

pub(super) struct Selection {
    engine: &'static Engine,
    pub(super) methods: Methods,
    pub(super) kind: EventId,
    /// Freed when the last notification is done with it, so no other pattern's bit is ever read as this one's.
    slot: usize,
    pub(super) has_matched: AtomicBool,
}

impl Selection {
    pub(super) fn note_match(&self) {
        if !self.has_matched.load(Relaxed) {
            self.has_matched.store(true, Relaxed);
        }
    }

    /// The cheapest level that serves it. For locations, its methods are deoptimized one by one.
    fn level(&self) -> Level {
        match self.kind {
            _ if self.methods.is_interpreted => Level::Interpreter,
            EventId::METHOD_ENTERED | EventId::METHOD_EXITED | EventId::METHOD_UNWOUND => Level::Stubs,
            EventId::LOCATION_MOVED => Level::Nothing,
            _ => Level::Interpreter,
        }
    }

    /// Whether it is served by woven code, unless something else needs the interpreter.
    pub(super) fn is_woven(&self) -> bool {
        self.level() == Level::Stubs
    }

    /// Whether it is served by breakpoints, unless something else needs the interpreter.
    pub(super) fn is_deoptimized(&self) -> bool {
        self.level() == Level::Nothing
    }

    fn key(&self) -> String {
        format!("selection {}", self.slot)
    }

    #[inline(always)]
    fn wants(&self, call: &Call<'_>) -> bool {
        match call.source {
            // Read only now: before this handler was found, its slot may have been another pattern's.
            Source::Stub { selections, .. } => selections.load(Acquire) >> self.slot & 1 != 0,
            Source::Event { .. } => self.matches_by_name(call),
        }
    }

    #[inline(never)]
    fn matches_by_name(&self, call: &Call<'_>) -> bool {
        let matches = self.methods.matches(call.method.class(), call.method.name());
        matches.then(|| self.note_match()).is_some()
    }
}

impl Drop for Selection {
    fn drop(&mut self) {
        self.engine.backend().sites.free_slot(self.slot);
    }
}

struct Handler<I> {
    selection: Arc<Selection>,
    instance: I,
    index: usize,
}

impl<L: Listener, I: Deref<Target = Instance<L>> + Send + Sync> Observer<HotSpot> for Handler<I> {
    fn observe(&self, call: &Call<'_>, happening: &Happening<'_>) {
        if self.selection.wants(call) {
            events::deliver(
                &self.instance,
                self.index,
                &self.selection.methods.min_duration,
                call,
                happening,
            );
        }
    }
}

impl<L: Listener, I: Deref<Target = Instance<L>> + Send + Sync> Shortcut for Handler<I> {
    fn entered(&self, site: &Site, thread: JThread<'_>, this: JObject<'_>) {
        let call = Call {
            jvmti: &self.instance.handlers.jvmti,
            thread: &thread,
            method: &site.method,
            timing: Timing::default(),
            source: Source::Stub { this: &this, selections: &site.selections, frame: None },
        };
        events::deliver(&self.instance, self.index, &Duration::ZERO, &call, &Happening::Entered);
    }
}

/// The handlers of one listener that follow methods.
pub(crate) struct Selected {
    pub(crate) engine: &'static Engine,
    is_lasting: bool,
    handlers: Vec<(Arc<Selection>, Option<ObserverId>)>,
}

impl Selected {
    /// Starts them, or on an error none. `methods` is for those whose attribute has no pattern.
    ///
    /// The exported agent's are lasting: they stop only when its load fails, and all events with them.
    pub(crate) fn start<L, I>(
        instance: I,
        roster: &Roster,
        methods: Option<&Methods>,
        is_lasting: bool,
    ) -> Result<Option<Self>>
    where
        L: Listener,
        I: Deref<Target = Instance<L>> + Clone + Send + Sync + 'static,
    {
        let all = roster.0.iter().enumerate();
        let wanted: Vec<_> =
            all.filter(|(_, (handler, is_on))| *is_on && KINDS.contains(handler.event.id())).collect();
        if wanted.is_empty() {
            return Ok(None);
        }
        let engine = instrumentation(&instance.handlers.jvmti)?;
        let mut selected = Self { engine, is_lasting, handlers: Vec::new() };
        // In one batch, each class is retransformed once, and an entry is never woven without its exit.
        let started = engine.backend().batch(&mut || {
            let mut shortcuts = Vec::<(_, &dyn Shortcut)>::new();
            for &(index, (info, _)) in &wanted {
                let methods = methods_of(info, methods).map_err(|error| blame(info, error))?;
                let handler = |selection| Handler { selection, instance: instance.clone(), index };
                match selected.add(info.event.id(), methods, handler) {
                    Ok(selection) if is_lasting && selection.kind == EventId::METHOD_ENTERED => {
                        shortcuts.push((selection.slot, Box::leak(Box::new(handler(selection)))));
                    }
                    Err(error) if !info.optional => return Err(blame(info, error)),
                    _ => {}
                }
            }
            if is_lasting {
                engine.backend().sites.set_shortcuts(shortcuts);
            }
            Ok(())
        });
        started.inspect_err(|_| _ = selected.stop()).map(|()| Some(selected))
    }

    fn add<O: Observer<HotSpot> + 'static>(
        &mut self,
        kind: EventId,
        methods: Methods,
        observer: impl FnOnce(Arc<Selection>) -> O,
    ) -> Result<Arc<Selection>> {
        let (engine, backend) = (self.engine, self.engine.backend());
        let slot = backend.sites.take_slot(&methods)?;
        let selection = Arc::new(Selection { engine, methods, kind, slot, has_matched: false.into() });
        if selection.is_woven() {
            backend.jvmti.add_capabilities(Capabilities::RETRANSFORM_CLASSES).map_err(|error| {
                error.context("weaving needs can_retransform_classes, which must be added before ClassFileLoadHook is enabled")
            })?;
        } else if selection.is_deoptimized() {
            backend.jvmti.add_capabilities(Capabilities::GENERATE_BREAKPOINT_EVENTS)?;
        }
        backend.edit_selections(|all| all.push(Arc::clone(&selection)));
        let (observer, mask) = (observer(Arc::clone(&selection)), EventMask::of(kind));
        let id = engine.request_level(&selection.key(), selection.level()).and_then(|()| {
            if self.is_lasting {
                engine.add_lasting_listener(observer, mask).map(|()| None)
            } else {
                engine.add_listener(observer, mask).map(Some)
            }
        });
        self.handlers.push((Arc::clone(&selection), id.as_ref().ok().copied().flatten()));
        id.map(|_| selection)
            .inspect_err(|_| _ = self.handlers.pop().map(|handler| withdraw(engine, handler)))
    }

    /// Stops them, and restores the code that nothing else watches.
    pub(crate) fn stop(&mut self) -> Result<()> {
        let engine = self.engine;
        engine.backend().batch(&mut || {
            self.handlers.drain(..).map(|handler| withdraw(engine, handler)).fold(Ok(()), Result::and)
        })
    }
}

fn withdraw(engine: &Engine, (selection, id): (Arc<Selection>, Option<ObserverId>)) -> Result<()> {
    engine.backend().edit_selections(|all| all.retain(|other| !Arc::ptr_eq(other, &selection)));
    let removed = id.map_or(Ok(()), |id| engine.remove_listener(id));
    removed.and(engine.request_level(&selection.key(), Level::Nothing))
}

fn methods_of(handler: &HandlerInfo, given: Option<&Methods>) -> Result<Methods> {
    if handler.manual {
        return Err(Error::msg("it cannot be `manual`; subscribe it when it is needed"));
    }
    let methods = match (handler.methods, given) {
        (Some(pattern), _) => Methods::matching(pattern)?,
        (None, Some(methods)) => methods.clone(),
        (None, None) => {
            return Err(Error::msg(
                "it selects no methods; give it `methods = \"..\"`, or use `Load::select_methods` or `subscribe_methods`",
            ));
        }
    };
    Ok(handler.min_duration.into_iter().fold(methods, Methods::min_duration))
}
