//! Classes that are unloaded after an agent has had their method ids, or breakpoints in them.

use jvmti_tests::{Java, jdk};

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
