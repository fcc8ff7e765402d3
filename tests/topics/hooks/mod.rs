//! Typed hooks on a JVM: arguments, carried values, changes and lines, at start-up and after an attach.

mod signatures;

use std::sync::LazyLock;

use jvmti_tests::{Java, Output, is_skipped_before, platform};

fn typed() -> Java {
    Java::program("hooks/Typed").option("-Xverify:all")
}

static RUNS: LazyLock<[Output; 2]> = LazyLock::new(|| {
    let mut java = typed().arg("wait").spawn();
    java.wait_for("ready");
    assert!(java.attach("hooks", ""));
    java.send("go");
    [java.finish(), typed().agent("hooks", "").run()]
});

#[track_caller]
fn assert_lines(prefix: &str, expected: &[&str]) {
    for output in &*RUNS {
        assert_eq!(output.after(prefix), expected, "{output}");
    }
}

#[test]
fn handlers_get_arguments_new_objects_and_what_they_carried() {
    let span =
        ["dropped 0", "closed 1 Some(1)", "dropped 1", "closed 2 None", "closed 3 Some(3)", "dropped 3"];
    let before = [
        "true -2 65535 -3 -4 -9223372036854775808 -0.5 1e300 Some(\"é😀\\0\") true true",
        "false 0 97 0 1 2 3 4e0 None false false",
        "threw 97 1",
        "object (Ljava/lang/String;)I",
        "text Some(\"a\") Int(1)",
        "object (Ljava/lang/String;I)I",
        "text Some(\"b\") Int(2)",
        "object (Ljava/lang/Object;)I",
        "slow Some(\"long\")",
        "opened Some(\"log\") Some(\"Typed$Stream\")",
        "not opened None None",
        "placed true",
        "placed true",
    ];
    assert_lines("hook: ", &[&before[..], &span, &span].concat());
    assert_lines("all: ", &["10", "java.lang.IllegalStateException"]);
}

#[test]
fn a_string_of_each_length_arrives_whole() {
    assert_lines("sizes: ", &["1201"]);
    assert_lines("sized: ", &["true"; 1201]);
}

#[test]
fn a_bound_type_keeps_no_loader_alive() {
    assert_lines("loader: ", &["null"]);
}

#[test]
fn a_type_with_members_arrives_only_for_the_class_that_has_them() {
    assert_lines("total: ", &["Some(12)"]);
    RUNS[1].assert_contains("jni has bound the Typed$Order of another class loader");
}

#[test]
fn a_bound_type_that_the_pattern_rules_out_fails_the_load() {
    let output = typed().agent("hooks", "bound").exit_code(1).run();
    output.assert_contains(
        "`_order: Option<&with_members::Order>` stands for Java's `Typed$Order`, but the pattern has `String` there",
    );
}

#[test]
fn a_forged_call_gives_no_reference_a_wrong_type() {
    let output = typed().arg("forge").agent("hooks", "").run();
    assert_eq!(output.after("hook: forged "), ["Some(\"real\")"], "{output}");
    output
        .assert_line("forge: survived")
        .assert_contains("in Typed.forged is a java.lang.Integer, not a java.lang.String");
}

#[test]
fn changes_keep_to_javas_locks_and_finally_blocks() {
    let outcomes = [
        "0 4 1",
        "1 -5 0",
        "2 Changed$Own: injected 0",
        "3 106 1",
        "4 4 1",
        "5 4 1",
        "6 4 1",
        "7 4 1",
        "10 9223372036854775807 1",
        "11 java.lang.StackOverflowError: injected 1",
        "20 java.lang.IllegalStateException: own 1",
        "21 9 1",
        "22 java.io.IOException: replaced 1",
    ];
    assert_lines("locked: ", &outcomes);
    assert_lines("name: ", &["[own, other, null]"]);
    assert_lines("nothing: ", &["done"]);
    assert_lines("top: ", &["locked"]);
    assert_lines("new: ", &["1", "8", "Changed$Own: before", "Changed$Own: after"]);
}

#[test]
fn a_call_that_its_entry_ends_has_one_end() {
    assert_lines("ended: 1 ", &["returns"]);
    assert_lines("ended: 2 ", &["throws"]);
    assert_lines("ended: 11 ", &["returns"]);
}

#[test]
fn the_jdk_changes_only_as_the_application_could_change_it() {
    assert_lines("process: ", &["java.lang.SecurityException: blocked"]);
    assert_lines("file: ", &[".hidden false"]);
    assert_lines("unbound: ", &["missing"]);
    RUNS[1].assert_line("native: false").assert_lacks("native: true");
}

