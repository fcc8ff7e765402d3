//! Method listeners that are served by woven code.

use std::fs;
use std::sync::LazyLock;

use jvmti_tests::{Java, Output, Scratch, agent, is_skipped_before, java_agent, jdk, run_tool};

const VALUES: &str = "[true, -2, 65535, -3, -2147483648, -9223372036854775807, -1.5, 0.1, null, text]";
const SUMS: &str = "{0=1683, 1=1617, 2=1650}";
const OUTER: [&str; 4] =
    ["> Subject.outer", "> Subject.inner", "< Subject.inner Int(41)", "< Subject.outer Int(42)"];

fn script(steps: &[&str]) -> Java {
    Java::program("stubs/Script").args(steps)
}

#[track_caller]
fn assert_quiet(output: &Output) {
    assert_eq!(output.stderr, "", "{output}");
}

static AT_START: LazyLock<Output> = LazyLock::new(|| {
    let options = "attribute;log v Subject.*;log made made.*;log sql java.sql.Date.valueOf;log none No.such*";
    script(&["values", "do drop v", "sleep", "Loaders", "module"]).agent("stubs", options).run()
});

#[test]
fn a_handler_gets_the_method_this_and_each_kind_of_outcome() {
    let output = &*AT_START;
    let calls = [
        ("<init>", "Void"),
        ("nothing", "Void"),
        ("isTrue", "Bool(true)"),
        ("aByte", "Byte(-2)"),
        ("aChar", "Char(65535)"),
        ("aShort", "Short(-3)"),
        ("anInt", "Int(-2147483648)"),
        ("aLong", "Long(-9223372036854775807)"),
        ("aFloat", "Float(-1.5)"),
        ("aDouble", "Double(0.1)"),
        ("aNull", "null"),
    ];
    let statics =
        calls.map(|(name, value)| [format!("> Subject.{name}"), format!("< Subject.{name} {value}")]);
    let others = [
        "> Subject.anObject on subject",
        "< Subject.anObject text",
        "> Subject.fail on subject",
        "! Subject.fail java.lang.IllegalStateException: thrown",
    ];
    assert_eq!(output.after("v: "), [statics.concat(), others.map(String::from).into()].concat(), "{output}");
    assert_eq!(output.after("result: "), [VALUES, "thrown", "5", "5", "5", "2001-02-03"], "{output}");
}

#[test]
fn the_attribute_selects_methods_and_gives_their_time() {
    assert_eq!(AT_START.count("attribute: Subject.sleep "), 1, "{}", *AT_START);
    assert!((20..600_000).contains(&AT_START.number("millis")), "{}", *AT_START);
}

#[test]
fn classes_of_a_named_module_and_of_a_loader_that_does_not_delegate_are_woven() {
    AT_START.assert_line("sql: < java.sql.Date.valueOf 2001-02-03");
    AT_START.assert_line("made: < made.Named.five Int(5)").assert_line("made: < made.Nameless.five Int(5)");
}

