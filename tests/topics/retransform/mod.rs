//! Which classes weaving retransforms, and what it keeps of them: others' changes, breakpoints and parameter names.

use std::fs;
use std::path::PathBuf;

use jvmti_tests::{Java, Output, Scratch, agent, classes, java_agent, jdk, run_tool};

const START: &str = "do entries a Price.version";
const STOP: &str = "do drop a";
const SHOW: &str = "Rival.show";

fn steps(steps: &[&str]) -> Java {
    Java::program("Steps").class_path(classes("retransform")).args(steps)
}

/// The Java agent comes after ours, as it does wherever both are loaded at start-up.
fn with_rival(all: &[&str], options: &str) -> Output {
    let scratch = Scratch::new();
    steps(all).agent("selection", options).option(java_agent(&scratch, "Rival")).run()
}

fn second_library() -> (Scratch, PathBuf) {
    let (scratch, library) = (Scratch::new(), agent("selection"));
    let copy = scratch.path().join(library.file_name().unwrap());
    fs::copy(&library, &copy).unwrap();
    (scratch, copy)
}

#[test]
fn only_a_class_with_a_matching_method_is_retransformed_and_its_pool_does_not_double() {
    let rounds = ["do entries a Herd*.work*", STOP].repeat(12);
    let states = ["Herd.link", "do state Herd$Working", "do state Herd$Idle", "do state Herd$Calling"];
    let all =
        [&["Herd.few", "do pool Herd$Working"], &rounds[..], &["do pool Herd$Working"], &states].concat();
    let output = steps(&all).agent("selection", "").run();
    let expected = ["Herd$Working plain 24", "Herd$Idle plain 0", "Herd$Calling woven 0"];
    assert_eq!(output.after("state: "), expected, "{output}");
    let pools: Vec<u32> = output.after("pool: ").iter().map(|count| count.parse().unwrap()).collect();
    assert!(pools[1] < pools[0] + 100, "{output}");
    assert_eq!(output.stderr, "", "{output}");
}

#[test]
fn a_class_keeps_the_names_of_its_parameters() {
    let scratch = Scratch::new();
    let source = scratch.path().join("Named.java");
    let text = r#"public class Named {
        public static class Shop { public Shop(final int größe) {} public static void find(String id, long[] since) {} }
        public static void load() throws Exception { Class.forName("Named$Shop", false, Named.class.getClassLoader()); }
        public static void show() throws Exception {
            Shop.find("", null);
            java.lang.reflect.Parameter size = Shop.class.getConstructors()[0].getParameters()[0];
            System.out.print("names: " + size.getName().equals("größe") + " " + size.getModifiers() + " "
                + java.util.Arrays.toString(Shop.class.getDeclaredMethods()[0].getParameters()) + "\n"); } }"#;
    fs::write(&source, text).unwrap();
    run_tool(jdk().tool("javac").args(["-parameters", "-encoding", "UTF-8"]).arg(&source));
    let round = ["do entries a Shop#find", "Named.show", STOP, "Named.show"];
    for (before, options) in [("Named.load", ""), ("Named.show", ""), ("Named.show", "entries a Shop#find")] {
        let all = [&[before, STOP], &round[..], &round].concat();
        let output = steps(&all).class_path(scratch.path()).agent("selection", options).run();
        let names = output.after("names: ");
        assert_eq!(
            names,
            vec!["true 16 [java.lang.String id, long[] since]"; names.len().max(4)],
            "{output}"
        );
        assert_eq!(output.count("a: "), 2 + usize::from(!options.is_empty()), "{output}");
    }
}

#[test]
fn a_redefinition_before_or_during_a_trace_outlasts_it() {
    let during = ["Rival.fixAgain", SHOW, "Rival.fail", "Rival.retransform", SHOW, STOP, SHOW];
    let undone = [START, SHOW, "Rival.undo", STOP, SHOW, "do state Price"];
    let output = with_rival(&[&["Rival.fix", START, SHOW], &during[..], &undone].concat(), "");
    assert_eq!(output.after("price: "), ["fixed", "again", "again", "again", "again", "first"], "{output}");
    assert_eq!((output.count("a: "), output.stderr.as_str()), (4, ""), "{output}");
    output.assert_line("refused").assert_contains("state: Price plain");

    let output = with_rival(&[SHOW, "Rival.fix", "Rival.fail", STOP, SHOW], "entries a Price.version");
    assert_eq!((output.after("price: "), output.stderr.as_str()), (vec!["first", "fixed"], ""), "{output}");
}

