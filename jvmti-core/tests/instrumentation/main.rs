//! `Instrumentation` over a back end that records what it is asked.

mod deoptimizing;
mod listeners;
mod model;
mod shadow;

use std::sync::{Arc, Mutex};
use std::{mem, ptr};

use jni::objects::{JObject, JThread};
use jvmti_core::instrumentation::{Activation, Backend, Happening, Instrumentation, Level, Observer};
use jvmti_core::{Error, EventId, Frame, MethodId, Result};

type Engine = Instrumentation<Recorder>;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Asked {
    Level(Level),
    Deoptimized(MethodId, bool),
    Allocations(bool),
    Listeners(EventId, bool),
    Handlers(bool),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Fault {
    #[default]
    None,
    /// Every call that can fail does, except `settle`.
    Refuse,
    /// This kind alone is refused.
    Kind(EventId),
    Settle,
}

#[derive(Default)]
struct Recorder {
    granted: Mutex<Vec<Asked>>,
    fault: Mutex<Fault>,
}

impl Recorder {
    fn ask(&self, asked: Asked) -> Result<()> {
        self.unless(Fault::Refuse).map(|()| self.note(asked))
    }

    fn unless(&self, fault: Fault) -> Result<()> {
        if *self.fault.lock().unwrap() == fault { Err(Error::msg("refused")) } else { Ok(()) }
    }

    fn note(&self, asked: Asked) {
        // Gives a racing thread its chance.
        std::thread::yield_now();
        self.granted.lock().unwrap().push(asked);
    }

    fn set_fault(&self, fault: Fault) {
        *self.fault.lock().unwrap() = fault;
    }

    fn take(&self) -> Vec<Asked> {
        mem::take(&mut self.granted.lock().unwrap())
    }
}

impl Backend for Recorder {
    type Call<'a> = Call;

    fn set_level(&self, level: Level) -> Result<()> {
        self.ask(Asked::Level(level))
    }

    fn set_deoptimized(&self, method: MethodId, is_deoptimized: bool) -> Result<()> {
        self.ask(Asked::Deoptimized(method, is_deoptimized))
    }

    fn set_allocations_instrumented(&self, is_instrumented: bool) -> Result<()> {
        self.ask(Asked::Allocations(is_instrumented))
    }

    fn first_listener(&self, kind: EventId) -> Result<()> {
        self.unless(Fault::Kind(kind))?;
        self.ask(Asked::Listeners(kind, true))
    }

    fn last_listener(&self, kind: EventId) {
        self.note(Asked::Listeners(kind, false));
    }

    fn use_alternative_handlers(&self, is_active: bool) {
        self.note(Asked::Handlers(is_active));
    }

    fn settle(&self) -> Result<()> {
        self.unless(Fault::Settle)
    }
}

#[derive(Default)]
struct Call(JThread<'static>);

impl Activation for Call {
    fn thread(&self) -> &JThread<'_> {
        &self.0
    }

    fn this(&self) -> Result<Option<&JObject<'_>>> {
        Ok(None)
    }

    fn frame(&self) -> Result<Frame> {
        Ok(Frame::new(method(0), 7))
    }
}

struct Closure<F>(F);

impl<F: Fn(&Call, &Happening<'_>) + Send + Sync> Observer<Recorder> for Closure<F> {
    fn observe(&self, call: &Call, happening: &Happening<'_>) {
        self.0(call, happening);
    }
}

/// The numbers of the listeners that were called.
#[derive(Clone, Default)]
struct Heard(Arc<Mutex<Vec<usize>>>);

impl Heard {
    fn listener<F: Fn() + Send + Sync>(&self, number: usize, then: F) -> impl Observer<Recorder> + use<F> {
        let heard = self.clone();
        Closure(move |_: &Call, _: &Happening<'_>| {
            heard.0.lock().unwrap().push(number);
            then();
        })
    }

    fn of(&self, engine: &Engine, happening: &Happening<'_>) -> Vec<usize> {
        engine.notify(&Call::default(), happening);
        mem::take(&mut self.0.lock().unwrap())
    }
}

fn method(number: usize) -> MethodId {
    // SAFETY: the recorder only compares ids.
    unsafe { MethodId::from_raw(ptr::without_provenance_mut(8 + 8 * number)) }
}

struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % limit
    }
}
