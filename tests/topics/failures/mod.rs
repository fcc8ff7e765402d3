//! Handlers that panic or return errors.

use std::sync::LazyLock;

use jvmti_tests::{Java, Output, c_agent};

/// Each case that sets an out-value, and its handler.
const OUTPUTS: [(&str, &str); 2] = [("bytes", "Rewrite::hook"), ("native", "Rebind::bind")];

fn outputs(case: &str, fates: &str, backtrace: &str) -> Output {
    let java = Java::program("failures/Outputs").agent_path(c_agent("natives_twice"), "");
    java.agent("failures", format!("case={case},{fates}")).env("RUST_BACKTRACE", backtrace).exit_code(7).run()
}

#[track_caller]
fn assert_version(output: &Output, case: &str, version: u8) {
    let line = |kind| {
        let version = if kind == case { version } else { 0 };
        format!("{kind}: version {version}, version {version}\n")
    };
    assert_eq!(output.stdout, line("bytes") + &line("native"), "{output}");
}

#[track_caller]
fn assert_one_panic(output: &Output, handler: &str, message: &str) {
    let start = format!("[failures] handler `{handler}` is switched off: it panicked at ");
    assert_eq!(output.stderr.lines().count(), 1, "{output}");
    assert!(
        output.stderr.starts_with(&start) && output.stderr.ends_with(&format!(": {message}\n")),
        "{output}"
    );
}

#[test]
fn the_last_value_set_counts() {
    for (case, _) in OUTPUTS {
        let output = outputs(case, "first=set,second=set", "0");
        assert_version(&output, case, 2);
        assert_eq!(output.stderr, "");
    }
}

#[test]
fn a_panic_is_reported_once_and_the_original_stands() {
    for (case, handler) in OUTPUTS {
        for when in ["before", "after"] {
            for backtrace in ["0", "1"] {
                let output = outputs(case, &format!("first=panic-{when}"), backtrace);
                assert_version(&output, case, 0);
                assert_one_panic(&output, handler, &format!("{when} the set"));
            }
        }
    }
}

#[test]
fn a_panic_spares_the_value_of_another_handler() {
    for (case, handler) in OUTPUTS {
        for (fates, version) in [("first=set,second=panic-after", 1), ("first=panic-after,second=set", 2)] {
            let output = outputs(case, fates, "0");
            assert_version(&output, case, version);
            assert_one_panic(&output, handler, "after the set");
        }
    }
}

#[test]
fn an_error_drops_the_value_and_leaves_the_handler_on() {
    for (case, handler) in OUTPUTS {
        let output = outputs(case, "first=error-after", "0");
        assert_version(&output, case, 0);
        assert_eq!(
            output.stderr,
            format!("[failures] handler `{handler}` failed: after the set\n").repeat(2)
        );
    }
}

#[test]
fn an_implementation_with_another_descriptor_is_refused() {
    let output = outputs("native", "first=mismatch", "0");
    assert_version(&output, "native", 0);
    assert_eq!(output.count("is ()J, but the implementation is ()I"), 2, "{output}");
}

#[test]
fn panics_on_eight_threads_at_once_give_one_report() {
    for backtrace in ["0", "1"] {
        let java =
            Java::program("Crowd").options(["-Dthreads=8", "-Dcalls=5"]).env("RUST_BACKTRACE", backtrace);
        let output = java.agent("failures", "case=crowd").run();
        assert_eq!(output.stdout, "done\nseen=13\n", "{output}");
        assert_one_panic(&output, "Crowd::panics", "all at once");
    }
}

#[test]
fn errors_are_rate_limited_and_the_handler_stays_on() {
    let output = Java::program("Crowd").option("-Dcalls=1234").agent("failures", "case=errors").run();
    assert_eq!(output.stdout, "done\nseen=1234\n", "{output}");
    let first = [1, 2, 3].map(|n| format!("[failures] handler `Errors::fails` failed: error {n}\n"));
    let later = [10, 100, 1000].map(|n| {
        format!("[failures] handler `Errors::fails` has failed {n} times, most recently: error {n}\n")
    });
    assert_eq!(output.stderr, first.concat() + &later.concat());
}

static RUN: LazyLock<Output> = LazyLock::new(|| {
    Java::program("failures/Watched").arg("observer").agent("failures", "case=watchers").run()
});

#[test]
fn an_observer_that_panics_is_switched_off_alone() {
    RUN.assert_line("observer gave 2");
    assert_eq!(
        RUN.count("observer `failures::watchers::Panicking` is switched off: it panicked"),
        1,
        "{}",
        *RUN
    );
    assert_eq!(RUN.count("heard"), 2, "{}", *RUN);
}

#[test]
fn a_panic_in_the_error_of_a_native_method_is_contained() {
    RUN.assert_contains("a native method's error panicked").assert_line("unprintable gave 0");
}

#[test]
fn any_number_of_handlers_hear_of_one_method_in_order() {
    let output = Java::program("failures/Watched").arg("crowd").agent("failures", "case=watchers").run();
    assert_eq!(
        output.after("handler "),
        Vec::from_iter((0..200).map(|call| (call % 100).to_string())),
        "{output}"
    );
}
