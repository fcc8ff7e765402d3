//! What a listener says about its handlers.

use std::time::Duration;

use jvmti_core::instrumentation::KINDS;

use crate::syntax::pattern::pattern_fault;
use crate::{Event, EventId, EventInfo};

/// One `#[jvmti_event]`.
#[derive(Clone, Copy, Debug)]
pub struct HandlerInfo {
    pub(crate) name: &'static str,
    pub(crate) event: &'static EventInfo,
    pub(crate) manual: bool,
    pub(crate) optional: bool,
    pub(crate) reentrant: bool,
    pub(crate) replay: bool,
    pub(crate) methods: Option<&'static str>,
    pub(crate) min_duration: Option<Duration>,
    pub(crate) reads_this: bool,
}

impl HandlerInfo {
    /// A handler without options.
    pub const fn new(name: &'static str, event: &'static EventInfo) -> Self {
        Self {
            name,
            event,
            manual: false,
            optional: false,
            reentrant: false,
            replay: false,
            methods: None,
            min_duration: None,
            reads_this: false,
        }
    }

    /// `#[jvmti_event(manual)]`
    pub const fn manual(self) -> Self {
        Self { manual: true, ..self }
    }

    /// `#[jvmti_event(optional)]`
    pub const fn optional(self) -> Self {
        Self { optional: true, ..self }
    }

    /// `#[jvmti_event(reentrant)]`
    pub const fn reentrant(self) -> Self {
        Self { reentrant: true, ..self }
    }

    /// `#[jvmti_event(replay)]`
    #[track_caller]
    pub const fn replay(self) -> Self {
        assert!(
            crate::EventMask::REPLAYABLE.contains(self.event.id()),
            "`replay` is for ClassLoad, ClassPrepare and ThreadStart"
        );
        Self { replay: true, ..self }
    }

    /// `#[jvmti_event(methods = "..")]`
    #[track_caller]
    pub const fn methods(self, pattern: &'static str) -> Self {
        assert!(
            KINDS.contains(self.event.id()),
            "`methods` is for instrumentation's events, such as MethodEntered, MethodExited and MethodUnwound"
        );
        if let Some(fault) = pattern_fault(pattern) {
            panic!("{}", fault);
        }
        Self { methods: Some(pattern), ..self }
    }

    /// The handler's body calls `this()`.
    pub const fn reads_this(self) -> Self {
        Self { reads_this: true, ..self }
    }

    /// `#[jvmti_event(min = "..")]`
    #[track_caller]
    pub const fn min(self, duration: &str) -> Self {
        let is_timed = matches!(self.event.id(), EventId::METHOD_EXITED | EventId::METHOD_UNWOUND);
        assert!(is_timed, "`min` is for MethodExited and MethodUnwound");
        let min_duration = crate::syntax::duration::parse(duration);
        assert!(
            min_duration.is_some(),
            "`min` is a number and a unit, as in 250us or 1.5s: ns, us, ms, s, m or h"
        );
        Self { min_duration, ..self }
    }
}

/// The handlers of a listener type. It is a tree because constants cannot be concatenated.
#[derive(Debug)]
pub enum Plan {
    /// The type's own handlers.
    Handlers(&'static [HandlerInfo]),
    /// The plans of its fields.
    Group(&'static [Plan]),
}

impl Plan {
    /// How many handlers there are.
    pub(crate) const fn len(&self) -> usize {
        match *self {
            Self::Handlers(handlers) => handlers.len(),
            Self::Group(mut plans) => {
                let mut len = 0;
                while let [plan, rest @ ..] = plans {
                    (len, plans) = (len + plan.len(), rest);
                }
                len
            }
        }
    }

    /// The handler at `index`, which is below `len`.
    const fn get(&self, mut index: usize) -> &'static HandlerInfo {
        match *self {
            Self::Handlers(handlers) => &handlers[index],
            Self::Group(plans) => {
                let mut plan = 0;
                while index >= plans[plan].len() {
                    (index, plan) = (index - plans[plan].len(), plan + 1);
                }
                plans[plan].get(index)
            }
        }
    }

    /// The index, among all handlers, of the `nth` one for `event`.
    pub(crate) const fn position(&self, event: EventId, mut nth: usize) -> Option<usize> {
        let (mut index, len) = (0, self.len());
        while index < len {
            if self.get(index).event.id().as_raw() == event.as_raw() {
                let Some(left) = nth.checked_sub(1) else { return Some(index) };
                nth = left;
            }
            index += 1;
        }
        None
    }

    /// Whether any handler follows methods. An agent without one does not link the patcher.
    pub(crate) const fn has_instrumentation(&self) -> bool {
        let mut left = self.len();
        while left > 0 && !KINDS.contains(self.get(left - 1).event.id()) {
            left -= 1;
        }
        left > 0
    }

    /// Whether anything happens when the JVM goes live.
    pub(crate) const fn waits_for_life(&self) -> bool {
        self.has_replay() || self.position(crate::events::VmLive::ID, 0).is_some()
    }

    pub(crate) const fn has_replay(&self) -> bool {
        let mut left = self.len();
        while left > 0 && !self.get(left - 1).replay {
            left -= 1;
        }
        left > 0
    }
}

/// Each handler of a plan, and whether one listener value has it.
#[derive(Debug, Default)]
pub struct HandlerSet(pub(crate) Vec<(HandlerInfo, bool)>);

impl HandlerSet {
    pub(crate) fn active(&self) -> impl Iterator<Item = &HandlerInfo> {
        self.0.iter().filter(|(_, is_on)| *is_on).map(|(handler, _)| handler)
    }

    pub(super) fn add(&mut self, plan: &Plan, present: bool) {
        match plan {
            Plan::Handlers(handlers) => self.0.extend(handlers.iter().map(|&handler| (handler, present))),
            Plan::Group(plans) => plans.iter().for_each(|plan| self.add(plan, present)),
        }
    }
}
