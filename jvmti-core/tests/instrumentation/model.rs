//! Random requests, against a model that works everything out afresh.

use std::thread;

use jni::JValue;
use jni::objects::{JClass, JThrowable};
use jvmti_core::instrumentation::{FieldRef, Happening, KINDS, Level, ObserverId};
use jvmti_core::{EventId, EventMask, FieldId};

use crate::{Asked, Engine, Fault, Heard, Random, Recorder, method};

const LEVELS: [Level; 3] = [Level::Nothing, Level::Stubs, Level::Interpreter];

#[derive(Clone, Default)]
struct Model {
    /// Three keys, tracing, everything, and the forced mode.
    levels: [Level; 6],
    deoptimized: [usize; 2],
    allocations: usize,
    listeners: Vec<(usize, Option<ObserverId>, EventMask)>,
}

impl Model {
    fn level(&self) -> Level {
        self.levels.into_iter().max().unwrap()
    }

    fn hearers(&self, kind: EventId) -> Vec<usize> {
        self.listeners
            .iter()
            .filter(|listener| listener.2.contains(kind))
            .map(|listener| listener.0)
            .collect()
    }

    fn is_active(&self) -> bool {
        self.listeners.iter().any(|listener| !listener.2.is_empty())
    }

    /// What the back end should have been told last, about each thing.
    fn state(&self) -> Vec<Asked> {
        let mut state = vec![
            Asked::Level(self.level()),
            Asked::Allocations(self.allocations > 0),
            Asked::Handlers(self.is_active()),
        ];
        state.extend((0..2).map(|index| Asked::Deoptimized(method(index), self.deoptimized[index] > 0)));
        state.extend(KINDS.iter().map(|kind| Asked::Listeners(kind, !self.hearers(kind).is_empty())));
        state
    }

    /// Whether `fault` makes the change to `new` fail, and whether the change then holds all the same.
    fn outcome(&self, new: &Self, fault: Fault, grows: bool, settles: bool) -> (bool, bool) {
        let changes: Vec<_> = new.state().into_iter().filter(|asked| !self.state().contains(asked)).collect();
        let can_fail = |asked: &Asked| !matches!(asked, Asked::Handlers(_) | Asked::Listeners(_, false));
        match fault {
            Fault::None => (false, false),
            Fault::Refuse => (changes.iter().any(can_fail), false),
            Fault::Kind(kind) => (changes.contains(&Asked::Listeners(kind, true)), false),
            Fault::Settle => (settles, !grows),
        }
    }
}

fn is_about_the_same(one: Asked, other: Asked) -> bool {
    match (one, other) {
        (Asked::Deoptimized(one, _), Asked::Deoptimized(other, _)) => one == other,
        (Asked::Listeners(one, _), Asked::Listeners(other, _)) => one == other,
        _ => std::mem::discriminant(&one) == std::mem::discriminant(&other),
    }
}

