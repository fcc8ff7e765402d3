//! Each mix of primitives and references, under each probe alone, since one probe's room on the stack hides another's need.

use std::fs;

use jvmti_classfile::{Hooks, Probes};
use jvmti_tests::{Scratch, jdk, run_tool};

use super::{HOOKS, NONE, weave_all, with_lines, with_probe, write_class};

fn methods() -> String {
    let method = |(primitives, references)| {
        let types =
            std::iter::repeat_n("double", primitives).chain(std::iter::repeat_n("String", references));
        let parameters = Vec::from_iter(types.enumerate().map(|(number, name)| format!("{name} p{number}")));
        format!("static void m({}) {{ }}\n", parameters.join(", "))
    };
    (0..6).flat_map(|primitives| (0..6).map(move |references| (primitives, references))).map(method).collect()
}

#[test]
fn a_method_has_room_for_any_number_of_values() {
    let states = [(false, false), (true, false), (false, true)];
    let alone =
        [Probes { entry: true, ..NONE }, Probes { exit: true, ..NONE }, Probes { unwind: true, ..NONE }];
    let mut all = vec![Probes { hooks: HOOKS.hooks, ..NONE }];
    for (changes, carries) in states {
        all.extend(alone.map(|one| Probes { hooks: Hooks { changes, carries, ..HOOKS.hooks }, ..one }));
    }
    let (scratch, names) =
        (Scratch::new(), Vec::from_iter((0..all.len()).map(|number| format!("W{number}"))));
    let source = scratch.path().join("Source.java");
    fs::write(
        &source,
        String::from_iter(names.iter().map(|name| format!("class {name} {{\n{}}}\n", methods()))),
    )
    .unwrap();
    run_tool(jdk().tool("javac").args(["-J-XX:TieredStopAtLevel=1", "-g"]).arg(&source));

    for (number, (name, probes)) in names.iter().zip(all).enumerate() {
        let plain = fs::read(scratch.path().join(format!("{name}.class"))).unwrap();
        let woven =
            if number == 0 { with_lines(&plain, probes) } else { weave_all(&plain, probes).unwrap().bytes };
        assert!(woven.len() > plain.len(), "{probes:?}");
        write_class(scratch.path(), &woven);
    }
    let output = with_probe("patcher/Link", &scratch).class_path(scratch.path()).args(&names).run();
    assert_eq!(output.after("methods "), vec!["36"; names.len()], "{output}");
}
