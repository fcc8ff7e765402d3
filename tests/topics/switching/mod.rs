//! When the JVM's first event of single threads comes on, which gives each thread a JVMTI state.

use jvmti_tests::{Java, Output, is_skipped_before};

fn run(options: &str) -> Output {
    Java::program("switching/Switching").agent("switching", options).run()
}

#[test]
fn events_can_come_and_go_while_threads_attach() {
    run("").assert_line("switched");
}

#[test]
fn an_older_thread_gets_an_event_that_comes_on_after_a_monitor_was_read() {
    if !is_skipped_before(17) {
        run("asks").assert_line("entered");
    }
}
