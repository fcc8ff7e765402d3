//! Instrumentation's levels on HotSpot: what each reports, which is chosen, and changes between them.

use std::sync::LazyLock;

use jvmti_tests::{Java, Output, is_skipped_before, jdk};

fn levels(script: &str) -> Java {
    Java::program("levels/Levels").agent("levels", "").args(script.split([';', '\n']).map(str::trim))
}

static RUN: LazyLock<Output> = LazyLock::new(|| {
    let output = levels(
        "section chosen; level; on moves Steps.abs; level; on calls Subject*; level; on catches Fields.run; level
        off catches; level; off calls; level; off moves; level
        on calls Subject*; section stubs; calls; values; section stubs-new; constructors; off calls
        interpret calls Subject*; section interpreter; calls; values; section interpreter-new; constructors; off calls
        on calls Subject.*; section changing; plain; raise; plain; lower; plain
        section rising; inside raise; section falling; inside lower; section again; inside raise; lower; off calls
        interpret calls Subject.*; raise; section unheard; inside off calls; inside on calls Subject.*; off calls; lower
        on moves Steps.abs; section breakpoints; abs; raise; section steps; abs; lower; section breakpoints-again; abs
        on entries Steps.other; section rewoven; abs; off entries; off moves
        interpret moves Steps.abs; section asked-steps; abs; off moves
        section fields; on fields Fields.run; on catches Fields.run; fields; off fields; off catches
        section throws; on throws Subject.*; on throws Levels.failing; catcher; off throws
        on moves Steps.abs; section undone; undo; abs; off moves
        section race; on exits Hot.other; race; on entries Hot.other; race; off entries; off exits; level
        section removed; calls; abs; fields; level",
    )
    .jvm_leaks_local_refs()
    .run();
    // The first selections end before their classes are loaded.
    let unmatched =
        ["Fields.run", "Subject*", "Steps.abs"].map(|name| format!("the pattern `{name}` matched no method"));
    assert_eq!(output.after("[levels] "), unmatched, "{output}");
    output
});

#[track_caller]
fn assert_section(section: &str, expected: &str) {
    let prefix = format!("{section}: ");
    let seen: Vec<_> = RUN.lines().filter_map(|line| line.strip_prefix(&prefix)).collect();
    assert_eq!(seen, expected.split([';', '\n']).map(str::trim).collect::<Vec<_>>(), "in `{section}`");
}

#[test]
fn both_levels_report_the_same_calls() {
    let expected = "> Subject.factorial; > Subject.factorial; > Subject.factorial
        < Subject.factorial Int(1); < Subject.factorial Int(2); < Subject.factorial Int(6)
        > Subject.catcher; > Subject.outer; > Subject.middle; > Subject.thrower
        ! Subject.thrower IllegalStateException; > Subject.cleanUp; < Subject.cleanUp Void
        ! Subject.middle IllegalStateException; ! Subject.outer IllegalStateException; < Subject.catcher Int(-1)
        > Subject.lambda; > Subject.lambda$lambda$0; < Subject.lambda$lambda$0 Int(42); < Subject.lambda Int(42)
        > Subject.<init>; < Subject.<init> on Subject Void
        > Subject.locked on Subject; < Subject.locked on Subject Int(7)
        > Subject.locked on Subject; > Subject.thrower; ! Subject.thrower IllegalStateException
        ! Subject.locked on Subject IllegalStateException
        > Subject.replaced; > Subject.thrower; ! Subject.thrower IllegalStateException
        ! Subject.replaced SecurityException
        > Subject.divide; ! Subject.divide ArithmeticException
        > Subject.z; < Subject.z Bool(true); > Subject.b; < Subject.b Byte(-2); > Subject.c; < Subject.c Char(65535)
        > Subject.s; < Subject.s Short(-3); > Subject.j; < Subject.j Long(-9223372036854775808)
        > Subject.f; < Subject.f Float(1.5); > Subject.d; < Subject.d Double(-2.5)
        > Subject.text; < Subject.text String; > Subject.nothing; < Subject.nothing -";
    assert_section("stubs", expected);
    assert_section("interpreter", expected);
}

