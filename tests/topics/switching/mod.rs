//! When the JVM's first event of single threads comes on, which gives each thread a JVMTI state.

use jvmti_tests::{Java, Output, is_skipped_before, jdk};

fn run(options: &str) -> Output {
    Java::program("switching/Switching").agent("switching", options).run()
}

#[test]
fn events_can_come_and_go_while_threads_attach() {
    run("").assert_line("switched");
}

#[test]
fn an_attached_thread_is_followed_unless_the_first_event_could_not_wait_for_it() {
    run("attach=20ms").assert_line("followed: Ok(())");
    let is_refused = (19..=21).contains(&jdk().version());
    run("attach=1m").assert_contains(if is_refused { "during a slow attach" } else { "followed: Ok(())" });
}

#[test]
fn an_older_thread_gets_an_event_that_comes_on_after_a_monitor_was_read() {
    if !is_skipped_before(17) {
        run("asks").assert_line("entered");
    }
}
