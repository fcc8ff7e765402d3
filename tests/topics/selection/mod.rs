//! What patterns select on a JVM, in classes that are loaded later, loaded already, or loaded and not yet linked.

use jvmti_tests::{Java, Output, classes};

const DRIVER: &str = "Jdbc$Driver.execute(Ljava/lang/String;)V";
const KEYS: &str = "Jdbc$Driver.execute(Ljava/lang/String;[I)V";
const PAIR: &str = "Jdbc$Driver.execute(Ljava/util/Map$Entry;)V";
const LARGE: &str = "Jdbc$Statement.executeLarge()V";
const POOL: &str = "Jdbc$Pool.execute(Ljava/lang/String;)V";
const COMMAND: &str = "Jdbc$Command.execute(Ljava/lang/String;)V";
const MARKED: &str = "Jdbc$Part.marked()V";

/// Each with the entries that `Jdbc.work` gives.
const CASES: [(&str, &str, &[&str]); 9] = [
    ("entries", "Jdbc$Statement+.execute*", &[KEYS, PAIR, LARGE, POOL, DRIVER]),
    ("entries-outermost", "Jdbc.Statement+#execute(String)", &[POOL]),
    ("entries", "Jdbc*.execute*(String, ..)", &[KEYS, POOL, DRIVER, COMMAND]),
    ("entries", "Driver.execute(Map.Entry)|Jdbc*.execute*()", &[PAIR, LARGE]),
    ("entries", "@Jdbc$Timed", &["Jdbc$Whole.<init>()V", "Jdbc$Whole.one()V", MARKED]),
    ("entries", "@Role Jdbc*", &[MARKED]),
    ("entries", "Jdbc*.execute|!Prepared+", &[COMMAND]),
    ("entries", "Jdbc$Command::execute|Jdbc$Part|!*.<init>|!@Timed", &[COMMAND, "Jdbc$Part.plain()V"]),
    ("entries", "Jdbc$Pool", &["Jdbc$Pool.<init>()V", POOL]),
];

fn steps(steps: impl IntoIterator<Item: AsRef<std::ffi::OsStr>>) -> Java {
    Java::program("Steps").class_path(classes("selection")).args(steps)
}

fn commands(suffix: &str) -> Vec<String> {
    CASES
        .iter()
        .enumerate()
        .map(|(label, (verb, pattern, _))| format!("{verb}{suffix} {label} {pattern}"))
        .collect()
}

#[track_caller]
fn assert_cases(output: &Output) {
    for (label, (_, pattern, expected)) in CASES.iter().enumerate() {
        assert_eq!(output.after(&format!("{label}: ")), *expected, "{pattern}\n{output}");
    }
    assert_eq!(output.stderr, "", "{output}");
}

#[test]
fn each_form_selects_from_the_first_call_of_a_class_that_is_loaded_later() {
    assert_cases(&steps(["Jdbc.work"]).agent("selection", commands("").join(";")).run());
}

#[test]
fn each_form_selects_the_same_in_classes_that_are_loaded_already_linked_or_not() {
    for before in ["Jdbc.work", "Jdbc.load"] {
        let commands = commands("").into_iter().map(|command| format!("do {command}"));
        let all = [before.to_owned()].into_iter().chain(commands).chain(["Jdbc.work".to_owned()]);
        assert_cases(&steps(all).agent("selection", "").run());
    }
}

#[test]
fn the_interpreter_selects_the_same() {
    assert_cases(&steps(["Jdbc.work"]).agent("selection", commands("-interpreted").join(";")).run());
}

#[test]
fn locations_are_followed_by_subtype_and_annotation() {
    let output = steps(["Jdbc.work"]).agent("selection", "moves a Prepared+.execute(*, *)|@Role").run();
    assert_eq!(output.after("a: "), [KEYS, MARKED], "{output}");
}

#[test]
fn finding_subtypes_loads_no_class() {
    let loaded = |options| {
        let output = steps(["Jdbc.load"]).option("-verbose:class").agent("selection", options).run();
        let names = output.stdout.split_whitespace().filter(|word| word.starts_with("Jdbc"));
        names.map(String::from).collect::<Vec<_>>()
    };
    let without = loaded("");
    assert!(without.len() > 8, "{without:?}");
    assert_eq!(loaded("entries a Jdbc$Statement+.execute*"), without);
}

