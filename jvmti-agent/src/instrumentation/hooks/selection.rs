//! One handler, the methods that it is for, and the level that serves it.
#![forbid(unsafe_code)]

use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use jvmti_core::instrumentation::{Happening, Level};

use super::call::Call;
use super::events;
use crate::instrumentation::{Engine, Methods};
use crate::listener::instance::Instance;
use crate::{EventId, Listener, MethodName};

pub(crate) struct Selection {
    pub(crate) methods: Methods,
    pub(crate) kind: EventId,
    pub(crate) has_matched: AtomicBool,
    pub(crate) is_exported: bool,
    /// `Selected` keeps a clone, so that the listener's destructor never runs on a thread of the application.
    pub(crate) handler: Arc<dyn Handler>,
}

impl Selection {
    pub(crate) fn note_match(&self) {
        if !self.has_matched.load(Relaxed) {
            self.has_matched.store(true, Relaxed);
        }
    }

    pub(crate) fn matches(&self, method: &MethodName) -> bool {
        self.methods.matches(method.class(), method.name())
    }

    /// Adds it to a list in the order of delivery, in which the exported agent comes first.
    pub(crate) fn join(self: &Arc<Self>, list: &mut Vec<Arc<Self>>) {
        let place = list.partition_point(|other| other.is_exported || !self.is_exported);
        list.insert(place, Arc::clone(self));
    }

    #[inline(always)]
    pub(crate) fn deliver(&self, call: &Call<'_>, happening: &Happening<'_>) {
        self.handler.handle(&self.methods, call, happening);
    }

    /// The cheapest level that serves it. For locations, its methods are deoptimized one by one.
    pub(crate) fn level(&self) -> Level {
        match self.kind {
            _ if self.methods.is_interpreted => Level::Interpreter,
            EventId::METHOD_ENTERED | EventId::METHOD_EXITED | EventId::METHOD_UNWOUND => Level::Stubs,
            EventId::LOCATION_MOVED => Level::Nothing,
            _ => Level::Interpreter,
        }
    }

    /// Whether it is served by woven code, unless something else needs the interpreter.
    pub(crate) fn is_woven(&self) -> bool {
        self.level() == Level::Stubs
    }

    /// Whether it is served by breakpoints, unless something else needs the interpreter.
    pub(crate) fn is_deoptimized(&self) -> bool {
        self.level() == Level::Nothing
    }

    pub(crate) fn key(&self) -> String {
        format!("selection {self:p}")
    }
}

pub(crate) trait Handler: Send + Sync {
    fn handle(&self, methods: &Methods, call: &Call<'_>, happening: &Happening<'_>);
}

/// A listener, and the index of one of its handlers.
impl<L: Listener, I: Deref<Target = Instance<L>> + Send + Sync> Handler for (I, usize) {
    fn handle(&self, methods: &Methods, call: &Call<'_>, happening: &Happening<'_>) {
        events::deliver(&self.0, self.1, methods, call, happening);
    }
}

/// Tells of something that no woven code reported, so each selection is matched by name.
pub(crate) fn notify(engine: &Engine, call: &Call<'_>, happening: &Happening<'_>) {
    for selection in engine.backend().selections.load().iter() {
        if selection.kind == happening.kind() && selection.matches(call.method) {
            selection.note_match();
            selection.deliver(call, happening);
        }
    }
    engine.notify(call, happening);
}
