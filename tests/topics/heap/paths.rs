//! Paths from roots, and the leak finder.

use jvmti_tests::{Java, jdk};

/// How the path to each object of `Kept.java` ends. The JDKs differ in how the class `Kept` is reached.
const ENDS: [(&str, &str); 13] = [
    ("static", "class Kept$Derived | static Kept$Derived.shared -> Kept$Item"),
    ("interface", "class Kept$Left | static Kept$Left.IN_INTERFACE -> Kept$Item"),
    ("inherited", "class Kept | static Kept.derived -> Kept$Derived | Kept$Base.value -> Kept$Item"),
    ("own", "static Kept.derived -> Kept$Derived | Kept$Derived.value -> Kept$Item"),
    ("throwable", "static Kept.failure -> Kept$Failure | Kept$Failure.detail -> Kept$Item"),
    ("element", "static Kept.array -> java.lang.Object[] | [3] -> Kept$Item"),
    (
        "also-weak",
        "static Kept.strong -> Kept$Link | Kept$Link.next -> Kept$Link | Kept$Link.next -> Kept$Item",
    ),
    ("beside-referent", "static Kept.entry -> Kept$Entry | Kept$Entry.referent -> Kept$Item"),
    ("behind-soft", "none"),
    ("shortest", "static Kept.near -> Kept$Link | Kept$Link.next -> Kept$Item"),
    ("chain", "Kept$Link.next -> Kept$Link (49999 times) | Kept$Link.next -> Kept$Item"),
    ("class-value", "java.lang.ClassValue$Entry.value -> Kept$Item"),
    ("thread-local", "java.lang.ThreadLocal$ThreadLocalMap$Entry.value -> Kept$Item"),
];

fn check_paths(collector: &str) {
    let has_virtual_threads = jdk().version() >= 21;
    let java = Java::program("heap/Kept").options([collector, "-Xmx128m"]).agent("heap", "");
    let output = java.args(has_virtual_threads.then_some("virtual")).run();
    output.assert_line("passed paths").assert_lacks("unknown").assert_lacks("unloaded");
    let path = |name: &str| output.after(&format!("path {name}: "))[0];
    for (name, end) in ENDS {
        assert!(path(name).ends_with(end), "{name}: {output}");
    }
    let starts = [
        ("local", "local variable in Kept.hold(Kept.java:"),
        ("thread-local", "thread \"main\" -> java.lang.Thread | java.lang.Thread.threadLocals -> "),
    ];
    for (name, start) in starts {
        assert!(path(name).starts_with(start), "{name}: {output}");
    }
    assert!(path("local").ends_with(") of thread \"holder\" -> Kept$Item"), "{output}");
    assert!(path("class-value").contains("class Kept$Link | java.lang.Class.classValueMap -> "), "{output}");
    assert!(
        path("loader").contains("static Kept.proxy -> ") && path("loader").contains("| its class -> "),
        "{output}"
    );
    if has_virtual_threads {
        assert!(path("virtual").starts_with("local variable in Kept.hold(Kept.java:"), "{output}");
        assert!(path("virtual").contains(") of thread #"), "{output}");
    }
}

#[test]
fn each_path_is_a_shortest_strong_one_with_g1() {
    check_paths("-XX:+UseG1GC");
}

#[test]
fn each_path_is_a_shortest_strong_one_with_a_concurrent_collector() {
    check_paths(if jdk().version() >= 17 { "-XX:+UseZGC" } else { "-XX:+UseConcMarkSweepGC" });
}

#[test]
fn the_leak_finder_names_what_keeps_the_instances_at_each_attach() {
    let mut java = Java::program("heap/Hoard").jvm_leaks_local_refs().spawn();
    java.send("0");
    java.wait_for("holding");
    assert!(!java.attach("leaks", ""));
    for (coins, options) in [("1", "class=Hoard$Coin"), ("1000", ""), ("1", "class=Absent")] {
        java.send(coins);
        java.wait_for("holding");
        assert!(java.attach("leaks", options));
    }
    let output = java.finish();
    output.assert_contains("name a class, as in `class=com.acme.Session`");
    output.assert_contains("static Hoard.coins -> Hoard$Coin[]\n[0] -> Hoard$Coin\n");
    assert_eq!(output.after("instances of "), ["Hoard$Coin: 1", "Hoard$Coin: 1000", "Absent: 0"], "{output}");
    assert_eq!(output.count("static Hoard.coins"), 1 + 4, "{output}");
}
