//! Tags, heap walks, sampling and extension functions. Most assertions are in the agent.

mod paths;

use jvmti_tests::{Java, Output, agent, is_skipped_before, jdk, run_tool};

fn probe(flags: &[&str], options: &str) -> Output {
    let java = Java::program("heap/Heap").option(format!("-Djdk={}", jdk().version())).options(flags);
    let output = java.agent("heap", options).run();
    let checks = [
        "collection",
        "filters",
        "references",
        "roots",
        "contents",
        "endings",
        "refusals",
        "listing",
        "carriers",
    ];
    assert_eq!(output.after("passed "), checks, "{output}");
    assert_eq!(output.number("holder"), output.number("id"), "{output}");
    output.assert_line("collected true").assert_line("walked at death").assert_lacks("panicked");
    output
}

#[test]
fn with_g1_and_every_allocation_sampled() {
    let output = probe(&["-XX:+UseG1GC", "-XX:-UseTLAB"], "interval=0");
    output.assert_line("unloading true");
    if jdk().version() >= 11 {
        assert!(output.number("samples") >= 1000, "{output}");
        output.assert_line("unload [JNIENV, CCHAR]");
    } else {
        output.assert_line("SetHeapSamplingInterval needs JDK 11 or later, and this is JDK 8");
        output.assert_line("unload [JNIENV, JTHREAD, JCLASS]");
    }
}

#[test]
fn with_the_parallel_collector_and_no_class_unloading() {
    let output = probe(&["-XX:+UseParallelGC", "-XX:-UseTLAB", "-Xnoclassgc"], "interval=1000000000");
    output.assert_line("unloading false");
    assert!(output.number("samples") < 10, "{output}");
}

#[test]
fn with_a_concurrent_collector() {
    probe(&["-Xmx128m", if jdk().version() >= 17 { "-XX:+UseZGC" } else { "-XX:+UseConcMarkSweepGC" }], "");
}

fn walk_beside_a_bare_virtual_thread(layout: &[&str]) {
    let output = Java::program("heap/Bare").option("-Xmx128m").options(layout).agent("heap", "").run();
    assert_eq!(output.assert_lacks("panicked").count("passed bare"), 2, "{output}");
}

#[test]
fn a_walk_from_the_roots_does_not_enter_a_virtual_thread_under_construction() {
    if is_skipped_before(21) {
        return;
    }
    let wide =
        ["-XX:+UseSerialGC", "-XX:-UseCompressedOops", "-XX:-UseCompressedClassPointers", "-Xshare:off"];
    walk_beside_a_bare_virtual_thread(&["-XX:+UseG1GC"]);
    walk_beside_a_bare_virtual_thread(&wide);
    if jdk().version() >= 25 {
        walk_beside_a_bare_virtual_thread(&["-XX:+UseCompactObjectHeaders"]);
    }
}

#[test]
fn nor_does_it_enter_one_with_a_concurrent_collector() {
    if !is_skipped_before(21) {
        let generational = ["-XX:+UseZGC", "-XX:+ZGenerational"];
        walk_beside_a_bare_virtual_thread(&generational[..if jdk().version() < 25 { 2 } else { 1 }]);
    }
}

#[test]
fn the_histogram_example_counts_live_objects_at_each_attach() {
    let mut java = Java::program("heap/Hoard").spawn();
    java.send("0");
    java.wait_for("holding");
    assert!(!java.attach("histogram", "tpo=1"));
    if jdk().version() >= 11 {
        let mut jcmd = jdk().tool("jcmd");
        run_tool(
            jcmd.args([&java.pid().to_string(), "JVMTI.agent_load"]).arg(agent("histogram")).arg("top=1"),
        );
    } else {
        // This jcmd cannot load an agent, so send what a later one would.
        assert!(!java.attach("histogram", "top"));
    }
    for (coins, options) in [("50000", "top=3"), ("40000", "top=1")] {
        java.send(coins);
        java.wait_for("holding");
        assert!(java.attach("histogram", options));
    }
    let output = java.finish();
    output.assert_contains("unknown option `tpo`; the options are `top`");
    output.assert_contains("option `top` needs a value, as in `top=VALUE`; jcmd cuts options");
    let rows: Vec<Vec<_>> =
        output.stdout.lines().skip(1).map(|line| line.split_whitespace().collect()).collect();
    assert_eq!(rows.len(), 8, "{output}");
    assert_eq!(rows[1], ["bytes", "objects", "class"], "{output}");
    assert_eq!(rows[2], ["7200000", "50000", "Hoard$Coin"], "{output}");
    assert_eq!(rows[7], ["5760000", "40000", "Hoard$Coin"], "{output}");
}

#[test]
fn no_change_of_events_waits_for_the_thread_that_sends_object_free() {
    // Before that, the event is sent in the collection's pause.
    if is_skipped_before(17) {
        return;
    }
    let output = Java::program("heap/Hoard").option("-XX:+UseSerialGC").agent("frees", "").run();
    assert_eq!(output.assert_lacks("panicked").stdout, "collected\ndetached\n", "{output}");
}