#[test]
fn a_class_that_was_woven_in_case_it_is_a_subtype_gets_its_own_code_back() {
    let mut java = steps(["Jdbc.work", "ask", "do state Jdbc$Driver"])
        .agent("selection", "entries a Jdbc$Statement+.execute*")
        .spawn();
    java.wait_for("asking");
    loop {
        std::thread::sleep(std::time::Duration::from_millis(100));
        java.send("do state Jdbc$Command");
        if java.wait_for("state: ").ends_with("plain 1") {
            break;
        }
    }
    java.send("");
    java.finish().assert_line("state: Jdbc$Driver woven 0").assert_lacks("a: Jdbc$Command");
}

#[test]
fn a_class_whose_supertypes_are_loaded_is_woven_only_if_it_is_a_subtype() {
    let output = steps(["Jdbc.loadParents", "Jdbc.work", "do state Jdbc$Command"])
        .agent("selection", "entries a Jdbc$Statement+.execute*")
        .run();
    assert_eq!(output.after("a: "), CASES[0].2, "{output}");
    output.assert_line("state: Jdbc$Command plain 0");
}

#[test]
fn under_parallel_loading_no_call_is_missed_and_namesakes_are_told_apart() {
    let output = steps(["Loaders.race"]).agent("selection", "entries a Loaders$Marked+.work").run();
    assert_eq!(output.count("a: "), 50 * 4, "{}", output.stderr);
    assert_eq!(output.stderr, "");
}

#[test]
fn the_lambdas_that_a_pattern_for_subtypes_misses_are_named_once() {
    let select = ["do entries a Lambdas$Handler+.handle", "do entries typo Lambdas$Handler+.hnadle"];
    for before in [&[][..], &["Lambdas.work"]] {
        let all = [before, &select, &["Lambdas.work", "do drop typo"]].concat();
        let output = steps(all).agent("selection", "").run();
        assert_eq!(output.after("a: "), ["Lambdas$Named.handle(Ljava/lang/String;)V"], "{output}");
        let expected = [
            "not watched: Lambdas$$Lambda.handle(java.lang.String): \
             a lambda's class cannot be woven; select the method that it calls",
            "the pattern `Lambdas$Handler+.hnadle` matched no method",
        ];
        assert_eq!(output.after("[selection] "), expected, "{output}");
    }
}

#[test]
fn depth_counts_the_selected_calls_around_an_end_at_both_levels() {
    for level in ["", "-interpreted"] {
        let options = format!("depths{level} a Nested.run|Nested.recurse|Nested.leaf");
        let java = steps(["Nested.run"]).agent("selection", options);
        let output = if level.is_empty() { java } else { java.jvm_leaks_local_refs() }.run();
        let expected = "5:leaf 4:recurse 3:recurse 2:recurse 1:recurse 1:leaf 1:leaf 1:leaf 0:leaf 0:run";
        assert_eq!(output.after("depth: ").join(" "), expected, "{output}");
    }
}

#[test]
fn outermost_reports_one_of_nested_calls_however_they_end() {
    let pattern = "Nested*|!*.run|!*.between|!*.exhaust|!Refusing";
    let (leaf, built, spawn) = ("Nested.leaf()V", "Nested$Built.<init>()V", "Nested.spawn()V");
    for level in ["", "-interpreted"] {
        let options =
            ["entries", "exits", "unwinds"].map(|verb| format!("{verb}-outermost{level} {verb} {pattern}"));
        let java = steps(["Nested.run"]).agent("selection", options.join(";"));
        let output = if level.is_empty() { java } else { java.jvm_leaks_local_refs() }.run();
        let entries = [
            "Nested.recurse(I)V",
            "Nested.fail(I)V",
            leaf,
            "Nested$Made.<init>()V",
            leaf,
            built,
            spawn,
            leaf,
        ];
        assert_eq!(output.after("entries: "), entries, "{output}");
        assert_eq!(
            output.after("exits: "),
            ["Nested.recurse(I)V", leaf, leaf, built, leaf, spawn],
            "{output}"
        );
        assert_eq!(output.after("unwinds: "), ["Nested.fail(I)V", "Nested$Made.<init>()V"], "{output}");
    }
    let output = steps(["Nested.exhaust"]).agent("selection", format!("exits-outermost a {pattern}")).run();
    assert_eq!(output.after("a: "), [leaf], "{output}");
}

