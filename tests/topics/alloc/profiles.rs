//! What a profile says.

use std::fs;

use jvmti_tests::Scratch;

use super::readers::{Bytes, Pprof};
use super::{MIB, alloc, assert_near, is_refused, work};

/// Each of `Definer`'s odd names as it is, and as folded stacks and flame graphs show it.
const ODD: &[(&str, &str)] = &[
    ("a😀b", "a😀b"),
    ("a\0b", r"a\u0000b"),
    ("a\u{fffd}\u{fffd}\u{fffd}b", "a\u{fffd}\u{fffd}\u{fffd}b"),
    ("a\"b", "a\"b"),
    ("a<&b", "a<&b"),
    ("a 1", r"a\u00201"),
    ("a\nb", r"a\u000ab"),
    ("a\u{ffff}b", r"a\uffffb"),
    (r"a\b", r"a\u005cb"),
];

/// A share is 4,096 samples, so 10% is six standard deviations.
#[test]
fn each_format_has_fair_shares_the_right_total_and_odd_names() {
    if is_refused() {
        return;
    }
    let dir = Scratch::new();
    for name in ["a.folded", "a.pb.gz", "a.svg"] {
        let file = dir.path().join(name);
        let output =
            work("small medium huge odd total").agent("jvmti_tools", alloc(&file, "interval=32768")).run();
        assert_eq!(output.stderr, "", "{output}");
        let bytes = Bytes::read(&file);
        for method in ["Work.small", "Work.medium", "Work.huge"] {
            assert_near(&format!("{method} in {name}"), bytes.of(method), 128.0 * MIB);
        }
        assert_near(name, bytes.of("all"), output.number("allocated") as f64);
        for &(plain, escaped) in ODD {
            let odd = if name == "a.pb.gz" { plain } else { escaped };
            for frame in [format!("odd.{odd}.{}", odd.replace('<', "_")), format!("odd.{odd}[]")] {
                assert_near(&format!("{frame:?} in {name}"), bytes.of(&frame), MIB);
            }
        }
    }

    let folded = fs::read_to_string(dir.path().join("a.folded")).unwrap();
    assert!(folded.lines().any(|line| line.starts_with("Work.main;Work.run;Work.huge;byte[] ")), "{folded}");
    let pprof = Pprof::read(&dir.path().join("a.pb.gz"));
    assert_eq!(pprof.sample_types, ["alloc_objects/count", "alloc_space/bytes"]);
    assert_eq!(pprof.period, 32768);
    let huge =
        pprof.samples.iter().find(|(stack, _)| stack == &["byte[]", "Work.huge", "Work.run", "Work.main"]);
    assert_near("huge arrays", huge.unwrap().1[0] as f64, 32.0);
}

#[test]
fn unloaded_classes_keep_their_names_and_a_deep_stack_is_marked() {
    if is_refused() {
        return;
    }
    let dir = Scratch::new();
    let file = dir.path().join("a.folded");
    let output = work("churn deep").agent("jvmti_tools", alloc(&file, "interval=32768")).run();
    output.assert_line("loaders=0").assert_contains("1 samples lost their outer frames");
    let folded = fs::read_to_string(file).unwrap();
    for number in 0..500 {
        assert!(folded.contains(&format!(";gone.C{number}.m{number};gone.C{number}[] ")), "{number}");
    }
    assert!(folded.contains(&format!("\n[truncated];{}byte[] ", "Work.descend;".repeat(1000))));
}

#[test]
fn live_keeps_what_is_reachable_at_exit_and_holds_no_loader() {
    if is_refused() {
        return;
    }
    let dir = Scratch::new();
    let file = dir.path().join("a.pb.gz");
    // The small stack is the one on which the file is written.
    let output = work("churn keep discard")
        .option("-Xss256k")
        .agent("jvmti_tools", alloc(&file, "live,interval=32768"))
        .run();
    output.assert_line("loaders=0").assert_lacks("[jvmti_tools]");
    let bytes = Bytes::read(&file);
    assert_near("kept", bytes.of("Work.keep"), 8.0 * MIB);
    assert!(bytes.of("all") < 11.0 * MIB && bytes.of("Work.discard") == 0.0, "{bytes:?}");
    assert_eq!(Pprof::read(&file).sample_types, ["inuse_objects/count", "inuse_space/bytes"]);
}

#[test]
fn more_live_objects_than_are_followed_are_still_estimated() {
    if is_refused() {
        return;
    }
    let dir = Scratch::new();
    let file = dir.path().join("a.folded");
    let output = work("discard hoard").agent("jvmti_tools", alloc(&file, "live,interval=8")).run();
    output.assert_contains("`live` had too many objects to follow");
    assert_near("hoarded", Bytes::read(&file).of("long[]"), 8.0 * MIB);
}

/// With buffers this small and the tracer's events on, JDK 25 samples while it starts.
#[test]
fn samples_from_before_the_live_phase_cause_no_message() {
    if is_refused() {
        return;
    }
    let dir = Scratch::new();
    let options = alloc(&dir.path().join("a.folded"), "interval=1024,trace=t.json,methods=Work.main");
    let output = work("total").option("-XX:TLABSize=2k").agent("early_samples", options).run();
    output.assert_lacks("failed");
    // Earlier JDKs allocate so little before they are live that a sample there is a matter of chance.
    if !jvmti_tests::is_skipped_before(25) {
        output.assert_line("early sample");
    }
}
