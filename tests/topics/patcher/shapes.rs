//! Runs the hand-made cases on a JVM.

use std::sync::LazyLock;

use jvmti_classfile::{Hooks, Probes};
use jvmti_tests::{Output, Scratch};

use super::cases::{self, Case};
use super::{ALL, HOOKS, NONE, weave_all, with_lines, with_probe, write_class};

const MODES: [(&str, Probes); 7] = [
    ("plain", NONE),
    ("all", ALL),
    ("hooks", HOOKS),
    ("entry", Probes { entry: true, ..NONE }),
    ("exit", Probes { exit: true, ..NONE }),
    ("unwind", Probes { unwind: true, ..NONE }),
    ("slow", Probes { min_nanos: i64::MAX, keeps_this: false, ..ALL }),
];

static OUTPUT: LazyLock<Output> = LazyLock::new(|| drive(&cases::all(), &MODES, &["-Dlisten=true"]));

/// The cases near a limit are measured for the stubs without hooks.
fn applies(case: &Case, probes: Probes) -> bool {
    probes.hooks == Hooks::NONE || case.classes.iter().all(|class| class.len() < 5_000)
}

fn unfit_method(case: &Case, mode: &str, probes: Probes) -> Option<&'static str> {
    case.unfit.filter(|(_, when)| mode != "plain" && when(probes)).map(|(method, _)| method)
}

fn drive(cases: &[Case], modes: &[(&str, Probes)], options: &[&str]) -> Output {
    let scratch = Scratch::new();
    let mut folders = Vec::new();
    for case in cases {
        for &(mode, probes) in modes.iter().filter(|(_, probes)| applies(case, *probes)) {
            let folder = format!("{}/{mode}", case.name);
            for class in &case.classes {
                let class = with_lines(class, probes);
                let woven = weave_all(&class, probes).unwrap_or_else(|error| panic!("{folder}: {error}"));
                assert_eq!(
                    woven.left_alone.len(),
                    unfit_method(case, mode, probes).iter().count(),
                    "{folder}"
                );
                write_class(&scratch.path().join(&folder), &woven.bytes);
            }
            folders.push(folder);
        }
    }
    with_probe("patcher/Drive", &scratch).options(options).arg(scratch.path()).arg(folders.join(",")).run()
}

#[test]
fn results_exceptions_lines_and_variables_are_unchanged() {
    for case in cases::all() {
        let outcomes = |mode| OUTPUT.after(&format!("outcome {}/{mode} ", case.name));
        assert_eq!(outcomes("plain").len(), 3, "{}", case.name);
        for (mode, _) in MODES.into_iter().filter(|(_, probes)| applies(&case, *probes)) {
            assert_eq!(outcomes(mode), outcomes("plain"), "{} with {mode}", case.name);
        }
    }
    let outcomes = OUTPUT.after("outcome compiled/all ");
    let (inside, outside) = outcomes[0].split_once("/ ").unwrap();
    assert!(
        inside.contains("list:Ljava/util/List<Ljava/lang/String;>;") && !inside.contains("inner:"),
        "{inside}"
    );
    assert!(outside.contains("inner:") && !outside.contains("list:"), "{outside}");
    assert_eq!(
        outcomes[1..],
        ["IllegalStateException <init>:17 run:48", "ArithmeticException divide:3 locked:29 run:48"]
    );
}

#[test]
fn each_probe_gives_its_events_and_no_others() {
    for case in cases::all() {
        for (mode, probes) in MODES.into_iter().filter(|(_, probes)| applies(&case, *probes)) {
            let unfit = unfit_method(&case, mode, probes);
            let is_given = |event: &&str| {
                let (kind, method) = event.split('=').next().unwrap().split_at(1);
                let method = if method == "this.init" { "init" } else { method };
                let is_woven = unfit != Some(if method.is_empty() { "init" } else { method });
                is_woven
                    && match kind {
                        ">" => probes.entry,
                        "<" => probes.exit && probes.min_nanos == 0,
                        "!" => probes.unwind && (probes.min_nanos == 0 || method == "init"),
                        _ => probes.unwind && probes.min_nanos == 0,
                    }
            };
            let expected = case
                .events
                .each_ref()
                .map(|all| all.split(' ').filter(is_given).collect::<Vec<_>>().join(" "));
            assert_eq!(
                OUTPUT.after(&format!("events {}/{mode} ", case.name)),
                expected,
                "{} with {mode}",
                case.name
            );
        }
    }
}

#[test]
fn c2_compiles_woven_methods_with_monitors() {
    let mut cases = cases::all();
    cases.retain(|case| case.name == "compiled" || case.name.starts_with("monitor"));
    let only = ["-XX:CompileCommand=quiet", "-XX:CompileCommand=compileonly,Subject*::*"];
    let options = [&["-Xcomp", "-XX:-TieredCompilation", "-XX:+PrintCompilation"][..], &only].concat();
    let output = drive(&cases, &[("all", ALL), ("hooks", HOOKS)], &options);
    for method in ["Subject::locked ", "Subject::m ", "Subject::<init> "] {
        output.assert_contains(method);
    }
    output.assert_lacks("COMPILE SKIPPED").assert_lacks("not compilable");
}
