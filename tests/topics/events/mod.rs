//! Every event of the spec arrives from a real JVM with the right arguments.

mod runs;
mod scenarios;

use std::fs;

use jvmti_tests::{Java, classes, jdk};

use self::runs::RUNTIME;
use self::scenarios::{Lines, SCENARIOS, Scenario};

#[test]
fn every_event_of_the_spec_has_a_scenario() {
    let spec = jvmti_spec::events().unwrap().events;
    for event in &spec {
        let Some(scenario) = SCENARIOS.iter().find(|scenario| scenario.event == event.name) else {
            panic!("no scenario provokes {}: add one to scenarios.rs", event.name);
        };
        assert_eq!(
            scenario.first_jdk,
            u32::from(event.since.first_jdk()).max(8),
            "the first JDK of {}",
            event.name
        );
    }
    assert_eq!(SCENARIOS.len(), spec.len(), "a scenario is there twice, or its event is not in the spec");
}

#[test]
fn every_event_arrives_with_its_arguments() {
    let faults: Vec<_> = SCENARIOS.iter().filter_map(fault).collect();
    assert!(faults.is_empty(), "on JDK {}:\n{}", jdk().version(), faults.join("\n"));
}

fn fault(scenario: &Scenario) -> Option<String> {
    let seen = scenario.run.after(&format!("{} ", scenario.event));
    let (is_right, expected) = match &scenario.lines {
        _ if jdk().version() < scenario.first_jdk => (seen.is_empty(), &[][..]),
        Lines::Exactly(lines) => (seen == *lines, *lines),
        Lines::Including(lines) => (lines.iter().all(|line| seen.contains(line)), *lines),
        Lines::Only(line) => {
            (!seen.is_empty() && seen.iter().all(|seen| seen == line), std::slice::from_ref(line))
        }
    };
    (!is_right).then(|| format!("{}: expected {expected:#?}, saw {seen:#?}", scenario.event))
}

#[test]
fn an_event_is_refused_exactly_where_the_jdk_lacks_it() {
    for scenario in SCENARIOS.iter().filter(|scenario| scenario.first_jdk > 8) {
        let java = Java::program("hello/Hello").agent("events", scenario.event);
        if jdk().version() < scenario.first_jdk {
            let refusal = format!("{} needs JDK {} or later", scenario.event, scenario.first_jdk);
            java.exit_code(1).run().assert_contains(&refusal);
        } else {
            java.run().assert_line("Hello from Java");
        }
    }
}

#[test]
fn class_bytes_are_the_files_and_can_be_replaced() {
    let file = format!("{:02x?}", fs::read(classes("").join("ProvokeRuntime$Subject.class")).unwrap());
    assert_eq!(RUNTIME.after("class_data "), [&file, &file]);
    RUNTIME.assert_line("loaded: a longer text, from the agent");
    RUNTIME.assert_line("redefined: true a longer text, from the agent");
}

#[test]
fn a_native_address_is_the_functions_and_can_be_replaced() {
    assert_eq!(RUNTIME.number("bound_address"), RUNTIME.number("own_address"));
    RUNTIME.assert_line("language: R");
}

#[test]
fn collections_start_and_finish_in_turn() {
    let seen = RUNTIME.after("GarbageCollection");
    assert!(
        !seen.is_empty() && seen.chunks(2).all(|pair| pair == ["Start received", "Finish received"]),
        "{seen:?}"
    );
}
