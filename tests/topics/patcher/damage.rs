//! Damaged classes, and classes at the limits of the format.

use std::borrow::Cow;

use jvmti_classfile::{Probes, Reason, class_name, hazard, probe_class};

use super::assembler::{Class, Code, INT};
use super::{ALL, NONE, PROBE, cases, compiled_subject, weave_all};

const IDENTITY: &[u8] = &[0x1a, 0xac];

fn small_classes() -> Vec<Vec<u8>> {
    cases::all().into_iter().flat_map(|case| case.classes).filter(|class| class.len() < 4096).collect()
}

/// How many methods are woven, and how many left alone.
fn counts(bytes: &[u8], probes: Probes) -> (usize, usize) {
    let woven = weave_all(bytes, probes).unwrap();
    assert_eq!(woven.woven == 0, matches!(woven.bytes, Cow::Borrowed(same) if same == bytes));
    (woven.woven, woven.left_alone.len())
}

#[test]
fn a_truncated_or_extended_class_is_an_error() {
    for class in compiled_subject() {
        for length in 0..class.len() {
            let error = weave_all(&class[..length], ALL).unwrap_err();
            assert_eq!(error.to_string(), "malformed class file: a structure is cut short");
        }
        let error = weave_all(&[&class[..], &[0]].concat(), ALL).unwrap_err();
        assert_eq!(error.to_string(), "malformed class file: a structure has bytes after its end");
    }
}

#[test]
fn a_mutated_class_is_an_error_or_can_be_woven_twice() {
    let mut state = 0x2545_f491_4f6c_dd1d_u64;
    let mut below = |limit: usize| {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
        (state % limit as u64) as usize
    };
    let (classes, mut errors, mut successes) = (small_classes(), 0, 0);
    for round in 0..8_000 {
        let mut class = classes[below(classes.len())].clone();
        for _ in 0..=below(3) {
            // The code is towards the end.
            let at = below(class.len()).max(below(class.len()));
            class[at] = [0, 0xff, class[at].wrapping_add(1), below(256) as u8][below(4)];
        }
        let probes = Probes { exit: below(4) > 0, unwind: below(4) > 0, ..ALL };
        _ = hazard(
            &class,
            Some(&class[8..]),
            jvmti_classfile::Bootstraps::Kept,
            jvmti_classfile::HotSpotState { has_room: &|_| true, keeps_invisible: true },
        );
        _ = jvmti_classfile::hide_component_types(&class);
        match weave_all(&class, probes) {
            Ok(first) if first.left_alone.is_empty() => {
                assert_eq!(class_name(&first.bytes).unwrap(), class_name(&class).unwrap(), "round {round}");
                let (woven, left_alone) = counts(&first.bytes, probes);
                assert_eq!(woven + left_alone, first.woven, "round {round}");
                successes += 1;
            }
            Ok(_) => {}
            Err(error) => {
                assert!(error.to_string().contains("malformed class file: "), "round {round}: {error}");
                errors += 1;
            }
        }
    }
    assert!(errors > 1_000 && successes > 1_000, "{errors} errors, {successes} successes");
}

#[test]
fn an_error_in_code_names_the_method() {
    let class = Class::with_run(52, Code::default().bytes(&[0xa7, 0, 1])).bytes();
    let error = weave_all(&class, ALL).unwrap_err();
    assert_eq!(error.to_string(), "Subject.run: malformed class file: an offset is not at an instruction");
}

#[test]
fn any_version_is_woven_but_not_the_probe_class() {
    let class = |major| Class::with_run(major, Code::default().bytes(IDENTITY)).bytes();
    for major in 45..=90 {
        assert_eq!(counts(&class(major), ALL), (1, 0));
    }
    assert!(weave_all(&class(44), ALL).is_err());
    assert!(matches!(counts(&probe_class(PROBE), ALL), (0, 1..)));
}

#[test]
fn a_full_constant_pool_leaves_every_method_alone() {
    let code = Code::default().bytes(IDENTITY);
    let class = |filler| {
        let mut class = Class::with_run(52, code.clone()).method(code.clone());
        class.filler = filler;
        class.bytes()
    };
    let woven = weave_all(&class(0), ALL).unwrap().bytes.into_owned();
    let room = usize::from(u16::MAX - u16::from_be_bytes([woven[8], woven[9]]));
    assert_eq!(counts(&class(room), ALL), (2, 0));
    assert_eq!(counts(&class(room + 1), ALL), (0, 2));
}

#[test]
fn a_method_that_would_outgrow_a_limit_or_all_proportion_is_left_alone() {
    let code = Code::default;
    let frames = (0..2_000)
        .fold(code().max_locals(60_000), |code, n| code.frame('f', &[INT][..n % 2], &[]).bytes(&[0]));
    let returns = code().label('a').bytes(&IDENTITY.repeat(300)).label('b');
    let handlers = (0..300).fold(returns, |code, _| code.handler(['a', 'b', 'a']));
    for unfit in [code().max_locals(65_534), frames, handlers] {
        let class = Class::with_run(52, code().bytes(IDENTITY)).method(unfit.bytes(IDENTITY)).bytes();
        assert_eq!(counts(&class, ALL), (1, 1));
        assert_eq!(counts(&class, Probes { entry: true, ..NONE }), (2, 0));
    }
}

fn reasons(bytes: &[u8]) -> Vec<(&[u8], Reason)> {
    weave_all(bytes, ALL).unwrap().left_alone.iter().map(|method| (method.name, method.reason)).collect()
}

#[test]
fn only_a_method_that_would_cross_the_compile_limit_is_left_alone_for_it() {
    let class =
        |length: usize| Class::with_run(52, Code::default().nops_until(length - 2).bytes(IDENTITY)).bytes();
    assert_eq!(reasons(&class(7_900)), []);
    assert_eq!(reasons(&class(8_000)), [(&b"run"[..], Reason::CompileLimit)]);
    assert_eq!(reasons(&class(8_001)), []);
}

#[test]
fn a_newer_class_is_refused_only_where_something_is_unknown() {
    let identity = Code::default().bytes(IDENTITY);
    let class = Class::with_run(71, identity.clone()).method(Code::default().bytes(&[0xd0, 0xac])).bytes();
    assert_eq!(reasons(&class), [(&b"m"[..], Reason::Unknown)]);
    assert_eq!(counts(&class, ALL), (1, 1));

    // An attribute of the code that is not known may hold offsets.
    let with_attribute = |major| {
        let mut class =
            Class::with_run(major, Code::default().frame('f', &[INT], &[]).bytes(IDENTITY)).bytes();
        let name = class.windows(8).position(|text| text == b"StackMap").unwrap();
        class[name] = b'X';
        class
    };
    assert_eq!(reasons(&with_attribute(69)), []);
    assert_eq!(reasons(&with_attribute(70)), [(&b"run"[..], Reason::Unknown)]);
}

#[test]
fn a_method_that_cannot_be_slow_is_not_timed_from_a_millisecond_on() {
    let class = Class::with_run(52, Code::default().bytes(IDENTITY)).bytes();
    let ends = |min_nanos| Probes { entry: false, min_nanos, ..ALL };
    assert_eq!(counts(&class, ends(999_999)), (1, 0));
    assert_eq!(counts(&class, ends(1_000_000)), (0, 0));
    assert_eq!(counts(&class, Probes { entry: true, ..ends(1_000_000) }), (1, 0));
}