#[test]
fn a_redefinition_between_two_traces_is_kept_and_the_class_is_left_alone_where_the_jvm_has_lost_its_bytes() {
    let output = with_rival(&[SHOW, START, STOP, "Rival.fix", START, SHOW, STOP, SHOW], "");
    assert_eq!(output.after("price: "), ["first", "fixed", "fixed"], "{output}");
    let is_lost = jdk().version() < 20;
    assert_eq!(output.count("a: "), usize::from(!is_lost), "{output}");
    assert_eq!(
        output.count("not watched: Price: another agent has changed it"),
        usize::from(is_lost),
        "{output}"
    );
}

#[test]
fn a_transformer_that_stays_is_no_obstacle_and_the_work_of_one_that_has_gone_is_kept() {
    let all = [SHOW, "Rival.patch", START, SHOW, STOP, "Rival.retransform", "Rival.leave", START, SHOW];
    let output = with_rival(&all, "entries early Rival.leave");
    assert_eq!(output.after("price: "), ["first", "patch", "patch"], "{output}");
    assert_eq!((output.count("a: "), output.count("not watched: Price: another agent")), (1, 1), "{output}");
}

#[test]
fn what_another_library_has_woven_and_restored_is_not_taken_for_its_work() {
    let (_scratch, copy) = second_library();
    let pattern = "java.util.TreeMap|java.lang.Object.equals|Price";
    let [first, second] = ["first", "do"].map(|word| format!("{word} unwinds wide {pattern}"));
    let all = [
        SHOW,
        &first,
        "first drop wide",
        &second,
        START,
        SHOW,
        &first,
        STOP,
        "do drop wide",
        "first drop wide",
    ];
    let java = steps(&[&all[..], &["do state Price"]].concat()).agent("selection", "");
    let output = java.agent_path(copy, "as first").run();
    output.assert_lacks("another agent").assert_lacks("keeps woven").assert_contains("state: Price plain");
    assert_eq!(output.count("a: "), 1, "{output}");
}

#[test]
fn a_class_with_breakpoints_is_left_alone_until_they_are_gone() {
    let (_scratch, copy) = second_library();
    // First they are another agent's, as a debugger's are, and then the same one's.
    for word in ["debugger", "do"] {
        let [set, clear] = ["break", "clear"].map(|verb| format!("{word} {verb} Price call"));
        let before = [SHOW, &set, START, SHOW, "Price.call", STOP, &clear];
        let during = [START, SHOW, &set, STOP, SHOW, "Price.call", "do state Price"];
        let after = [&clear, "do entries b Rival.leave", "do state Price"];
        let java = steps(&[&before[..], &during, &after].concat());
        let output = match word {
            "do" => java.agent("selection", "debug"),
            _ => java.agent("selection", "").agent_path(&copy, "as debugger;debug"),
        }
        .run();
        assert_eq!((output.count("hit: Price.call"), output.count("a: ")), (2, 1), "{output}");
        assert_eq!(output.after("state: "), ["Price woven 1", "Price plain 2"], "{output}");
        let cause = "it has breakpoints, which a retransformation would remove";
        let said = ["not watched: Price", "Price keeps woven code that reaches no handler"];
        assert_eq!(output.after("[selection] "), said.map(|what| format!("{what}: {cause}")), "{output}");
    }
}

#[test]
fn locations_are_followed_through_anyones_retransformation() {
    let changes = ["Rival.retransform", "Rival.fix", START, STOP, "Rival.patch"];
    let all: Vec<_> =
        ["Price.call"].into_iter().chain(changes.into_iter().flat_map(|step| [step, "Price.call"])).collect();
    let output = with_rival(&all, "moves m Price.call");
    // `new`, `dup`, `invokespecial`, `pop` and `return`.
    assert_eq!((output.count("m: "), output.stderr.as_str()), (5 * 6, ""), "{output}");
}

#[test]
fn the_agents_breakpoints_outlast_another_agents_retransformation_or_are_named() {
    let set = [SHOW, "do break Price other", "do break Price other 1", "Rival.other"];
    let changes = ["Rival.retransform", "Rival.fix", "Rival.fail", "Rival.patch"];
    let changes = changes.map(|step| [step, "Rival.other"]).concat();
    let cleared = ["do clear Price other", "Rival.retransform", "Rival.other"];
    let output = with_rival(&[&set[..], &changes, &cleared].concat(), "debug");
    assert_eq!((output.count("hit: Price.other"), output.stderr.as_str()), (2 * 5 + 1, ""), "{output}");

    let output = with_rival(&[&set[..], &["Rival.rewrite", "Rival.other"]].concat(), "debug");
    assert_eq!(output.count("hit: Price.other"), 2 + 1, "{output}");
    let lost = "the breakpoint at index 1 of Price.other is lost to another agent's change: the code before it has changed";
    assert_eq!(output.after("[selection] "), [lost], "{output}");
}

