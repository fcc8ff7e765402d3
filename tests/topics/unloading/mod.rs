//! Classes that are redefined or unloaded after an agent has had their method ids, or breakpoints in them.

use std::process::Command;

use jvmti_tests::{Java, jdk, run_tool};

fn program(args: &[&str]) -> Java {
    Java::program("unloading/Unloading").args(args).agent("unloading", "")
}

#[test]
fn the_class_of_a_kept_method_id_is_either_gone_or_stays_while_it_is_held() {
    let cms = (jdk().version() < 14).then_some("-XX:+UseConcMarkSweepGC");
    for collector in cms.into_iter().chain(["-XX:+UseG1GC"]) {
        let options =
            [collector, "-XX:+ExplicitGCInvokesConcurrent", "-XX:MaxTenuringThreshold=0", "-Xmx64m"];
        program(&["ids"]).options(options).run().assert_line("looked up");
    }
}

#[test]
fn a_class_with_the_stale_record_of_a_breakpoint_stays_loaded() {
    program(&["running", "redefine"]).run().assert_line("unloaded: false");
}

#[test]
fn a_redefined_class_whose_breakpoints_are_cleared_is_unloaded() {
    program(&["returned", "redefine"]).run().assert_line("unloaded: true");
}

#[test]
fn the_stale_record_of_a_breakpoint_does_not_keep_a_method_from_being_selected() {
    program(&["running", "select"]).run().assert_line("left alone: 0");
}

#[test]
fn a_frame_is_changed_unless_it_has_the_id_of_other_code() {
    for (case, is_refused) in [
        ("inside Version1 Version1", false),
        ("inside Version1 Version1 Version2", true),
        ("between Version1 Version1 Version2", false),
        ("early Version1 Version1 Version2", true),
        ("inside Version3 Version4", true),
        ("between Version3 Version4", false),
    ] {
        let output = program(&Vec::from_iter(case.split(' '))).run();
        let expected = if is_refused { "does not show which code a frame runs" } else { "ok" };
        assert!(output.after("assigned: ")[0].ends_with(expected), "{output}");
    }
}

const OTHERS_FRAME: &str = "at Unloading.lambda$startSleeper";

#[test]
fn another_threads_frames_are_named_while_an_array_class_finds_no_room() {
    let options = ["-XX:+UseG1GC", "-Xshare:off", "-XX:CompressedClassSpaceSize=4m"];
    program(&["space"]).options(options).run().assert_contains(OTHERS_FRAME);
}

#[test]
fn frames_are_named_without_a_free_descriptor() {
    let java = program(&["descriptors"]).option("-XX:+UseG1GC").without_jni_checks().command();
    let mut limited = Command::new("sh");
    limited.args(["-c", r#"ulimit -n 200 && exec "$@""#, "sh"]).arg(java.get_program()).args(java.get_args());
    limited.envs(java.get_envs().filter_map(|(name, value)| Some((name, value?))));
    run_tool(&mut limited).assert_contains(OTHERS_FRAME).assert_contains("at Unloading.useUpDescriptors");
}
