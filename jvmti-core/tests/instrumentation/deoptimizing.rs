//! Undoing all deoptimization, and methods that are unloaded.

use jvmti_core::instrumentation::Level;

use crate::{Asked, Engine, Fault, Recorder, method};

#[test]
fn one_call_undoes_all_deoptimization_but_that_of_the_back_end() {
    let engine = Engine::new(Recorder::default());
    [0, 0, 1].into_iter().for_each(|number| engine.deoptimize(method(number)).unwrap());
    engine.keep_deoptimized(method(1), true).unwrap();
    engine.request_level("stays", Level::Stubs).unwrap();
    engine.deoptimize_everything().unwrap();
    engine.backend().set_fault(Fault::Refuse);
    assert!(engine.undo_all_deoptimization().is_err());
    assert!(engine.is_deoptimized(method(0)) && engine.is_everything_deoptimized());

    engine.backend().set_fault(Fault::None);
    engine.backend().take();
    engine.undo_all_deoptimization().unwrap();
    assert_eq!(engine.backend().take(), [Asked::Deoptimized(method(0), false), Asked::Level(Level::Stubs)]);
    assert!(engine.undeoptimize(method(1)).is_err());
    engine.keep_deoptimized(method(1), false).unwrap();
    assert_eq!(engine.backend().take(), [Asked::Deoptimized(method(1), false)]);
}

#[test]
fn forced_interpretation_can_be_told_from_any_other_and_is_never_undone() {
    let engine = Engine::new(Recorder::default());
    engine.deoptimize_everything().unwrap();
    assert!(!engine.is_interpret_only_forced());
    engine.force_interpret_only().unwrap();
    engine.undo_all_deoptimization().unwrap();
    assert!(engine.is_interpret_only_forced() && engine.is_everything_deoptimized());
}

#[test]
fn an_unloaded_method_is_forgotten_and_its_id_starts_afresh() {
    let engine = Engine::new(Recorder::default());
    [0, 0, 1].into_iter().for_each(|number| engine.deoptimize(method(number)).unwrap());
    engine.backend().take();
    engine.forget_unloaded_methods(|id| id == method(0));
    assert_eq!([0, 1].map(|number| engine.is_deoptimized(method(number))), [false, true]);
    engine.deoptimize(method(0)).unwrap();
    engine.undeoptimize(method(0)).unwrap();
    assert_eq!(engine.backend().take(), [true, false].map(|on| Asked::Deoptimized(method(0), on)));
}
