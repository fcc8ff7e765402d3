//! Breakpoints that HotSpot would trip over.

use jvmti_tests::{Java, Output};

fn java() -> Java {
    Java::program("breakpoints/Breakpoints").agent("breakpoints", "")
}

/// The threshold is at 16 MiB, and a young collection is not due.
fn fill_to(bytes: usize) -> Output {
    let java = java().options(["-XX:MetaspaceSize=16m", "-Xmn128m", "-verbose:gc"]);
    java.arg(bytes.to_string()).run()
}

#[test]
fn no_breakpoint_is_shared_between_calls_of_a_method_handle_and_of_a_method() {
    let output = java().arg("callee").run();
    output.assert_line("set: Err(Some(INVALID_LOCATION))").assert_line("gave constant");
}

#[test]
fn a_first_breakpoint_makes_room_when_metaspace_is_at_its_threshold() {
    let output = fill_to((16 << 20) - (64 << 10));
    assert_eq!(output.count("set: Ok(())"), 4, "{output}");
    output.assert_line("hit").assert_contains("ForceGarbageCollection");
}

#[test]
fn a_first_breakpoint_collects_nothing_while_metaspace_has_room() {
    let output = fill_to(12 << 20);
    output.assert_line("hit").assert_lacks("ForceGarbageCollection");
}

#[test]
fn a_first_breakpoint_is_refused_when_metaspace_is_full() {
    // What the program does afterwards may fail.
    let java = java().options(["-XX:MetaspaceSize=16m", "-XX:MaxMetaspaceSize=16m"]).any_exit_code();
    java.arg(((16 << 20) - (64 << 10)).to_string()).run().assert_line("set: Err(Some(OUT_OF_MEMORY))");
}
