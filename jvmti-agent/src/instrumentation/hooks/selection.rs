//! One handler, the methods that it is for, and the level that serves it.
#![forbid(unsafe_code)]

use std::collections::HashMap;
use std::ops::Deref;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use jni::objects::{JObject, JThread};
use jvmti_classfile::Hooks;
use jvmti_core::instrumentation::{Happening, Level};

use super::call::{Call, Hook, Place, Source, Timing};
use super::events;
use super::findings::Findings;
use super::need::{ALL_ARGUMENTS, LineNeed, Need};
use super::nesting::Nesting;
use super::values::{Declared, Direct};
use crate::instrumentation::Methods;
use crate::listener::delivery::Path;
use crate::listener::instance::Instance;
use crate::{Error, EventId, EventMask, Jvmti, Listener, MethodId, MethodName, Result};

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
    pub(crate) need: Need,
    pub(super) is_exported: bool,
    /// `Selected` keeps a clone, so that the listener's destructor never runs on a thread of the application.
    pub(crate) handler: Arc<dyn Handler>,
    pub(crate) findings: Findings,
    pub(crate) nesting: Option<Nesting>,
    /// Whether woven code finds the outermost calls on the stack, so that it need not tell of the short ones.
    pub(crate) looks_at_stack: bool,
    /// Whether it matches each method that the interpreter has run, where the names do not tell.
    pub(super) verdicts: Mutex<HashMap<MethodId, bool>>,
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
        if methods.is_once && kind != EventId::LINE_REACHED {
            return Err(Error::msg("`once` is for LineReached"));
        }
        let need = need(&methods, kind, if looks_at_stack { EventMask::of(kind) } else { kinds });
        if methods.is_interpreted && !need.has_plain {
            return Err(Error::msg(
                "arguments, changes, carried values and lines need woven code, not the interpreter",
            ));
        }
        let (findings, verdicts) = Default::default();
        Ok(Self {
            methods,
            kind,
            kinds,
            need,
            is_exported,
            handler,
            findings,
            nesting,
            looks_at_stack,
            verdicts,
        })
    }

    /// Whether only woven code can serve it, at any level.
    #[inline]
    pub(crate) fn is_hook(&self) -> bool {
        !self.need.has_plain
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
            EventId::METHOD_ENTERED
            | EventId::METHOD_EXITED
            | EventId::METHOD_UNWOUND
            | EventId::LINE_REACHED => Level::Stubs,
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

/// That of a handler for `kind`, which must hear of `kinds`.
fn need(methods: &Methods, kind: EventId, kinds: EventMask) -> Need {
    let (is_call, is_entry) = (CALLS.contains(kind), kind == EventId::METHOD_ENTERED);
    let arguments = if methods.has_all_arguments {
        ALL_ARGUMENTS
    } else {
        methods.arguments.len().try_into().unwrap_or(ALL_ARGUMENTS)
    };
    let hooks = Hooks {
        entry_arguments: if is_entry { arguments } else { 0 },
        end_arguments: if is_call && !is_entry { arguments } else { 0 },
        changes: methods.changes && is_call,
        carries: methods.carries && is_entry,
    };
    let line = (kind == EventId::LINE_REACHED).then(|| LineNeed {
        line: methods.place.as_ref().map(|place| place.line),
        locals: methods.locals.clone(),
        has_all_locals: methods.has_all_locals,
        keeps_this: methods.keeps_this,
    });
    let entry = kinds.contains(EventId::METHOD_ENTERED);
    Need {
        entry,
        exit: kinds.contains(EventId::METHOD_EXITED) || hooks.carries,
        unwind: kinds.contains(EventId::METHOD_UNWOUND) || hooks.carries,
        keeps_this: methods.keeps_this && is_call && !is_entry,
        min: match entry {
            // An end that has a token leaves Java anyway.
            true if hooks.carries && !methods.is_outermost => Duration::MAX,
            true => Duration::ZERO,
            false => methods.min_duration,
        },
        hooks,
        has_plain: hooks == Hooks::NONE && line.is_none() && !(methods.carries && is_call),
        lines: line.into_iter().map(Arc::new).collect(),
    }
}

pub(crate) trait Handler: Send + Sync {
    fn handle(&self, methods: &Methods, call: &Call<'_>, happening: &Happening<'_>);

    /// The call is put together here, where the compiler sees what the handler uses of it and leaves out the rest.
    fn enter(
        &self,
        entry: &LoneEntry,
        jvmti: &Jvmti,
        thread: &JThread<'_>,
        this: &JObject<'_>,
        direct: &Direct<'_>,
    );
}

/// The only handler that hears of a woven method's entries, if it needs nothing but values that come without an array.
#[derive(Clone)]
pub(crate) struct LoneEntry {
    /// The selection's, one load nearer.
    pub(super) handler: Arc<dyn Handler>,
    pub(super) selection: Arc<Selection>,
    pub(super) method: MethodName,
    pub(super) arguments: Box<[Declared]>,
}

/// A listener, and the index of one of its handlers.
impl<L: Listener, I: Deref<Target = Instance<L>> + Send + Sync> Handler for (I, usize) {
    fn handle(&self, methods: &Methods, call: &Call<'_>, happening: &Happening<'_>) {
        // The arguments of a constructor that was ended by its `super(..)` are gone.
        if call.hook.is_some() || methods.arguments.is_empty() {
            events::deliver(&self.0, (self.1, Path::Picked), methods, call, happening);
        }
    }

    fn enter(
        &self,
        entry: &LoneEntry,
        jvmti: &Jvmti,
        thread: &JThread<'_>,
        this: &JObject<'_>,
        direct: &Direct<'_>,
    ) {
        let hook = Some(&Hook::of(direct.values(&entry.arguments), direct.jni));
        let source = Source::Stub { this: Some(this), place: Place::PROBE };
        let call = Call { jvmti, thread, method: &entry.method, timing: Timing::default(), source, hook };
        events::deliver(
            &self.0,
            (self.1, Path::Direct),
            &entry.selection.methods,
            &call,
            &Happening::Entered,
        );
    }
}