#[test]
fn outermost_with_a_minimum_reports_the_same_and_weaves_no_more_than_the_minimum_alone() {
    let run = |options| steps(["Slow.run", "do length Slow$Driver work"]).agent("selection", options).run();
    let [pool, driver] = ["Slow$Pool.work()V", "Slow$Driver.work()V"];
    let [alone, beside, interpreted] = [
        "exits-outermost-slow a Slow$Step+.work",
        "exits-outermost-slow a Slow$Step+.work;entries b Slow$*.work;exits c Slow$*.work",
        "exits-outermost-slow-interpreted a Slow$Step+.work",
    ]
    .map(run);
    for output in [&alone, &beside, &interpreted] {
        assert_eq!(output.after("a: "), [pool, driver], "{output}");
    }
    let all = run("exits-slow a Slow$Step+.work");
    assert_eq!(all.after("a: "), [driver, pool, driver], "{all}");
    assert_eq!(alone.after("length: "), all.after("length: "));

    let output = steps(["Slow.select"]).agent("selection", "").run();
    assert_eq!(output.after("a: "), [driver], "{output}");
}

#[test]
fn outermost_is_not_silenced_by_a_call_whose_end_it_cannot_hear() {
    // The level drops inside a call that the interpreter has announced.
    let options = "entries-outermost a Nested.change|Nested.leaf;entries-interpreted i Nested.again";
    let java = steps(["Nested.change", "Nested.again"]).option("-Dcommand=do drop i");
    let output = java.agent("selection", options).run();
    assert_eq!(output.after("a: "), ["Nested.change()V", "Nested.leaf()V", "Nested.leaf()V"], "{output}");

    // A breakpoint keeps the class's earlier code, which tells of entries alone.
    let all = [
        "Nested.again",
        "do break Nested fail",
        "do entries-outermost a Nested.leaf|Jdbc.idle",
        "Nested.again",
        "Jdbc.idle",
    ];
    let output = steps(all).agent("selection", "debug;entries b Nested.leaf").run();
    assert_eq!((output.after("a: "), output.count("b: ")), (vec!["Jdbc.idle()V"], 2), "{output}");
}

#[test]
fn a_subscription_lists_its_methods_at_either_level() {
    for level in ["", "-interpreted"] {
        let options = format!("exits{level} a Jdbc$Statement+.execute*");
        let output = steps(["do list a", "Jdbc.work", "do list a"]).agent("selection", options).run();
        assert_eq!(output.after("selected: "), [DRIVER, KEYS, PAIR, POOL, LARGE], "{output}");
    }
}

#[test]
fn the_tracer_takes_parameters_and_outermost_and_says_at_once_what_it_has_matched() {
    let mut java = steps(["Jdbc.load", "ask"]).spawn();
    java.wait_for("asking");
    assert!(java.attach("jvmti_tools", "trace=t.json,methods=Jdbc$Statement+.execute(String, ..),outermost"));
    java.send("Jdbc.work");
    java.send("");
    let output = java.finish();
    output.assert_line(
        "[jvmti_tools] tracing `Jdbc$Statement+.execute(String, ..)`: 3 methods in 2 classes so far",
    );
    let calls = |method| {
        let row = output.lines().find(|line| line.ends_with(method));
        row.and_then(|row| row.split_whitespace().next())
    };
    assert_eq!([" Jdbc$Pool.execute", " Jdbc$Driver.execute"].map(calls), [Some("1"); 2], "{output}");
}

#[test]
fn a_pattern_that_has_matched_nothing_is_named_when_it_ends() {
    let options =
        "entries typo Jbdc.*;entries abstract Jdbc$Statement.execute;entries-interpreted quiet Jdbc.idle";
    let output = steps(["Jdbc.work", "do drop quiet", "do drop typo"]).agent("selection", options).run();
    let advice = "that has code; for the implementations of an abstract one, write `Type+.method`";
    let expected = [
        "`Jbdc.*` matched no method".to_owned(),
        format!("`Jdbc$Statement.execute` matched no method {advice}"),
    ];
    assert_eq!(output.after("[selection] the pattern "), expected, "{output}");
}
