//! What a listener says about its handlers.

use std::fmt;
use std::marker::PhantomData;
use std::panic::Location;
use std::time::Duration;

use jvmti_core::instrumentation::KINDS;

use super::parameters::Parameter;
use crate::syntax::pattern::pattern_fault;
use crate::syntax::pattern::place::divide_place;
use crate::syntax::sampling::Sampling;
use crate::{EventId, EventInfo, EventMask};

/// One `#[jvmti_event]`.
#[derive(Clone, Copy, Debug)]
pub struct HandlerInfo {
    name: &'static str,
    /// Where a closure was subscribed.
    pub(crate) place: Option<&'static Location<'static>>,
    pub(crate) event: &'static EventInfo,
    pub(crate) manual: bool,
    pub(crate) optional: bool,
    pub(crate) reentrant: bool,
    pub(crate) replay: bool,
    pub(crate) methods: Option<&'static str>,
    pub(crate) min_duration: Option<Duration>,
    pub(crate) sampling: Option<Sampling>,
    pub(crate) reads_this: bool,
    pub(crate) outermost: bool,
    pub(crate) line: Option<&'static str>,
    pub(crate) once: bool,
    pub(crate) changes: bool,
    pub(crate) reads_values: bool,
    pub(crate) carries: bool,
    pub(crate) parameters: &'static [Parameter],
    /// Whether those are locals, and not arguments.
    pub(crate) is_by_name: bool,
}

/// Fails the build if the handler's parameter at `index` cannot be what its pattern selects.
#[track_caller]
pub const fn check_parameter(handler: HandlerInfo, index: usize) -> HandlerInfo {
    let parameter = &handler.parameters[index];
    if handler.is_by_name {
        assert!(
            !parameter.name.is_empty(),
            "a line's parameter is a local variable, so it needs that variable's name"
        );
    } else if let Some(pattern) = handler.methods
        && let Some(fault) = parameter.fault(pattern, index, parameter.java)
    {
        panic!("{}", fault.as_str());
    }
    handler
}

impl HandlerInfo {
    /// A handler without options.
    #[track_caller]
    pub const fn new(name: &'static str, event: &'static EventInfo) -> Self {
        assert!(
            cfg!(feature = "sampling") || !matches!(event.id(), EventId::STACK_SAMPLED),
            "StackSampled needs jvmti-agent's feature `sampling`"
        );
        Self {
            name,
            place: None,
            event,
            manual: false,
            optional: false,
            reentrant: false,
            replay: false,
            methods: None,
            min_duration: None,
            sampling: None,
            reads_this: false,
            outermost: false,
            line: None,
            once: false,
            changes: false,
            reads_values: false,
            carries: false,
            parameters: &[],
            is_by_name: false,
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

    /// `#[jvmti_event(outermost)]`
    #[track_caller]
    pub const fn outermost(self) -> Self {
        assert!(self.is_for_calls(), "`outermost` is for MethodEntered, MethodExited and MethodUnwound");
        Self { outermost: true, ..self }
    }

    /// `#[jvmti_event(changes)]`
    #[track_caller]
    pub const fn changes(self) -> Self {
        assert!(self.is_for_calls(), "`changes` is for MethodEntered, MethodExited and MethodUnwound");
        Self { changes: true, ..self }
    }

    const fn is_for_calls(&self) -> bool {
        matches!(self.event.id(), EventId::METHOD_ENTERED | EventId::METHOD_EXITED | EventId::METHOD_UNWOUND)
    }

    /// `#[jvmti_event(line = "..")]`
    #[track_caller]
    pub const fn line(self, line: &'static str) -> Self {
        assert!(matches!(self.event.id(), EventId::LINE_REACHED), "`line` is for LineReached");
        if let Err(fault) = divide_place(line) {
            panic!("{}", fault);
        }
        Self { line: Some(line), ..self }
    }

    /// `#[jvmti_event(once)]`
    #[track_caller]
    pub const fn once(self) -> Self {
        assert!(matches!(self.event.id(), EventId::LINE_REACHED), "`once` is for LineReached");
        Self { once: true, ..self }
    }

    /// `#[jvmti_event(cpu = "..")]`
    #[track_caller]
    pub const fn cpu(self, interval: &str) -> Self {
        self.sampled(Sampling::cpu(interval_of(interval)))
    }

    /// `#[jvmti_event(wall = "..")]`
    #[track_caller]
    pub const fn wall(self, interval: &str) -> Self {
        self.sampled(Sampling::wall(interval_of(interval)))
    }

    #[track_caller]
    const fn sampled(self, sampling: Sampling) -> Self {
        assert!(matches!(self.event.id(), EventId::STACK_SAMPLED), "`cpu` and `wall` are for StackSampled");
        assert!(self.sampling.is_none(), "a handler takes `cpu` or `wall`; write one handler for each");
        match sampling.fault() {
            Some(fault) => panic!("{}", fault),
            None => Self { sampling: Some(sampling), ..self },
        }
    }

    /// Those after the event.
    pub const fn parameters(self, parameters: &'static [Parameter], is_by_name: bool) -> Self {
        Self { parameters, is_by_name, ..self }
    }

    /// The handler's body calls `arguments()` or `locals()`.
    pub const fn reads_values(self) -> Self {
        Self { reads_values: true, ..self }
    }

    /// The handler's body calls `carry()` or `carried()`.
    pub const fn carries(self) -> Self {
        Self { carries: true, ..self }
    }

    /// Whether its attribute says which methods it is for.
    pub(crate) const fn selects(&self) -> bool {
        self.methods.is_some() || self.line.is_some()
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

#[track_caller]
const fn interval_of(text: &str) -> Duration {
    crate::syntax::duration::parse(text)
        .expect("an interval is a number and a unit, as in 10ms: us, ms, s, m or h")
}

impl fmt::Display for HandlerInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)?;
        self.place.map_or(Ok(()), |place| write!(f, " at {place}"))
    }
}

/// The handlers that a listener type can have. It is a tree because constants cannot be concatenated.
#[derive(Debug)]
pub struct Plan {
    /// Those of the listeners within it, which come first.
    pub fields: &'static [Plan],
    /// Its own.
    pub handlers: &'static [HandlerInfo],
    /// Whether the type has an `Agent::load` that its author wrote.
    pub is_agent: bool,
}

impl Plan {
    /// That of listeners in a row.
    pub const fn of(fields: &'static [Plan]) -> Self {
        Self { fields, handlers: &[], is_agent: false }
    }