#[test]
fn a_method_that_can_have_no_more_breakpoints_is_named() {
    let all = ["Rival.other", "Rival.retransform", "Rival.rewrite"];
    let output = with_rival(&all, "moves m Price.other");
    output.assert_contains("[selection] locations are not followed: Price.other cannot have a breakpoint");
}

#[test]
fn a_breakpoint_and_locations_share_a_method_and_each_outlasts_the_other() {
    let [set, clear, moves] = ["do break Price call", "do clear Price call", "do moves m Price.call"];
    let all = [
        SHOW,
        set,
        moves,
        "do drop m",
        "Price.call",
        moves,
        clear,
        "Price.call",
        set,
        "do drop m",
        "Price.call",
    ];
    let output = steps(&all).agent("selection", "debug;moves early Rival.show").run();
    let lines: Vec<_> = output.stdout.lines().filter(|line| line.contains("Price.call")).collect();
    assert_eq!((output.count("m: "), output.stderr.as_str()), (5, ""), "{output}");
    assert_eq!([lines[0], lines[lines.len() - 1]], ["hit: Price.call"; 2], "{output}");
    assert_eq!(lines.len(), 1 + 2 * 5 + 1, "{output}");
}

#[test]
fn a_loader_can_be_collected_once_its_locations_are_no_longer_followed() {
    let output =
        steps(&["Rival.unload", "do drop m", "Rival.unload"]).agent("selection", "moves m Price.call").run();
    assert_eq!(output.assert_line("collected: true").count("m: "), 5, "{output}");
}

/// Detaches the agent after the steps, and then calls the methods of `Price`.
fn detach_after(java: Java) -> Output {
    let mut java = java.args(["do detach", "ask"]).spawn();
    java.wait_for("detached");
    [SHOW, "Price.call", ""].into_iter().for_each(|step| java.send(step));
    java.finish()
}

#[test]
fn a_detach_restores_a_class_that_has_woven_code_and_breakpoints() {
    let [entries, moves] = ["entries a Price.version", "moves m Price.call"];
    for options in [format!("{entries};{moves}"), format!("{moves};{entries}")] {
        let java = steps(&[SHOW, "Price.call", "do break Price other"]).agent("selection", options);
        let output = detach_after(java);
        assert_eq!(
            (output.count("a: "), output.count("m: "), output.stderr.as_str()),
            (1, 5, ""),
            "{output}"
        );
        output.assert_contains("state: Price plain");
    }
}

#[test]
fn woven_code_that_a_debuggers_breakpoint_keeps_after_a_detach_is_named_and_harmless() {
    let (_scratch, copy) = second_library();
    let java = steps(&[SHOW, "debugger break Price call"])
        .agent("selection", "entries a Price.version;exits b Price");
    let output = detach_after(java.agent_path(copy, "as debugger;debug"));
    let kept = "Price keeps woven code that reaches no handler: it has breakpoints, which a retransformation would remove";
    assert_eq!(output.after("[selection] "), [kept], "{output}");
    assert_eq!(
        ["price: first", "a: ", "b: ", "hit: "].map(|text| output.count(text)),
        [2, 1, 1, 1],
        "{output}"
    );
    output.assert_contains("state: Price woven");
}

#[test]
fn classes_that_cannot_be_linked_are_named_once_and_cost_no_pause() {
    let log = if jdk().version() == 8 { "-XX:+PrintSafepointStatistics" } else { "-Xlog:safepoint" };
    let all = ["Herd.many", "do entries a Herd$*.work", "Herd.work", "do list a", STOP, "Herd.work"];
    let output = steps(&all).option(log).agent("selection", "").run();
    assert_eq!(output.count("a: Herd$Sound"), 190, "{output}");
    let mut named = output.after("[selection] ");
    named.sort_unstable();
    let cause = "it cannot be linked, as when a class that it needs is missing";
    let expected = (1..=10).map(|index| format!("not watched: Herd$Needy{:04}: {cause}", 20 * index));
    assert_eq!(named, expected.collect::<Vec<_>>(), "{output}");
    let listed = output.after("left alone: ").into_iter().map(|one| format!("not watched: {one}"));
    assert_eq!(named, listed.collect::<Vec<_>>(), "{output}");
    assert_eq!(output.count("selected: Herd$Sound"), 190, "{output}");
    // The start and the stop each begin with a small batch, so neither is one pause.
    let pauses = output.count("RedefineClasses");
    assert!((4..100).contains(&pauses), "{pauses}\n{output}");
}

#[test]
fn unloaded_classes_are_forgotten() {
    let output = steps(&["Herd.churn", "do list a"]).agent("selection", "entries a Herd$Wide*").run();
    assert_eq!((output.count("selected: "), output.count("selected: Herd$Wide4000.")), (8, 8), "{output}");
    assert_eq!(output.after("a: "), ["Herd$Wide4000.<init>()V"], "{output}");
}