/// Makes one random request of both.
fn step(engine: &Engine, model: &mut Model, heard: &Heard, random: &mut Random, number: usize) {
    let kind = KINDS.iter().nth(random.below(7)).unwrap();
    let faults = [Fault::Refuse, Fault::Settle, Fault::Kind(kind)];
    let fault = faults.get(random.below(9)).copied().unwrap_or_default();
    engine.backend().set_fault(fault);
    let mask = KINDS
        .iter()
        .filter(|_| random.below(4) == 0)
        .map(EventMask::of)
        .fold(EventMask::NONE, EventMask::union);
    let (on, index, level) = (random.below(2) == 0, random.below(2), LEVELS[random.below(3)]);
    let (mut new, mut is_misuse, mut grows, mut settles) = (model.clone(), false, false, false);
    let mut count = |count: &mut usize| {
        is_misuse = !on && *count == 0;
        *count = if on { *count + 1 } else { count.saturating_sub(1) };
    };
    let result = match random.below(10) {
        key @ 0..3 => {
            new.levels[key] = level;
            engine.request_level(["a", "b", "c"][key], level)
        }
        3 => {
            new.levels[3] = if on { Level::Stubs } else { Level::Nothing };
            engine.set_method_tracing(on)
        }
        4 if number > 80 && index == 0 => {
            new.levels[5] = Level::Interpreter;
            engine.force_interpret_only()
        }
        4 => {
            new.levels[4] = if on { Level::Interpreter } else { Level::Nothing };
            if on { engine.deoptimize_everything() } else { engine.undeoptimize_everything() }
        }
        5 => {
            count(&mut new.deoptimized[index]);
            if on { engine.deoptimize(method(index)) } else { engine.undeoptimize(method(index)) }
        }
        6 => {
            count(&mut new.allocations);
            (grows, settles) = (on, true);
            if on { engine.instrument_allocations() } else { engine.uninstrument_allocations() }
        }
        _ if index >= new.listeners.len() => {
            let added = engine.add_listener(heard.listener(number, || {}), mask);
            new.listeners.push((number, added.as_ref().ok().copied(), mask));
            (grows, settles) = (true, true);
            added.map(drop)
        }
        _ if on => {
            (grows, settles) = (!mask.without(new.listeners[index].2).is_empty(), true);
            new.listeners[index].2 = mask;
            engine.set_mask(new.listeners[index].1.unwrap(), mask)
        }
        _ => {
            settles = true;
            engine.remove_listener(new.listeners.remove(index).1.unwrap())
        }
    };
    let (grows, settles) = (grows || new.level() > model.level(), settles || new.level() != model.level());
    let (fails, holds) = model.outcome(&new, fault, grows, settles);
    assert_eq!(result.is_err(), fails || is_misuse, "{result:?} with {fault:?}");
    if result.is_ok() || holds {
        *model = new;
    }
}

#[test]
fn random_requests_agree_with_the_model() {
    let (class, exception) = (JClass::default(), JThrowable::default());
    // SAFETY: null is allowed.
    let field = FieldRef::new(&class, None, unsafe { FieldId::from_raw(std::ptr::null_mut()) });
    let happenings = [
        Happening::Entered,
        Happening::Exited(JValue::Void),
        Happening::Unwound(None),
        Happening::Moved,
        Happening::FieldRead(field),
        Happening::FieldWritten(field, JValue::Int(1)),
        Happening::Caught(&exception),
    ];
    for seed in 0..60 {
        let (engine, mut model) = (Engine::new(Recorder::default()), Model::default());
        let (heard, mut random, mut told) = (Heard::default(), Random(seed), model.state());
        for number in 0..100 {
            let at = format!("seed {seed}, step {number}");
            step(&engine, &mut model, &heard, &mut random, number);
            for asked in engine.backend().take() {
                let last = told.iter_mut().find(|last| is_about_the_same(**last, asked)).unwrap();
                assert_ne!(std::mem::replace(last, asked), asked, "a call without a change at {at}");
            }
            assert_eq!(told, model.state(), "{at}");
            assert_eq!((engine.level(), engine.is_active()), (model.level(), model.is_active()), "{at}");
            assert_eq!(engine.is_everything_deoptimized(), model.level() == Level::Interpreter, "{at}");
            assert_eq!(
                [0, 1].map(|n| engine.is_deoptimized(method(n))),
                model.deoptimized.map(|n| n > 0),
                "{at}"
            );
            for happening in &happenings {
                let hearers = model.hearers(happening.kind());
                assert_eq!(engine.has_listeners(happening.kind()), !hearers.is_empty(), "{at}");
                assert_eq!(heard.of(&engine, happening), hearers, "{at}");
            }
        }
    }
}

#[test]
fn allocation_entry_points_alternate_under_racing_threads() {
    let engine = Engine::new(Recorder::default());
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                for _ in 0..100 {
                    engine.instrument_allocations().unwrap();
                    let last = engine.backend().granted.lock().unwrap().last().copied();
                    assert_eq!(last, Some(Asked::Allocations(true)));
                    engine.uninstrument_allocations().unwrap();
                }
            });
        }
    });
    let asked = engine.backend().take();
    assert!(asked.chunks(2).all(|pair| pair == [true, false].map(Asked::Allocations)), "{asked:?}");
}