#[test]
fn both_levels_report_the_same_constructors() {
    let expected = "> Child; > Parent; < Parent on CHILD Void; < Child on CHILD Void
        > Child; ! Child ArithmeticException
        > Child; > Parent; ! Parent SecurityException; ! Child SecurityException
        > Child; > Parent; < Parent on CHILD Void; ! Child IllegalStateException
        > Child; > Child; > Parent; ! Parent SecurityException; ! Child SecurityException; ! Child SecurityException
        LISTS; > List; ! List UNSELECTED";
    let expected = |lists, unselected| {
        let text = expected.replace("LISTS", lists).replace("UNSELECTED", unselected);
        ["Child", "Parent", "List"]
            .into_iter()
            .fold(text, |text, class| text.replace(class, &format!("Subject{class}.<init>")))
            .replace("CHILD", "SubjectChild")
            .replace("SubjectLIST", "SubjectList")
    };
    // Woven code cannot see what an unselected superclass throws, and learns of it when an earlier call ends.
    let late = "> Subject.lists; > List; > List; > List; < List on SubjectLIST Void; ! List -; ! List -; < Subject.lists Void";
    assert_section("stubs-new", &expected(late, "-"));
    let prompt = "> Subject.lists; > List; ! List UNSELECTED; > List; ! List UNSELECTED; > List; < List on SubjectLIST Void
        < Subject.lists Void";
    assert_section("interpreter-new", &expected(prompt, "IllegalArgumentException"));
}

#[test]
fn the_cheapest_level_is_chosen() {
    assert_section("chosen", "Nothing; Nothing; Stubs; Interpreter; Stubs; Nothing; Nothing");
}

#[test]
fn a_change_of_level_doubles_nothing() {
    let call = "> Subject.around; > Subject.cleanUp; < Subject.cleanUp Void; < Subject.around Void";
    assert_section("changing", &[call; 3].join(";"));
    assert_section("rising", call);
    assert_section("falling", "> Subject.around; > Subject.cleanUp; < Subject.cleanUp Void");
    assert_section("again", call);
    assert_section("race", "Nothing");
}

#[test]
fn a_missed_end_is_not_taken_for_that_of_a_later_call() {
    assert_section("unheard", "> Subject.around; > Subject.cleanUp; < Subject.cleanUp Void");
}

#[test]
fn breakpoints_and_steps_give_the_same_locations() {
    for section in ["breakpoints", "steps", "breakpoints-again", "rewoven", "asked-steps", "undone"] {
        assert_section(section, "abs@0; abs@1; abs@4; abs@5; abs@6; abs@10; abs@0; abs@1; abs@9; abs@10");
    }
}

#[test]
fn only_a_method_with_breakpoints_stays_uncompiled() {
    let output = levels("on quiet-moves Hot.watched; on more-moves Hot.released; off more-moves; heat")
        .options(["-Xbatch", "-XX:+PrintCompilation", "-XX:CompileCommand=quiet"])
        .option("-XX:CompileCommand=compileonly,Hot::*")
        .run();
    output.assert_contains("Hot::other").assert_contains("Hot::released").assert_lacks("Hot::watched");
}

#[test]
fn fields_and_catches_are_reported_for_the_selected_method() {
    assert_section(
        "fields",
        "read count on Fields; write count on Fields Int(5); write total Long(9)
        Fields.run caught IllegalStateException; read total; write count on Fields Int(9)",
    );
}

#[test]
fn a_catch_has_the_place_of_the_last_throw() {
    assert_section("throws", "middle from thrower@7; catcher from middle@14; failing from divide@2");
}

#[test]
fn every_allocation_is_reported_while_they_are_instrumented() {
    if is_skipped_before(11) {
        return;
    }
    let script = "section items; allocations on; items; counted; interval 100000000; thread-items; counted";
    let output = levels(&format!("{script}; allocations off; thread-items; counted")).run();
    let counts = output.after("items: ");
    assert_eq!(counts[..2], ["100000"; 2], "{output}");
    assert!(counts[2].parse::<u32>().unwrap() < 10, "{output}");

    let at_load = Java::program("levels/Levels").agent("levels", "allocations");
    let output = at_load.args(["section items", "allocations on", "items", "counted"]).run();
    assert_eq!(output.after("items: "), ["100000"], "{output}");
}

#[test]
fn nothing_is_reported_after_removal() {
    assert_section("removed", "Nothing");
}

#[test]
fn what_hotspot_refuses_after_an_attach_is_named_and_leaves_nothing_on() {
    let mut java = Java::program("Echo").spawn();
    java.wait_for("ready");
    assert!(java.attach("levels", ""));
    java.send("one");
    let output = java.finish();
    for (what, cause) in [
        ("calls: ", "can_generate_method_entry_events"),
        ("moves: ", "can_generate_breakpoint_events"),
        ("fields: ", "the interpreter level is not possible"),
        ("catches: ", "can_generate_exception_events"),
        ("everything: ", "the interpreter level is not possible"),
        ("forced: ", "the interpreter level is not possible"),
        ("method: ", "can_generate_breakpoint_events"),
        ("allocations: ", if jdk().version() < 11 { "needs JDK 11" } else { "granted" }),
    ] {
        assert!(output.after(what).concat().contains(cause), "{what}{cause}\n{output}");
    }
    output.assert_line("left: Nothing active=false moves=false deoptimized=false capabilities=false");
    output.assert_line("echo one").assert_lacks("matched no method");
}