#[test]
fn a_hook_that_uses_jni_does_not_let_its_thread_read_a_closed_arena() {
    if !is_skipped_before(22) {
        Java::program("hooks/Closing").agent("hooks", "arena").run().assert_line("closed all");
    }
}

fn with_foreign_memory(case: &str) -> Java {
    let java = Java::program("hooks/DeepClosing").agent("hooks", case);
    match jvmti_tests::jdk().version() {
        ..19 => java.options(["--add-modules=jdk.incubator.foreign"]).arg("jdk.incubator.foreign"),
        _ => java.arg("java.lang.foreign"),
    }
}

#[test]
fn a_hook_cannot_call_the_jdk_with_a_raw_address() {
    if is_skipped_before(17) {
        return;
    }
    with_foreign_memory("address").run().assert_contains("is internal to the JDK").assert_line("segment 0");
}

#[test]
fn no_java_runs_on_top_of_an_access_to_memory_once_an_arena_is_shared() {
    if is_skipped_before(17) {
        return;
    }
    let output = with_foreign_memory("deep").run();
    output.assert_line("work: done").assert_line("buffer 0");
    output.assert_contains("work: JNI cannot be used in the middle of an access").assert_line("segment 0");
}

#[test]
fn a_wrong_change_says_why() {
    let causes = [
        "cannot set the result of Changed.locked: Int(5) does not fit long",
        "cannot set argument 1 of Changed.locked: a java.lang.Thread does not fit java.lang.String",
        "cannot set argument 3 of Changed.locked: it has 3, which count from 0",
        "cannot throw java.lang.String from Changed.locked",
        "it is abstract",
        "ClassNotFoundException",
        "give the attribute `changes`",
        "a constructor cannot be skipped",
        "it is the JDK's own, and its caller is not the application",
    ];
    // On Windows, `File.isHidden` does not call `getName`.
    let causes = &causes[..causes.len() - usize::from(platform().is_windows())];
    for output in &*RUNS {
        let refusals = output.after("refused: ");
        assert_eq!(refusals.len(), causes.len(), "{output}");
        refusals
            .iter()
            .zip(causes)
            .for_each(|(refusal, cause)| assert!(refusal.contains(cause), "{refusal}"));
    }
}

#[test]
fn lines_have_their_locals_in_lambdas_and_finally_blocks_too() {
    let lines = [
        "Some(\"tea\") costs 6 in 7",
        "None costs 0 in 7",
        "false counts=int[] sum=0 count=1",
        "Some(\"Shop.java\"):16 0",
        "true count=1",
        "false counts=int[] sum=2 count=2",
        "Some(\"Shop.java\"):16 2",
        "true count=2",
        "finally Some(\"key\") true",
    ];
    assert_lines("line: ", &lines);
    assert_lines("nested: ", &["6"]);
}

#[test]
fn a_missing_or_mistyped_local_is_reported_with_those_in_scope() {
    for output in &*RUNS {
        let in_scope = "in scope: java.lang.String item, int count, int total, long orderId";
        output.assert_contains(&format!("line 9 has no local `int _totl`; {in_scope}"));
        output.assert_contains(&format!("line 9 has no local `long _total`; {in_scope}"));
        output.assert_contains("`key` in Shop$Till.open is a java.lang.Integer, not a java.lang.String; in scope: java.lang.Object key, boolean fails");
    }
}

#[test]
fn a_statement_reaches_each_of_its_lines_once_and_a_loop_its_head_each_round() {
    assert_lines("reached: ", &["10", "11", "12", "13", "12", "13", "12", "15", "16"]);
}

#[test]
fn a_probe_on_a_full_stack_skips_no_finally_block() {
    assert_lines("depth: ", &["0"]);
}

#[test]
fn a_line_selects_the_calls_of_a_method_that_is_woven_already() {
    let output = typed().agent("hooks", "later").run();
    assert_eq!(output.after("later: "), ["Shop.price"], "{output}");
}

#[test]
fn once_reports_each_line_once() {
    assert_lines("covered: ", &["[13, 14, 15, 16, 17, 20, 28, 29, 30, 32, 33, 34]"]);
    assert_lines("head: ", &["1"]);
    assert_lines("woven: ", &["[28, 29, 30, 32, 33, 34]"]);
}

#[test]
fn hooks_go_on_beside_the_interpreter_level() {
    // JDK 11 leaks a reference at each MethodExit, and with its checks would print a stack for each.
    let output = typed().without_jni_checks().agent("hooks", "interpreted").run();
    assert_eq!(output.after("plain: "), ["Typed.over"; 4], "{output}");
    for prefix in ["hook: ", "locked: ", "line: "] {
        assert_eq!(output.after(prefix), RUNS[1].after(prefix), "{output}");
    }
}