    /// How many handlers there are.
    pub(crate) const fn len(&self) -> usize {
        let (mut len, mut fields) = (self.handlers.len(), self.fields);
        while let [field, rest @ ..] = fields {
            (len, fields) = (len + field.len(), rest);
        }
        len
    }

    /// How many of the types have a `load` of their own.
    pub(crate) const fn agents(&self) -> usize {
        let (mut agents, mut fields) = (self.is_agent as usize, self.fields);
        while let [field, rest @ ..] = fields {
            (agents, fields) = (agents + field.agents(), rest);
        }
        agents
    }

    /// The events of all handlers, or of those marked `replay`.
    pub(crate) const fn events(&self, only_replayed: bool) -> EventMask {
        let (mut events, mut fields, mut handlers) = (EventMask::NONE, self.fields, self.handlers);
        while let [field, rest @ ..] = fields {
            (events, fields) = (events.union(field.events(only_replayed)), rest);
        }
        while let [handler, rest @ ..] = handlers {
            if handler.replay || !only_replayed {
                events = events.union(EventMask::of(handler.event.id()));
            }
            handlers = rest;
        }
        events
    }

    pub(crate) const fn handles(&self, event: EventId) -> bool {
        self.events(false).contains(event)
    }

    /// Whether any handler follows methods. An agent without one does not link the weaver.
    pub(crate) const fn has_instrumentation(&self) -> bool {
        let others = self.events(false).without(KINDS);
        !self.events(false).without(others).is_empty()
    }

    /// Whether anything happens when the JVM goes live.
    pub(crate) const fn waits_for_life(&self) -> bool {
        self.has_replay() || self.handles(EventId::VM_LIVE)
    }

    pub(crate) const fn has_replay(&self) -> bool {
        !self.events(true).is_empty()
    }
}

/// `IsAgent::<T>::YES` is this constant unless `T` is an `Agent`, for which there is an inherent one.
pub trait NotAgent {
    /// False.
    const YES: bool = false;
}

/// Tells a macro whether its type is an `Agent`.
#[derive(Debug)]
pub struct IsAgent<T>(PhantomData<T>);

impl<T> NotAgent for IsAgent<T> {}

/// Each handler of one listener value, and whether it is there.
#[derive(Debug, Default)]
pub(crate) struct HandlerSet(pub(crate) Vec<(HandlerInfo, bool)>);

impl HandlerSet {
    pub(crate) fn active(&self) -> impl Iterator<Item = &HandlerInfo> {
        self.0.iter().filter(|(_, is_on)| *is_on).map(|(handler, _)| handler)
    }
}
