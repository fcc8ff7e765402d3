//! The interpreter level: JVMTI's own events, turned into instrumentation's.
#![forbid(unsafe_code)]

use std::cell::OnceCell;
use std::sync::atomic::Ordering::Relaxed;

use jni::objects::JThread;
use jvmti_core::instrumentation::{FieldRef, Happening, ShadowStack};

use super::call::{Call, PROBE_FRAMES, Source, Timing};
use super::probes::Stub;
use super::{Engine, HotSpot, constructors, weaver};
use crate::events::{
    Breakpoint, Exception, ExceptionCatch, FieldAccess, FieldModification, MethodEntry, MethodExit,
    SingleStep,
};
use crate::{
    Capabilities, ErrorCode, EventId, Frame, Jvmti, MethodId, MethodName, Result, Subscribe, Subscription,
};

/// What the level needs for methods, with their `this` and the exception that unwinds them.
pub(super) const CAPABILITIES: Capabilities = Capabilities::GENERATE_METHOD_ENTRY_EVENTS
    .union(Capabilities::GENERATE_METHOD_EXIT_EVENTS)
    .union(Capabilities::GENERATE_EXCEPTION_EVENTS)
    .union(Capabilities::ACCESS_LOCAL_VARIABLES);

pub(super) const CALL_KINDS: [EventId; 3] =
    [EventId::METHOD_ENTERED, EventId::METHOD_EXITED, EventId::METHOD_UNWOUND];

/// By name, because a retransformation gives a running frame another id.
type Stack = ShadowStack<Entry, MethodName>;

struct Entry {
    start: i64,
    /// Tells woven code from the method's own.
    length: Option<i64>,
}

/// One thread's calls whose entry the interpreter has reported.
#[derive(Default)]
pub(super) struct Calls {
    stack: Stack,
    period: usize,
}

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
pub(super) enum Feed {
    Methods,
    Steps,
    Breakpoints,
    Reads,
    Writes,
    Catches,
}

impl Feed {
    pub(super) fn subscribe(self, engine: &'static Engine) -> Result<Vec<Subscription>> {
        let jvmti = &engine.backend().jvmti;
        let is_interpreting = move || engine.backend().is_interpreting.load(Relaxed);
        macro_rules! feed {
            (|$event:ident: $ty:ty| $happening:expr) => {
                jvmti.subscribe(move |$event: &$ty| {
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
                    jvmti.subscribe(move |event: &Exception| thrown(engine, event))?,
                    jvmti.subscribe(move |event: &MethodExit| left(engine, event))?,
                    jvmti.subscribe(move |event: &MethodEntry| entered(engine, event))?,
                ]
            }
            // Both are on while the level changes, and only one may speak.
            Self::Steps => vec![feed!(|event: SingleStep| is_interpreting().then_some(Happening::Moved))],
            Self::Breakpoints => {
                vec![feed!(|event: Breakpoint| (!is_interpreting()).then_some(Happening::Moved))]
            }
            Self::Reads => vec![feed!(|event: FieldAccess| {
                Some(Happening::FieldRead(FieldRef::new(event.field_class(), event.object(), event.field())))
            })],
            Self::Writes => vec![feed!(|event: FieldModification| {
                let field = FieldRef::new(event.field_class(), event.object(), event.field());
                Some(Happening::FieldWritten(field, event.new_value()))
            })],
            Self::Catches => vec![feed!(|event: ExceptionCatch| event.exception().map(Happening::Caught))],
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
    super::selection::notify(engine, &Call { jvmti, thread, method: &method, timing, source }, happening);
    Ok(())
}

/// Whether the stubs level would report this method. With other listeners than selections, it would report any.
fn is_watched(engine: &Engine, method: MethodId) -> Result<bool> {
    let jvmti = &engine.backend().jvmti;
    Ok(CALL_KINDS.into_iter().any(|kind| engine.has_listeners(kind))
        && weaver::is_watchable(jvmti.method_name(method)?.class())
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

/// While the level changes, a woven method has JVMTI's events too. If its entry was reported from there, this says so,
/// and leaves its end to the stubs. Each stub calls it, since a method may have only some of them.
#[inline(always)]
pub(super) fn hand_over(stub: Stub<'_>) -> bool {
    #[inline(never)]
    fn take(stub: Stub<'_>) -> Option<bool> {
        let backend = stub.engine.backend();
        // The level may have dropped between JVMTI's event and the stub, so only the thread knows.
        backend.with_thread(|thread| thread.calls.stack.is_empty()).filter(|is_empty| !is_empty)?;
        let (height, (method, length)) =
            (constructors::height(stub)?, running_code(&backend.jvmti, stub.thread, PROBE_FRAMES).ok()?);
        // Not `with_calls`: a new period may have begun since the event too.
        backend.with_thread(|thread| {
            let calls = &mut thread.calls.stack;
            let entry = calls.pop(height, method);
            // Spares the thread's later stubs this look at its stack.
            if !backend.is_interpreting.load(Relaxed) {
                *calls = Stack::default();
            }
            // An entry with other code is that of an earlier call, whose end was missed.
            entry.is_some_and(|entry| entry.length == length)
        })
    }
    has_followed_calls(stub.engine) && take(stub) == Some(true)
}

#[inline(always)]
fn has_followed_calls(engine: &Engine) -> bool {
    engine.backend().period.load(Relaxed) > 0
}

/// A frame's method, and the length of its code.
fn running_code(jvmti: &Jvmti, thread: &JThread<'_>, depth: usize) -> Result<(MethodName, Option<i64>)> {
    loop {
        let method = jvmti.frame(thread, depth)?.method();
        let length = jvmti.method_location(method)?.map(|code| *code.end());
        // A retransformation gives the id to the new code, and the frame another.
        if jvmti.frame(thread, depth)?.method() == method {
            return Ok((jvmti.method_name(method)?, length));
        }
    }
}

/// Whether an error only says that a breakpoint or a watch is as it should be already, or that its class is gone.
pub(super) fn is_harmless(error: &crate::Error) -> bool {
    matches!(error.code(), Some(ErrorCode::DUPLICATE | ErrorCode::NOT_FOUND | ErrorCode::INVALID_METHODID))
}
