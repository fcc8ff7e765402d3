//! Events that the agent causes itself.

use std::sync::LazyLock;

use jvmti_tests::{Java, Output};

static RUN: LazyLock<Output> = LazyLock::new(|| {
    Java::program("forced_events/Forced").option("-Xbatch").agent("forced_events", "").run()
});

#[test]
fn compiled_methods_are_replayed_on_the_calling_thread() {
    RUN.assert_line("replayed: true");
}

#[test]
fn the_restricted_functions_work_in_a_collection() {
    RUN.assert_line("restricted: (true, true)");
}
