//! What the JVM would take on trust is refused, unless it comes through an unsafe twin.

use jvmti_tests::{Java, Output, Scratch, c_agent, classes, java_agent, jdk, platform};

const OFF: &str = "bytecode verification is off";
const BOOTSTRAP: &str = "the JVM takes the bootstrap loader's classes on trust";

fn program(options: &str) -> Java {
    Java::program("trust/Trusting")
        .option("-Dmine=before")
        .option(format!("-Dhelpers={}", classes("trust").display()))
        .agent("trust", options)
}

/// The JVM's warning that the option is deprecated is none of the agent's.
fn unverified(options: &str) -> Java {
    program(options).options(["-XX:-PrintWarnings", "-Xverify:none"])
}

#[track_caller]
fn assert_refused(output: &Output, what: &str, cause: &str, twin: &str) {
    let lines = output.after(&format!("{what}: "));
    let is_right = |line: &&str| line.contains(cause) && line.ends_with(&format!("use the unsafe `{twin}`"));
    assert!(!lines.is_empty() && lines.iter().all(is_right), "{what}\n{output}");
}

#[test]
fn only_a_class_that_the_jvm_verifies_takes_new_bytes() {
    for java in [program("case=bytes"), program("case=bytes").option("-Xverify:all")] {
        let output = java.run();
        output
            .assert_line("words LOADED.EMPTY REDEFINED.EMPTY OptionalLong.empty OptionalInt.empty")
            .assert_line("heir of Trusting$Base")
            .assert_lacks("[trust]");
        assert_refused(&output, "java/util/OptionalLong", BOOTSTRAP, "set_class_data_unchecked");
        assert_refused(&output, "java/util/OptionalInt", BOOTSTRAP, "redefine_classes_unchecked");
        assert_refused(&output, "heir", "extends one of reflection's own", "set_class_data_unchecked");
        if jdk().version() <= 17 {
            assert_refused(&output, "accessor", "reflection's own", "set_class_data_unchecked");
        } else {
            // Reflection uses method handles.
            output.assert_lacks("accessor: ");
        }
        if jdk().version() == 8 {
            assert_refused(&output, "nameless", "anonymous class", "set_class_data_unchecked");
        } else {
            output.assert_line("defined Renamed");
        }
    }
}

#[test]
fn no_class_takes_new_bytes_however_verification_was_switched_off() {
    let flags = "-XX:-PrintWarnings -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote";
    for java in [unverified("case=bytes"), program("case=bytes").env("_JAVA_OPTIONS", flags)] {
        let output = java.run();
        output
            .assert_line("words loaded.empty redefined.empty OptionalLong.empty OptionalInt.empty")
            .assert_lacks("[trust]");
        assert_refused(&output, "Trusting$Loaded", OFF, "set_class_data_unchecked");
        assert_refused(&output, "Trusting$Redefined", OFF, "redefine_classes_unchecked");
    }
}

#[test]
fn the_unsafe_twins_change_any_class() {
    unverified("case=bytes,way=unchecked")
        .run()
        .assert_line("words LOADED.EMPTY REDEFINED.EMPTY OPTIONALLONG.EMPTY OPTIONALINT.EMPTY");
}

#[test]
fn the_jdks_own_places_stay_and_other_settings_change_from_many_threads() {
    let output = program("case=settings").run();
    for name in ["java.home", "sun.boot.library.path"] {
        assert_refused(&output, name, "the JDK relies on it", "set_system_property_unchecked");
    }
    assert_refused(
        &output,
        "bootstrap",
        "only with -Xverify:all",
        "add_to_bootstrap_class_loader_search_unchecked",
    );
    for what in ["java.class.path", "java.library.path", "system"] {
        output.assert_line(&format!("{what}: done"));
    }
    output.assert_line("in bootstrap: false").assert_line("appended=2000").assert_line("property after");
}

#[test]
fn a_search_path_grows_only_where_the_jvm_verifies() {
    program("case=settings").option("-Xverify:all").run().assert_line("in bootstrap: true");
    let output = unverified("case=settings").run();
    assert_refused(&output, "system", OFF, "add_to_system_class_loader_search_unchecked");
    assert_refused(&output, "java.class.path", OFF, "set_system_property_unchecked");
}

#[test]
fn the_unsafe_twins_change_any_setting() {
    let output = unverified("case=settings,way=unchecked").run();
    for what in ["java.home", "sun.boot.library.path", "java.class.path", "bootstrap", "system"] {
        output.assert_line(&format!("{what}: done"));
    }
    output.assert_line("in bootstrap: true");
}

#[test]
fn a_thread_that_outlasts_the_load_is_refused_while_the_next_agent_loads() {
    let output = program("case=settings").agent_path(c_agent("trust_wait"), "").run();
    output.assert_contains("straggler: cannot set `mine`: `Agent::load` has returned");
}

fn replaced(options: &str) -> Java {
    Java::program("trust/Replaced").agent("trust", options)
}

#[test]
fn the_jdks_native_methods_stay_and_the_programs_are_bound() {
    let output = replaced("case=natives").run();
    output.assert_line("total false, free false").assert_line("own 7");
    assert_refused(&output, "java/lang/Runtime", "is the JDK's", "register_natives_unchecked");
    assert_refused(&output, "freeMemory", "is the JDK's", "set_implementation_unchecked");
}

#[test]
fn a_helper_on_the_bootstrap_path_is_told_from_the_jdk_by_its_module() {
    let output =
        replaced("case=natives").option(format!("-Xbootclasspath/a:{}", classes("trust").display())).run();
    if jdk().version() == 8 {
        assert_refused(&output, "Replaced", "is the JDK's", "register_natives_unchecked");
    } else {
        output.assert_line("own 7");
    }
}

#[test]
fn the_unsafe_twins_replace_the_jdks_native_methods() {
    replaced("case=natives,way=unchecked")
        .option("-XX:-PrintWarnings")
        .run()
        .assert_line("total true, free true");
}

#[test]
fn a_thread_with_too_little_stack_is_not_attached() {
    let output = Java::program("trust/Exhausted").agent("trust", "case=room").run();
    output
        .assert_contains("thread of 32: cannot attach this thread to the JVM: it has ")
        .assert_line("thread of 192: done");
    let is_right = |line: &&str| line.ends_with(": done") || line.ends_with("give it a larger `stack_size`");
    assert!(output.after("thread of ").iter().all(is_right), "{output}");
    output.assert_line("late, retransform: done").assert_line("survived in main");
}

#[test]
fn jni_is_refused_before_vm_init_where_a_class_look_up_would_not_end() {
    let scratch = Scratch::new();
    let output = Java::program("trust/Exhausted")
        .options(["-Xmx16m", "-XX:+UseSerialGC", &java_agent(&scratch, "Exhausted")])
        .agent("trust", "case=room")
        .run();
    // On Windows, no event comes that deep in a stack.
    match platform().is_windows() {
        true => output.assert_lacks("early, stack: "),
        false => output.assert_contains("early, stack: JNI cannot be used on this thread yet: it has "),
    };
    output
        .assert_line("early: done")
        .assert_line("survived the stack")
        .assert_contains("early, heap: JNI cannot be used yet: the heap is full")
        .assert_line("survived the heap")
        .assert_line("thread of 192: done");
}