#[test]
fn a_module_of_the_application_is_woven_at_start_and_later() {
    let scratch = Scratch::new();
    let [info, class] = ["module-info.java", "Shop.java"].map(|name| scratch.path().join(name));
    fs::write(&info, "module shop { exports shop; }").unwrap();
    let source = "package shop; public class Shop implements Runnable {
        public void run() { System.out.println(getClass().getModule() + \" \" + price()); }
        private static int price() { return 3; } }";
    fs::write(&class, source).unwrap();
    let java = script(&["shop.Shop", "do drop a", "shop.Shop", "do log b shop.*.price", "shop.Shop"])
        .agent("stubs", "log a shop.*.price")
        .options(["--add-modules", "shop", "--module-path"])
        .option(scratch.path());
    if is_skipped_before(9) {
        return;
    }
    run_tool(jdk().tool("javac").arg("-d").args([scratch.path(), &info, &class]));
    let output = java.run();
    for label in ["a: ", "b: "] {
        assert_eq!(output.after(label), ["> shop.Shop.price", "< shop.Shop.price Int(3)"], "{output}");
    }
    assert_eq!(output.after("module shop "), ["3"; 3], "{output}");
    assert_quiet(&output);
}

#[test]
fn what_is_not_watched_is_named() {
    AT_START.assert_contains("the pattern `No.such*` matched no method");
    AT_START.assert_contains("not watched: made.Large.five(): it would outgrow").assert_lacks("> made.Large");
    assert_eq!(AT_START.stderr.lines().count(), 2, "{}", *AT_START);
}

#[test]
fn a_short_call_never_leaves_java() {
    let steps = ["outer", "sleep", "do log all Subject.inner", "outer", "do drop all", "outer"];
    let options = "spy;slow hour Subject.* 3600000;slow nap Subject.sleep 20";
    let output = script(&steps).agent("stubs", options).run();
    assert_eq!(output.after("native: "), ["Subject.sleep", "Subject.inner"], "{output}");
    assert_eq!(output.after("nap: < "), ["Subject.sleep Void"], "{output}");
    assert_quiet(output.assert_lacks("hour: <").assert_line("hour: > Subject.outer"));
}

#[test]
fn listeners_with_overlapping_patterns_come_and_go_by_themselves() {
    let steps = ["outer", "do drop a", "outer", "do log c Subject.outer", "do drop b", "outer"];
    let output = script(&steps).agent("stubs", "log a Subject.*er;log b Sub*.inner").run();
    assert_eq!(output.after("a: "), OUTER, "{output}");
    assert_eq!(output.after("b: "), OUTER[1..3].repeat(2), "{output}");
    assert_eq!(output.after("c: "), [OUTER[0], OUTER[3]], "{output}");
    assert_quiet(&output);
}

#[test]
fn each_entry_reaches_the_exported_handlers_once_whoever_else_listens() {
    let output =
        script(&["outer", "values", "do log a Subject.*er", "outer"]).agent("stubs", "entries").run();
    assert_eq!(output.after("wide: "), ["Subject.outer", "Subject.inner"].repeat(2), "{output}");
    assert_eq!(output.after("narrow: "), ["Subject.inner"; 2], "{output}");
    assert_eq!(output.after("this: "), ["subject in main"], "{output}");
    assert_eq!(output.after("a: "), OUTER, "{output}");
    assert_quiet(&output);
}

#[test]
fn a_handler_may_call_a_watched_method_panic_or_unsubscribe() {
    let steps = ["outer", "do drop reenter", "outer", "do drop a", "do drop panic", "cycles"];
    let output =
        script(&steps).agent("stubs", "reenter Subject.*er;panic Subject.*er;log a Subject.*er").run();
    assert_eq!(output.after("reenter: "), ["Subject.outer got 41", "Subject.inner got 41"], "{output}");
    assert_eq!(output.count("is switched off"), 1, "{output}");
    assert_eq!(output.after("a: "), OUTER.repeat(2), "{output}");
    assert_eq!(output.after("result: "), ["42"; 2], "{output}");
    // More than can select methods at once.
    assert_eq!(output.after("once: "), ["Subject.inner"; 70], "{output}");
}

#[test]
fn wide_patterns_leave_the_results_alone() {
    for options in ["count java.util.*", "count *"] {
        let output = script(&["collections", "values"]).agent("stubs", options).run();
        assert_eq!(output.after("result: "), [SUMS, VALUES, "thrown"], "{output}");
        assert!(output.number("entries") > 200 && output.number("ends") > 200, "{output}");
        assert_eq!([output.number("unpaired"), output.number("hidden")], [0, 0], "{output}");
        // The JDK has empty finalizers.
        assert!(
            output.stderr.lines().all(|line| options == "count *" && line.contains("not watched")),
            "{output}"
        );
    }
}

#[test]
fn attach_trace_and_remove_keep_the_results_and_the_compiled_code() {
    let phase = ["do code Hot", "hot"];
    let steps = [
        &["hot", "wait", "sleep", "collections"],
        &phase[..],
        &["do count Hot.*"],
        &phase,
        &["do drop count"],
        &phase,
    ];
    let mut java = script(&steps.concat())
        .options([
            "-Xbatch",
            "-XX:Tier4InvocationThreshold=1000",
            "-XX:+PrintCompilation",
            "-XX:CompileCommand=quiet",
        ])
        .options(["-XX:CompileCommand=compileonly,Hot::*", "-XX:CompileCommand=dontinline,Hot::*"])
        .spawn();
    java.wait_for("waiting");
    assert!(java.attach("stubs", "attribute;log map java.util.TreeMap.<init>"));
    java.send("");
    let output = java.finish();
    output.assert_contains("attribute: Subject.sleep").assert_line("map: < java.util.TreeMap.<init> Void");
    let results = output.after("result: ");
    assert_eq!(results[1..], [SUMS, results[0], results[0], results[0]], "{output}");
    let code = output.after("code: ");
    assert!(code[0] != code[1] && code[0] == code[2], "{output}");
    for phase in output.stdout.split("code: ").skip(2) {
        for method in ["Hot::plain", "Hot::locked", "Hot::block", "Hot::guarded"] {
            let is_c2 = |line: &str| line.contains(&format!(" 4       {method} ")) && !line.contains("made ");
            assert!(phase.lines().any(is_c2), "C2 did not compile {method}\n{output}");
        }
    }
    output.assert_lacks("COMPILE SKIPPED");
    assert_eq!(
        output.after("[stubs] "),
        ["the pattern `Subject.sle*` has so far matched no method"],
        "{output}"
    );
}

#[test]
fn code_that_a_failed_attach_has_woven_is_not_taken_for_the_next_one() {
    let mut java = script(&["outer", "wait", "outer"]).spawn();
    java.wait_for("waiting");
    assert!(!java.attach("stubs", "fail"));
    assert!(java.attach("stubs", "log b Script.result"));
    java.send("");
    let output = java.finish();
    assert_eq!(output.after("b: "), ["> Script.result", "< Script.result Void"], "{output}");
    output.assert_lacks("failed: >");
}

#[test]
fn entries_and_exits_pair_on_virtual_threads_that_were_parked_when_tracing_began() {
    let parked = |threads: u32, pattern: &str| {
        let options = [format!("-Dthreads={threads}"), format!("-Dcommand=do count {pattern}")];
        script(&["Parked"]).options(options).agent("stubs", "")
    };
    if is_skipped_before(21) {
        return;
    }
    let output = parked(10_000, "Parked.traced").run();
    assert_eq!(
        ["entries", "ends", "unpaired"].map(|key| output.number(key)),
        [10_000, 10_000, 0],
        "{output}"
    );
    assert_quiet(&output);

    // The JDK's own methods also run while a thread changes carrier, where a handler's JVMTI call would never return.
    let output = parked(50, "*").run();
    assert!(output.number("entries") > 50, "{output}");
    assert_eq!(output.number("unpaired"), 0, "{output}");
    output.assert_line("result: 0");
    assert!(output.stderr.lines().all(|line| line.contains("not watched")), "{output}");
}

#[test]
fn other_agents_transform_before_and_after() {
    let scratch = Scratch::new();
    let option = java_agent(&scratch, "Rival");
    let rival = |role| format!("{option}={role}");
    let output = script(&["Rival", "Rival$Retransform", "Rival", "do drop a", "Rival"])
        .option(rival("early"))
        .agent("stubs", "log a Shared.words;log future SharedFuture.number")
        .option(rival("later"))
        .run();
    assert_eq!(output.after("result: "), ["early later 7"; 3], "{output}");
    assert_eq!(output.after("a: "), ["> Shared.words", "< Shared.words early later"].repeat(2), "{output}");
    // Since another agent has retransformed the class, it is read once before it is restored.
    assert_eq!(output.after("early sees stubs: "), ["false"; 4], "{output}");
    assert_eq!(output.after("later sees stubs: "), ["true", "true", "true", "false"], "{output}");
    assert_eq!(output.after("future: < "), ["SharedFuture.number Int(7)"; 3], "{output}");
}

#[test]
fn two_libraries_weave_the_same_methods() {
    let (scratch, library) = (Scratch::new(), agent("stubs"));
    let copy = scratch.path().join(library.file_name().unwrap());
    fs::copy(&library, &copy).unwrap();
    let output = script(&["outer", "do drop a", "outer", "do drop b", "outer"])
        .agent_path(library, "log a Subject.*er")
        .agent_path(copy, "log b Subject.*er")
        .run();
    assert_eq!(output.after("a: "), OUTER, "{output}");
    assert_eq!(output.after("b: "), OUTER.repeat(2), "{output}");
    assert_eq!(output.after("result: "), ["42"; 3], "{output}");
    assert_eq!(output.stdout.lines().count(), 3 * OUTER.len() + 3, "the JVM has warned\n{output}");
    assert_quiet(&output);
}

#[test]
fn restored_classes_can_be_unloaded() {
    let output = script(&["Unloading"]).agent("stubs", "log made made.*").run();
    output.assert_line("made: > made.Named.five").assert_line("result: unloaded");
}
