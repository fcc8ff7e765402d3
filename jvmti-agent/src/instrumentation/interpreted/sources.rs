//! The interpreter level: JVMTI's own events, turned into instrumentation's.
#![forbid(unsafe_code)]

use std::cell::OnceCell;
use std::sync::atomic::Ordering::Relaxed;

use jni::objects::JThread;
use jvmti_core::instrumentation::{FieldRef, Happening};

use crate::events::{
    Breakpoint, Exception, ExceptionCatch, FieldAccess, FieldModification, MethodEntry, MethodExit,
    SingleStep,
};
use crate::instrumentation::hooks::call::{Call, Source, Timing};
use crate::instrumentation::hooks::thread_state::{Calls, Entry, Stack};
use crate::instrumentation::hooks::watchable;
use crate::instrumentation::{Engine, HotSpot};
use crate::subscriptions::listen;
use crate::{Capabilities, EventId, Frame, Jvmti, MethodId, MethodName, Result, Subscription};

/// What the level needs for methods, with their `this` and the exception that unwinds them.
pub(crate) const CAPABILITIES: Capabilities = Capabilities::GENERATE_METHOD_ENTRY_EVENTS
    .union(Capabilities::GENERATE_METHOD_EXIT_EVENTS)
    .union(Capabilities::GENERATE_EXCEPTION_EVENTS)
    .union(Capabilities::ACCESS_LOCAL_VARIABLES);

pub(crate) const CALL_KINDS: [EventId; 3] =
    [EventId::METHOD_ENTERED, EventId::METHOD_EXITED, EventId::METHOD_UNWOUND];

fn with_calls<T>(backend: &HotSpot, f: impl FnOnce(&mut Stack) -> T) -> Option<T> {
    let period = backend.period.load(Relaxed);
    backend.with_thread(|thread| {
        if thread.calls.period != period {
            thread.calls = Calls { stack: Stack::default(), period };
        }
        f(&mut thread.calls.stack)
    })
}

/// One of the JVM's events, or a group of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum EventSource {
    Methods,
    Steps,
    Breakpoints,
    Reads,
    Writes,
    Catches,
}

impl EventSource {
    pub(crate) fn subscribe(self, engine: &'static Engine) -> Result<Vec<Subscription>> {
        let jvmti = &engine.backend().jvmti;
        let is_interpreting = move || engine.backend().is_interpreting.load(Relaxed);
        macro_rules! source {
            (|$event:ident: $ty:ty| $happening:expr) => {
                listen(jvmti, move |$event: &$ty| {
                    let frame = Frame::new($event.method(), $event.location());
                    $happening.map_or(Ok(()), |happening| {
                        notify(engine, $event.thread(), frame, Timing::default(), &happening)
                    })
                })?
            };
        }
        Ok(match self {
            Self::Methods => {
                engine.backend().keep_thread_state()?;
                // Exits first, so that no entry is reported whose exit would be missed.
                vec![
                    listen(jvmti, move |event: &Exception| thrown(engine, event))?,
                    listen(jvmti, move |event: &MethodExit| left(engine, event))?,
                    listen(jvmti, move |event: &MethodEntry| entered(engine, event))?,
                ]
            }
            // Both are on while the level changes, and only one may speak.
            Self::Steps => vec![source!(|event: SingleStep| is_interpreting().then_some(Happening::Moved))],
            Self::Breakpoints => {
                vec![source!(|event: Breakpoint| (!is_interpreting()).then_some(Happening::Moved))]
            }
            Self::Reads => vec![source!(|event: FieldAccess| {
                Some(Happening::FieldRead(FieldRef::new(event.field_class(), event.object(), event.field())))
            })],
            Self::Writes => vec![source!(|event: FieldModification| {
                let field = FieldRef::new(event.field_class(), event.object(), event.field());
                Some(Happening::FieldWritten(field, event.new_value()))
            })],
            Self::Catches => vec![source!(|event: ExceptionCatch| event.exception().map(Happening::Caught))],
        })
    }
}

fn notify(
    engine: &Engine,
    thread: &JThread<'_>,
    frame: Frame,
    timing: Timing,
    happening: &Happening<'_>,
) -> Result<()> {
    let jvmti = &engine.backend().jvmti;
    let method = jvmti.method_name(frame.method())?;
    let source = Source::Event { frame, this: &OnceCell::new() };
    crate::instrumentation::hooks::selection::notify(
        engine,
        &Call { jvmti, thread, method: &method, timing, source },
        happening,
    );
    Ok(())
}

/// Whether the stubs level would report this method. With other listeners than selections, it would report any.
fn is_watched(engine: &Engine, method: MethodId) -> Result<bool> {
    let jvmti = &engine.backend().jvmti;
    Ok(CALL_KINDS.into_iter().any(|kind| engine.has_listeners(kind))
        && watchable::is_watchable(jvmti.method_name(method)?.class())
        && !jvmti.is_method_native(method)?)
}

fn entered(engine: &Engine, event: &MethodEntry) -> Result<()> {
    let (jvmti, method) = (event.jvmti(), event.method());
    if !is_watched(engine, method)? {
        return Ok(());
    }
    let height = jvmti.frame_count(event.thread())?;
    notify(engine, event.thread(), Frame::new(method, 0), Timing::default(), &Happening::Entered)?;
    let (name, length) = running_code(jvmti, event.thread(), 0)?;
    let start = jvmti.time()?;
    with_calls(engine.backend(), |calls| calls.push(height, name, Entry { start, length }));
    Ok(())
}

fn left(engine: &Engine, event: &MethodExit) -> Result<()> {
    let (backend, jvmti, method) = (engine.backend(), event.jvmti(), event.method());
    if !is_watched(engine, method)? {
        return Ok(());
    }
    let (height, now) = (jvmti.frame_count(event.thread())?, jvmti.time()?);
    let name = jvmti.method_name(method)?;
    let popped = with_calls(backend, |calls| calls.pop(height, name));
    // Like the stubs, this says nothing of a call that was running before.
    let Some(Entry { start, .. }) = popped.flatten() else { return Ok(()) };
    let frame = jvmti.frame(event.thread(), 0)?;
    let tell = |happening: &Happening<'_>| {
        notify(engine, event.thread(), frame, Timing::new(start, now.wrapping_sub(start)), happening)
    };
    match event.return_value()? {
        Some(value) => tell(&Happening::Exited(value)),
        None => {
            let thrown = backend.with_thread(|thread| thread.thrown.clone()).flatten();
            let exception = thrown.map(|thrown| thrown.upgrade()).transpose()?.flatten();
            tell(&Happening::Unwound(exception.as_deref()))
        }
    }
}

/// MethodExit does not say which exception ends a method. The reference is weak, as nothing says when that is over.
fn thrown(engine: &Engine, event: &Exception) -> Result<()> {
    if engine.has_listeners(EventId::METHOD_UNWOUND) {
        let exception = event.jvmti().weak_ref(event.exception())?;
        engine.backend().with_thread(|thread| thread.thrown = Some(exception.into()));
    }
    Ok(())
}

/// A frame's method, and the length of its code.
pub(crate) fn running_code(
    jvmti: &Jvmti,
    thread: &JThread<'_>,
    depth: usize,
) -> Result<(MethodName, Option<i64>)> {
    loop {
        let method = jvmti.frame(thread, depth)?.method();
        let length = jvmti.method_location(method)?.map(|code| *code.end());
        // A retransformation gives the id to the new code, and the frame another.
        if jvmti.frame(thread, depth)?.method() == method {
            return Ok((jvmti.method_name(method)?, length));
        }
    }
}
