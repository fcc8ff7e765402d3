//! Woven code reports each call once and where it ended, and does not change what the program does.

use jvmti_tests::{Java, Scratch, agent, classes, is_skipped_before, jdk, platform, run_tool};

fn harmless(case: &str) -> Java {
    Java::program("woven_code/Harmless").arg(case)
}

#[test]
fn an_end_has_its_own_line_and_a_bridge_is_no_call_at_either_level() {
    for level in ["ends", "interpreted"] {
        let output = Java::program("woven_code/Lines")
            .agent("woven_code", format!("{level} Lines.*p* 0"))
            .jvm_leaks_local_refs()
            .run();
        let ends = [
            "! Lines.pick 7",
            "< Lines.pick 10",
            "! Lines.pick 14",
            "< Lines.pick 16",
            "! Lines.pick 12",
            "< Lines.apply 21",
        ];
        assert_eq!(output.after("end: "), ends, "{output}");
    }
}

#[test]
fn a_clock_that_starts_late_misses_no_slow_call() {
    let output = Java::program("woven_code/Paths").agent("woven_code", "ends Paths$*.slow* 100").run();
    let ends: Vec<_> =
        output.after("end: ").iter().filter_map(|end| end.split_once(".slow")?.1.split(' ').next()).collect();
    let slow = "OnOnePath FirstOfTwo SecondOfTwo InNew ThenThrows ByInitializer ByInheritedField ByOwnMethod \
        ByOverride ByLoop ByLock";
    assert_eq!(ends.join(" "), slow, "{output}");
}

#[test]
fn a_slow_constructor_is_reported_when_its_callee_throws() {
    let unwinds = |listener| {
        let output = Java::program("woven_code/Chains")
            .agent("woven_code", format!("{listener} Chains$Kept* 100"))
            .run();
        assert_eq!(output.stderr.lines().count(), 1, "{output}");
        output.stdout.replace("unwound: Chains$Kept", "").replace(".<init>", "").replace('\n', "; ")
    };
    // In `sum`, the callee is slow too if the machine holds it up.
    let all = unwinds("unwinds").replace("sum; Base(J)V true", "sum");
    let rest = "case: sum; Sum()V true; case: catching;";
    let late = "case: late; Late()V false; ";
    assert_eq!(
        all,
        format!("case: chain; Base(J)V true; Chain(I)V true; Chain()V true; {rest} Base(J)V true; {late}")
    );
    assert_eq!(unwinds("outermost"), format!("case: chain; Chain()V true; {rest} {late}"));
}

#[test]
fn this_is_kept_only_for_a_handler_that_asks() {
    // Only compiled code is sure to let go of a `this` that it no longer needs.
    let run = |listener| {
        harmless("this")
            .options([
                "-Xcomp",
                "-XX:TieredStopAtLevel=1",
                "-XX:CompileCommand=quiet",
                "-XX:CompileCommand=compileonly,Harmless*::*",
            ])
            .agent("woven_code", format!("{listener} Harmless$Subject.isCollected 0"))
            .run()
    };
    run("ends").assert_line("collected true").assert_contains("end: < ");
    let output = run("this");
    let this = output.assert_line("collected false").after("this: ");
    assert_eq!([this[0], this[2]], ["Some(\"Harmless$Subject\")"; 2], "{output}");
    assert!(this[1].contains("`Methods::with_this`") && this[3] == this[1], "{output}");
}

#[track_caller]
fn assert_about_half(woven: u64, plain: u64, case: &str) {
    let least = if platform().is_windows() { plain * 2 / 5 } else { plain.div_ceil(2) };
    assert!((least..plain).contains(&woven), "{woven} of {plain} with {case}");
}

#[test]
fn a_recursion_reaches_at_least_half_of_its_depth() {
    for (mode, method) in
        [("-Xint", "small"), ("-XX:TieredStopAtLevel=3", "small"), ("-XX:TieredStopAtLevel=3", "long")]
    {
        let java = harmless("recursion").arg(method).options(["-Xbatch", "-Xss1m", mode]);
        let plain = java.clone().run().number("depth");
        let woven = java.agent("woven_code", "quiet Harmless$Subject.down* 3600000").run().number("depth");
        assert_about_half(woven, plain, &format!("{mode}, {method}"));
    }
}

/// No program can count on more depth than the interpreter gives it.
#[test]
fn a_recursion_that_keeps_its_arguments_reaches_half_of_the_interpreters_depth() {
    let java = |mode| harmless("recursion").arg("small").options(["-Xbatch", "-Xss1m", mode]);
    let plain = java("-Xint").run().number("depth");
    for mode in ["-Xint", "-XX:TieredStopAtLevel=3"] {
        let output = java(mode).agent("woven_code", "arguments Harmless$Subject.down 3600000").run();
        assert_about_half(output.number("depth"), plain, mode);
    }
}

#[test]
fn next_to_an_overflow_a_call_that_has_run_keeps_its_outcome() {
    let output = harmless("overflow").option("-Xint").agent("woven_code", "quiet Harmless$Subject.* 0").run();
    assert!(output.number("begun") > 1_000, "{output}");
    assert_eq!(output.number("begun"), output.number("ended"), "{output}");
}

#[test]
fn an_empty_finalize_makes_no_object_finalizable() {
    let output = harmless("finalize").agent("woven_code", "quiet Harmless$Subject.* 0").run();
    assert!(output.number("bytes") <= 16, "{output}");
}

#[test]
fn a_class_whose_loader_hides_what_woven_code_needs_is_left_alone() {
    let output = harmless("loaders").agent("woven_code", "ends Harmless$Subject.run 0").run();
    let lines: Vec<_> = output.stdout.lines().map(|line| &line[..3]).collect();
    assert_eq!(lines, ["ran", "ran", "ran", "end", "ran"], "{output}");
    output.assert_contains("its class loader hides").assert_contains("SecurityException: forbidden");
}

#[test]
fn the_constructor_of_object_can_be_compiled() {
    let output = harmless("finalize")
        .options(["-Xcomp", "-XX:-TieredCompilation", "-XX:+PrintCompilation", "-XX:CompileCommand=quiet"])
        .option("-XX:CompileCommand=compileonly,java.lang.Object::<init>")
        .agent("woven_code", "everything java.lang.Object.<init> 0")
        .run();
    let is_woven = |line: &str| line.contains("java.lang.Object::<init> (") && !line.contains("(1 bytes)");
    assert!(output.lines().any(is_woven) && output.number("events") > 10_000, "{output}");
}

#[test]
fn a_training_run_makes_its_aot_cache() {
    if is_skipped_before(25) {
        return;
    }
    let scratch = Scratch::new();
    let [jar, cache] = ["lines.jar", "lines.aot"].map(|name| scratch.path().join(name));
    run_tool(jdk().tool("jar").arg("cf").arg(&jar).arg("-C").arg(classes("woven_code")).arg("Lines.class"));
    let run = |option: &str| {
        let agent = format!("-agentpath:{}=ends Lines.apply 0", agent("woven_code").display());
        let options = [format!("-XX:{option}={}", cache.display()), agent];
        run_tool(jdk().tool("java").args(options).arg("-cp").arg(&jar).arg("Lines"))
    };
    run("AOTCacheOutput").assert_line("end: < Lines.apply 21");
    assert!(cache.exists());
    run("AOTCache").assert_line("end: < Lines.apply 21");
}
