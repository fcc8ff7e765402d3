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
use crate::instrumentation::hooks::call::{Call, Place, Source, Timing};
use crate::instrumentation::hooks::thread_state::{Calls, Entry};
use crate::instrumentation::hooks::watchable;
use crate::instrumentation::{Engine, HotSpot};
use crate::subscriptions::listen;
use crate::{Capabilities, EventId, Frame, Jvmti, MethodId, Result, Subscription};

/// What the level needs for methods, with their `this` and the exception that unwinds them.
pub(crate) const CAPABILITIES: Capabilities = Capabilities::GENERATE_METHOD_ENTRY_EVENTS
    .union(Capabilities::GENERATE_METHOD_EXIT_EVENTS)
    .union(Capabilities::GENERATE_EXCEPTION_EVENTS)
    .union(Capabilities::ACCESS_LOCAL_VARIABLES);

pub(crate) const CALL_KINDS: [EventId; 3] =
    [EventId::METHOD_ENTERED, EventId::METHOD_EXITED, EventId::METHOD_UNWOUND];

fn with_calls<T>(backend: &HotSpot, f: impl FnOnce(&mut Vec<Entry>) -> T) -> Option<T> {
    let period = backend.period.load(Relaxed);
    backend.with_thread(|thread| {
        if thread.calls.period != period {
            thread.calls = Calls { stack: Vec::new(), period };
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
                        notify(
                            engine,
                            $event.thread(),
                            frame.method(),
                            Place::Known(frame),
                            Timing::default(),
                            &happening,
                        )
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
            Self::Catches => vec![listen(jvmti, move |event: &ExceptionCatch| caught(engine, event))?],
        })
    }
}

fn notify(
    engine: &Engine,
    thread: &JThread<'_>,
    method: MethodId,
    place: Place,
    timing: Timing,
    happening: &Happening<'_>,
) -> Result<()> {
    let jvmti = &engine.backend().jvmti;
    let method = jvmti.method_name(method)?;
    let is_unfinished = method.name() == "<init>" && !matches!(happening, Happening::Exited(_));
    let source = Source::Event { place, this: &if is_unfinished { None.into() } else { OnceCell::new() } };
    crate::instrumentation::hooks::matching::notify(
        engine,
        &Call { jvmti, thread, method: &method, timing, source, hook: None },
        happening,
    );
    Ok(())
}

/// Whether the stubs level would report this method. With other listeners than selections, it would report any.
fn is_watched(engine: &Engine, method: MethodId) -> Result<bool> {
    const BRIDGE: u16 = 0x40;
    const NATIVE: u16 = 0x100;
    let jvmti = &engine.backend().jvmti;
    Ok(CALL_KINDS.into_iter().any(|kind| engine.has_listeners(kind))
        && watchable::is_watchable(jvmti.method_name(method)?.class())
        && jvmti.method_modifiers(method)?.as_raw() & (BRIDGE | NATIVE) == 0)
}

fn entered(engine: &Engine, event: &MethodEntry) -> Result<()> {
    let (jvmti, method) = (event.jvmti(), event.method());
    if !is_watched(engine, method)? {
        return Ok(());
    }
    let place = Place::Known(Frame::new(method, 0));
    notify(engine, event.thread(), method, place, Timing::default(), &Happening::Entered)?;
    let (name, length) = (jvmti.method_name(method)?, code_length(jvmti, event.thread(), 0, Some(method))?);
    let entry = Entry { method: name, start: jvmti.time()?, length, is_handed_over: false };
    with_calls(engine.backend(), |calls| calls.push(entry));
    Ok(())
}

fn left(engine: &Engine, event: &MethodExit) -> Result<()> {
    let (backend, jvmti, method) = (engine.backend(), event.jvmti(), event.method());
    if !is_watched(engine, method)? {
        return Ok(());
    }
    let (now, name) = (jvmti.time()?, jvmti.method_name(method)?);
    let popped = with_calls(backend, |calls| {
        // A frame that a debugger has popped has no end, so its entry may be in the way.
        calls.truncate(calls.iter().rposition(|entry| entry.method == name)? + 1);
        calls.pop()
    });
    // Like the stubs, this says nothing of a call that was running before.
    let Some(Entry { start, is_handed_over: false, .. }) = popped.flatten() else { return Ok(()) };
    let tell = |happening: &Happening<'_>| {
        notify(
            engine,
            event.thread(),
            method,
            Place::TOP,
            Timing::new(start, now.wrapping_sub(start)),
            happening,
        )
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
    if engine.has_listeners(EventId::METHOD_UNWOUND) || engine.has_listeners(EventId::EXCEPTION_CAUGHT) {
        let exception = event.jvmti().weak_ref(event.exception())?;
        let frame = Frame::new(event.method(), event.location());
        engine.backend().with_thread(|thread| {
            (thread.thrown, thread.throw_frame) = (Some(exception.into()), Some(frame))
        });
    }
    Ok(())
}

fn caught(engine: &Engine, event: &ExceptionCatch) -> Result<()> {
    let Some(exception) = event.exception() else { return Ok(()) };
    let last = engine.backend().with_thread(|thread| thread.thrown.clone().zip(thread.throw_frame)).flatten();
    // Another may have been thrown on the way here, as by a loader that looks for the catch block's class.
    let throw_frame =
        last.filter(|(thrown, _)| thrown.refers_to(exception).unwrap_or(false)).map(|(_, frame)| frame);
    let place = Place::Catch(Frame::new(event.method(), event.location()), throw_frame);
    notify(engine, event.thread(), event.method(), place, Timing::default(), &Happening::Caught(exception))
}

/// The length of the code that a frame runs. `method` is the frame's, if that is known.
pub(crate) fn code_length(
    jvmti: &Jvmti,
    thread: &JThread<'_>,
    depth: usize,
    method: Option<MethodId>,
) -> Result<Option<i64>> {
    let running = || jvmti.frame(thread, depth).map(|frame| frame.method());
    let mut method = method.map_or_else(running, Ok)?;
    loop {
        let length = jvmti.method_location(method)?.map(|code| *code.end());
        // A retransformation gives the id to the new code, and the frame another.
        if std::mem::replace(&mut method, running()?) == method {
            return Ok(length);
        }
    }
}
