//! One handler, the methods that it is for, and the level that serves it.
#![forbid(unsafe_code)]

use std::collections::HashMap;
use std::ops::Deref;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use jvmti_core::instrumentation::{Happening, Level};

use super::call::Call;
use super::events;
use super::findings::Findings;
use super::nesting::Nesting;
use crate::instrumentation::Methods;
use crate::listener::instance::Instance;
use crate::{Error, EventId, EventMask, Jvmti, Listener, MethodId, Result};

const CALLS: EventMask = EventMask::of(EventId::METHOD_ENTERED)
    .union(EventMask::of(EventId::METHOD_EXITED))
    .union(EventMask::of(EventId::METHOD_UNWOUND));

/// From this minimum on, a look at the stack is cheap beside a call that is reported.
const LONG_CALL: Duration = Duration::from_millis(1);

pub(crate) struct Selection {
    pub(crate) methods: Methods,
    pub(crate) kind: EventId,
    /// Its own kind, and those that tell which calls are outermost.
    pub(crate) kinds: EventMask,
    is_exported: bool,
    /// `Selected` keeps a clone, so that the listener's destructor never runs on a thread of the application.
    pub(crate) handler: Arc<dyn Handler>,
    pub(crate) findings: Findings,
    pub(crate) nesting: Option<Nesting>,
    /// Whether woven code finds the outermost calls on the stack, so that it need not tell of the short ones.
    pub(crate) looks_at_stack: bool,
    /// Whether it matches each method that the interpreter has run, where the names do not tell.
    pub(super) verdicts: Mutex<HashMap<MethodId, bool>>,
}

/// The stubs that a method needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Need {
    pub(crate) entry: bool,
    pub(crate) exit: bool,
    pub(crate) unwind: bool,
    pub(crate) keeps_this: bool,
    /// The end of a shorter call stays in Java.
    pub(crate) min: Duration,
}

impl Need {
    /// `None` without a selection.
    pub(crate) fn of<'a>(selections: impl Iterator<Item = &'a Arc<Selection>>) -> Option<Self> {
        selections.map(|selection| selection.need()).reduce(Self::and)
    }

    pub(crate) fn serves(self, selection: &Selection) -> bool {
        self.and(selection.need()) == self
    }

    /// Whether each call's entry and its end both leave Java.
    pub(crate) fn is_paired(self) -> bool {
        self.entry && self.exit && self.unwind && self.min.is_zero()
    }

    fn and(self, other: Self) -> Self {
        let mins = [self, other].into_iter().filter(|need| need.exit || need.unwind).map(|need| need.min);
        Self {
            entry: self.entry || other.entry,
            exit: self.exit || other.exit,
            unwind: self.unwind || other.unwind,
            keeps_this: self.keeps_this || other.keeps_this,
            min: mins.min().unwrap_or_default(),
        }
    }
}

impl Selection {
    pub(crate) fn new(
        jvmti: &Jvmti,
        methods: Methods,
        kind: EventId,
        is_exported: bool,
        handler: Arc<dyn Handler>,
    ) -> Result<Self> {
        if methods.is_outermost && !CALLS.contains(kind) {
            return Err(Error::msg("`outermost` is for MethodEntered, MethodExited and MethodUnwound"));
        }
        let nesting = methods.is_outermost.then(|| Nesting::new(jvmti)).transpose()?;
        let kinds = if methods.is_outermost { CALLS } else { EventMask::of(kind) };
        let looks_at_stack =
            methods.is_outermost && kind != EventId::METHOD_ENTERED && methods.min_duration >= LONG_CALL;
        let (findings, verdicts) = Default::default();
        Ok(Self { methods, kind, kinds, is_exported, handler, findings, nesting, looks_at_stack, verdicts })
    }

    fn need(&self) -> Need {
        let has = |kind| if self.looks_at_stack { self.kind == kind } else { self.kinds.contains(kind) };
        let entry = has(EventId::METHOD_ENTERED);
        let min = if entry { Duration::ZERO } else { self.methods.min_duration };
        let keeps_this = self.methods.keeps_this && self.kind != EventId::METHOD_ENTERED;
        Need {
            entry,
            exit: has(EventId::METHOD_EXITED),
            unwind: has(EventId::METHOD_UNWOUND),
            keeps_this,
            min,
        }
    }

    /// Adds it to a list in the order of delivery, in which the exported agent comes first.
    pub(crate) fn join(self: &Arc<Self>, list: &mut Vec<Arc<Self>>) {
        let place = list.partition_point(|other| other.is_exported || !self.is_exported);
        list.insert(place, Arc::clone(self));
    }

    /// Takes each of its `kinds` in its methods.
    #[inline(always)]
    pub(crate) fn deliver(&self, call: &Call<'_>, happening: &Happening<'_>) {
        let is_wanted = self.nesting.as_ref().is_none_or(|nesting| nesting.is_outermost(call, happening));
        if is_wanted && self.kind == happening.kind() {
            self.handler.handle(&self.methods, call, happening);
        }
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
