//! HotSpot's extension events, handled like any other.

use jvmti_tests::{Java, jdk};

#[test]
fn every_extension_event_of_the_spec_arrives() {
    let covered: Vec<_> =
        jvmti_spec::events().unwrap().extensions.into_iter().map(|event| event.name).collect();
    assert_eq!(covered, ["VirtualThreadUnmount", "VirtualThreadMount", "ClassUnload"]);

    let mut java = Java::program("extension_events/Extensions").agent("extension_events", "").spawn();
    java.wait_for(if jdk().version() == 8 {
        "unloaded None"
    } else {
        r#"unloaded Some("Extensions$Doomed")"#
    });
    let output = java.finish();
    let turns = if jdk().version() < 21 { 0 } else { 2 };
    assert_eq!(output.after("virtual "), ["mount walker", "unmount walker"].repeat(turns), "{output}");
}

#[test]
fn a_required_extension_event_is_refused_where_it_is_missing() {
    let java = Java::program("hello/Hello").agent("extension_events", "required");
    if jdk().version() < 21 {
        java.exit_code(1)
            .run()
            .assert_contains("handler `required` cannot get VirtualThreadMount: the event needs JDK 21");
    } else {
        java.run().assert_line("Hello from Java");
    }
}
