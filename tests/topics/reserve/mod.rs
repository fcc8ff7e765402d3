//! The `reserve` tool.

use jvmti_tests::{Java, Running};

fn ready(java: Java) -> Running {
    let mut java = java.option("-Xbatch").spawn();
    java.wait_for("ready");
    java
}

fn pay(java: &mut Running, amount: &str) {
    java.send(amount);
    java.wait_for("paid");
}

#[test]
fn a_later_agent_gets_breakpoints_locals_and_exceptions_in_compiled_code() {
    let mut java = ready(Java::program("reserve/Till").agent("jvmti_tools", "reserve"));
    assert!(java.attach("latecomer", ""));
    pay(&mut java, "41");
    pay(&mut java, "-5");
    // It keeps no other tool from starting.
    assert!(java.attach("jvmti_tools", "trace,methods=Till.none"));
    let output = java.finish();
    output.assert_line("paid 42").assert_line("paid 0");
    assert_eq!(output.after("stopped with "), ["41", "-5"], "{output}");
    assert_eq!(output.after("thrown in Till.pay: "), ["java.lang.IllegalArgumentException"], "{output}");
    output.assert_line("out of reach: []");
}

#[test]
fn no_exceptions_leaves_out_all_that_slows_them() {
    let mut java = ready(Java::program("reserve/Till").agent("jvmti_tools", "reserve,no_exceptions"));
    assert!(java.attach("latecomer", ""));
    pay(&mut java, "-5");
    java.finish().assert_line("stopped with -5").assert_lacks("thrown in").assert_line(
        "out of reach: [can_generate_exception_events, can_generate_frame_pop_events, \
        can_generate_method_exit_events, can_force_early_return]",
    );
}

#[test]
fn an_attach_is_too_late() {
    let java = ready(Java::program("reserve/Till"));
    assert!(!java.attach("jvmti_tools", "reserve") && !java.attach("latecomer", ""));
    java.finish()
        .assert_contains("`reserve` works only at start-up")
        .assert_contains("only granted at start-up");
}

#[test]
fn a_debugger_loads_before_it_or_after_it() {
    let debugger = "-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,address=127.0.0.1:0";
    let hello = || Java::program("hello/Hello");
    for java in [
        hello().option(debugger).agent("jvmti_tools", "reserve"),
        hello().agent("jvmti_tools", "reserve").option(debugger),
    ] {
        java.without_jni_checks()
            .run()
            .assert_contains("Listening for transport")
            .assert_lacks("[jvmti_tools]");
    }
}
