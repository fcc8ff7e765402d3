//! Listeners that come and go at run time. A C agent watches the JVM's own switches.

use std::sync::LazyLock;
use std::time::Duration;

use jvmti_tests::{Java, Output, c_agent, jdk};

fn program(name: &str) -> Java {
    Java::program(&format!("subscriptions/{name}")).option(format!("-Djdk={}", jdk().version()))
}

fn watched(name: &str, case: &str) -> Output {
    program(name).agent_path(c_agent("subscriptions_spy"), "").agent("subscriptions", case).run()
}

static BASICS: LazyLock<Output> = LazyLock::new(|| watched("Basics", "basics"));
static RACES: LazyLock<Output> = LazyLock::new(|| watched("Races", "races"));

#[track_caller]
fn assert_steps(topic: &str, expected: &[&str]) {
    let steps: Vec<_> = BASICS.after(topic).into_iter().map(str::trim).collect();
    assert_eq!(steps, expected, "{}", *BASICS);
}

#[test]
fn the_first_subscriber_turns_the_event_on_and_the_last_turns_it_off() {
    assert_steps("global ", &["on: load", "off:", "on: a", "on: a, b", "on: b", "off:", "flips=4"]);
}

#[test]
fn a_listener_hears_each_event_once_while_others_come_and_go() {
    let output = Java::program("bench/Calls").args(["3", "10"]).agent("subscriptions", "company").run();
    assert_eq!(output.number("steady"), 3 * 10 * 1000, "{output}");
    assert!(output.assert_lacks("[subscriptions]").number("passing") > 0, "{output}");
}

#[test]
fn the_switches_alternate_strictly() {
    BASICS.assert_lacks("spy:");
    RACES.assert_lacks("spy:").assert_line("left on: false");
}

#[test]
fn static_manual_and_subscribed_handlers_live_together() {
    assert_steps("manual ", &["on: a", "on: manual, a", "on: manual", "on: manual, a", "on: a", "off:"]);
    assert_steps("together:", &["static, a", "static, manual, a", "static, manual", "static"]);
}

#[test]
fn class_bytes_chain_through_static_and_subscribed_handlers() {
    BASICS.assert_line("rewritten to word-3");
}

#[test]
fn a_thread_of_rusts_own_subscribes_and_unsubscribes() {
    assert_steps("foreign ", &["on: a", "off:"]);
}

#[test]
fn a_handler_subscribes_another_and_unsubscribes_itself() {
    assert_steps("inside ", &["on: a", "on: heir", "off:"]);
}

#[test]
fn changes_in_a_collection_are_deferred() {
    assert_steps("collection ", &["on: deferred", "off:"]);
    BASICS.assert_lacks("deferred subscription failed");
}

#[test]
fn changes_in_the_start_phase_wait_for_the_live_phase() {
    BASICS.assert_line("start-up flips=2");
}

#[test]
fn a_panic_switches_one_subscriber_off_and_an_error_does_not() {
    assert_steps("failing ", &["on: a", "on: b", "on: b, c", "on: c", "on:", "off:"]);
    let reports =
        BASICS.after("[subscriptions] handler `closure at tests/topics/subscriptions/agent/basics.rs:");
    let count = |text| reports.iter().filter(|report| report.contains(text)).count();
    assert_eq!((count("` is switched off"), count("` failed: out of ideas")), (1, 2), "{}", *BASICS);
    BASICS.assert_contains("out of luck");
}

#[test]
fn a_subscriber_gets_the_hooks_and_its_replay() {
    assert_steps("early:", &["live, late=false", "java.lang.String", "Basics$Rewritten"]);
    assert_steps("latecomer:", &["live, late=true", "java.lang.String", "Basics$Rewritten"]);
    assert_steps("end:", &["death", "unload"]);
}

#[test]
fn a_subscription_for_one_thread_hears_no_other_and_ends_with_it() {
    for kind in if jdk().version() < 21 { &["platform"][..] } else { &["platform", "virtual"] } {
        assert_steps(&format!("{kind} "), &["off:", "on: a, b", "off:", "on: a"]);
        let refusals = BASICS.after(&format!("refused {kind}:"));
        assert!(matches!(refusals[..], [error] if error.contains("the thread has ended")), "{}", *BASICS);
    }
}

#[test]
fn threads_that_are_parked_when_method_entry_is_subscribed_miss_nothing() {
    assert_steps("parked ", &["80 false", "80 false"]);
}

#[test]
fn extension_events_can_be_subscribed() {
    BASICS.assert_contains("classes: unloaded");
    if jdk().version() < 21 {
        BASICS.assert_contains("cannot get VirtualThreadMount: the event needs JDK 21");
    } else {
        assert_steps("mounted:", &["worker, worker"]);
    }
}

#[test]
fn a_failed_subscription_leaves_nothing_on() {
    BASICS.assert_contains("refused wide: handler `TooWide::started` cannot get ThreadStart");
    BASICS.assert_contains("the JVM sends ThreadStart for all threads or for none");
    BASICS
        .assert_line("wide is on: false")
        .assert_line("refused unwilling: handler `Unwilling::live` failed: not today");
    assert_steps("unwilling ", &["off:"]);
}

#[test]
fn after_an_attach_a_missing_capability_is_named() {
    let mut java = Java::program("Echo").spawn();
    java.wait_for("ready");
    assert!(java.attach("subscriptions", "late"));
    let output = java.finish();
    output.assert_contains("cannot get MethodEntry").assert_contains("can_generate_method_entry_events");
    assert_eq!(output.after("attached: "), ["live, late=true", "java.lang.String"], "{output}");
}

#[test]
fn a_steady_subscriber_gets_each_event_once_while_others_come_and_go() {
    assert_eq!(RACES.number("steady"), RACES.number("pings"), "{}", *RACES);
}

#[test]
fn no_listener_is_dropped_by_a_thread_that_only_ran_it() {
    BASICS.assert_line("strays=0");
    RACES.assert_line("strays=0");
}

#[test]
fn listeners_that_own_references_are_removed_while_objects_are_freed() {
    assert!(RACES.number("released") >= 200, "{}", *RACES);
    assert_eq!(RACES.stderr, "");
}

fn cycles() -> u64 {
    std::env::var("JVMTI_CYCLES")
        .map_or(1_000_000, |cycles| cycles.parse().expect("JVMTI_CYCLES is a number"))
}

/// The allowance is for queues that grow to their busiest moment. One lost allocation a round is more.
fn assert_flat(kind: &str, count: u64) -> Output {
    let java = program("Memory").args([kind, &count.to_string()]).time_limit(Duration::from_secs(600));
    let output = java.agent("subscriptions", "memory").run();
    assert!(output.number("after") < output.number("before") + 64 * 1024, "{output}");
    output.assert_line("strays=0");
    output
}

#[test]
fn memory_is_flat_over_many_subscriptions() {
    assert_flat("cycles", cycles());
}

#[test]
fn memory_is_flat_over_many_threads_with_kept_subscriptions() {
    let output = assert_flat("threads", cycles() / 10);
    assert_eq!(output.number("heard"), cycles() / 10, "{output}");
}
