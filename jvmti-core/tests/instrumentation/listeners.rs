//! Listeners that change the lists while they are called.

use std::sync::{Arc, OnceLock};

use jni::JValue;
use jvmti_core::instrumentation::{Activation, Happening, KINDS};
use jvmti_core::{EventId, EventMask, Frame};

use crate::{Call, Closure, Engine, Heard, Recorder, method};

fn engine() -> Arc<Engine> {
    Arc::new(Engine::new(Recorder::default()))
}

#[test]
fn a_listener_may_remove_itself_or_another_during_a_call() {
    for victim in 0..3 {
        let (engine, heard, id) = (engine(), Heard::default(), Arc::new(OnceLock::new()));
        let ids = [0, 1, 2].map(|number| {
            let (inner, id) = (Arc::downgrade(&engine), Arc::clone(&id));
            let remove = move || {
                _ = id.get().filter(|_| number == 1).map(|&id| inner.upgrade().unwrap().remove_listener(id))
            };
            engine.add_listener(heard.listener(number, remove), KINDS).unwrap()
        });
        id.set(ids[victim]).unwrap();
        assert_eq!(heard.of(&engine, &Happening::Entered), [0, 1, 2], "a call keeps the list it began with");
        let others: Vec<_> = (0..3).filter(|&number| number != victim).collect();
        assert_eq!(heard.of(&engine, &Happening::Entered), others);
        assert!(!engine.drop_removed() && !engine.has_removed());
        assert_eq!(Arc::strong_count(&id), 3, "the removed listener is dropped");
    }
}

#[test]
fn a_listener_that_is_added_during_a_call_gets_the_next() {
    let (engine, heard) = (engine(), Heard::default());
    let (inner, later) = (Arc::downgrade(&engine), heard.clone());
    let add = move || _ = inner.upgrade().unwrap().add_listener(later.listener(1, || {}), KINDS).unwrap();
    engine.add_listener(heard.listener(0, add), KINDS).unwrap();
    assert_eq!(heard.of(&engine, &Happening::Moved), [0]);
    assert_eq!(heard.of(&engine, &Happening::Moved), [0, 1]);
}

#[test]
fn a_listener_gets_the_activation_and_the_value() {
    let (engine, seen) = (engine(), Arc::new(OnceLock::new()));
    let kept = Arc::clone(&seen);
    let listener = Closure(move |call: &Call, happening: &Happening<'_>| {
        kept.set((call.frame().unwrap(), format!("{happening:?}"))).unwrap();
    });
    engine.add_listener(listener, KINDS).unwrap();
    engine.notify(&Call::default(), &Happening::Exited(JValue::Int(3)));
    assert_eq!(seen.get(), Some(&(Frame::new(method(0), 7), "Exited(Int(3))".to_owned())));
}

#[test]
fn a_foreign_kind_and_a_removed_listener_are_refused() {
    let (engine, heard) = (engine(), Heard::default());
    let foreign = engine.add_listener(heard.listener(0, || {}), KINDS.union(EventMask::of(EventId::VM_INIT)));
    assert!(foreign.unwrap_err().to_string().contains("not kinds of instrumentation"));
    assert_eq!(engine.backend().take(), []);
    let id = engine.add_listener(heard.listener(1, || {}), KINDS).unwrap();
    engine.remove_listener(id).unwrap();
    for result in [engine.remove_listener(id), engine.set_mask(id, KINDS)] {
        assert!(result.unwrap_err().to_string().contains("was removed"));
    }
    assert!(!engine.is_active());
}

#[test]
fn a_panic_in_a_listener_or_its_destructor_reaches_no_caller() {
    struct Undroppable;
    impl Drop for Undroppable {
        fn drop(&mut self) {
            panic!("dropped");
        }
    }
    let (engine, heard, undroppable) = (engine(), Heard::default(), Undroppable);
    let id = engine.add_listener(heard.listener(0, move || panic!("{:p}", &undroppable)), KINDS).unwrap();
    engine.add_listener(heard.listener(1, || {}), KINDS).unwrap();
    assert_eq!(heard.of(&engine, &Happening::Entered), [0, 1]);
    assert_eq!(heard.of(&engine, &Happening::Entered), [1]);
    engine.remove_listener(id).unwrap();
    assert!(!engine.has_removed());
}
