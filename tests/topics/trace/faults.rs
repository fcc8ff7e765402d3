//! Odd programs, sudden ends, and files that do not take what is written.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;
use std::process::Command;
use std::thread;
use std::time::Duration;

use jvmti_tests::{Java, platform, run_tool};

use super::file::{Trace, outline};
use super::{program, rows, scratch, traced, work};

#[test]
fn odd_names_are_escaped() {
    let (output, trace) = traced(Java::program("OddNames"), "odd.*");
    let names: Vec<_> = trace.calls().iter().map(|span| &*span.name).collect();
    assert_eq!(names.len(), 8, "{names:?}");
    for name in ["a\u{1f600}b", "a\0b", "a\"b", "a b", "a\nb"] {
        let name = format!("odd.{name}.{name}");
        assert!(names.contains(&&*name), "{name:?} in {names:?}");
        assert_eq!(rows(&output, &name.escape_debug().to_string()), [[1, 0]], "{output}");
    }
    assert!(names.contains(&"odd.a<b.a_b") && names[2].starts_with("odd.a\u{fffd}"), "{names:?}");
    assert_eq!(output.stderr.lines().count(), 2 + 8, "{output}");
}

#[test]
fn traced_classes_are_unloaded_and_keep_their_names() {
    let java = Java::program("stacks/Churn").option("-XX:SoftRefLRUPolicyMSPerMB=0");
    let (output, trace) = traced(java, "Churn$Copy*.<init>");
    output.assert_line("alive=0");
    let expected: Vec<_> = (100..600).map(|number| format!("Churn$Copy{number}.<init>")).collect();
    assert_eq!(trace.calls().iter().map(|span| &*span.name).collect::<Vec<_>>(), expected);
    assert!(expected.iter().all(|name| rows(&output, name) == [[1, 0]]), "{output}");
}

#[test]
fn the_file_is_readable_after_a_kill() {
    let (_dir, path) = scratch();
    let mut java = program().arg("fail").agent("jvmti_tools", work(&path)).spawn();
    java.wait_for("did fail");
    let is_written = |text: String| text.matches("Work.fail").count() == 2 && text.ends_with("]\n");
    assert!((0..6000).any(|_| {
        thread::sleep(Duration::from_millis(10));
        is_written(fs::read_to_string(&path).unwrap())
    }));
    drop(java);
    assert_eq!(outline(Trace::read(&path).calls()), "0:fail 1:fail");
}

#[test]
fn a_full_disk_gives_one_message() {
    let output = program().args(["threads", "fail"]).agent("jvmti_tools", work(Path::new("/dev/full"))).run();
    output.assert_line("did fail").assert_contains("cannot write /dev/full: No space left on device");
    assert_eq!(output.count("/dev/full"), 1, "{output}");
    assert_eq!(rows(&output, "Traced$Work.nest"), [[6000, 0]], "{output}");
}

#[test]
fn a_blocked_reader_stalls_nothing_and_the_drops_are_counted() {
    let (_dir, path) = scratch();
    run_tool(Command::new("mkfifo").arg(&path));
    let mut java = program().arg("leaf").agent("jvmti_tools", work(&path)).spawn();
    java.wait_for("did leaf");
    let mut pipe = File::open(&path).unwrap();
    super::run(&mut java, "flood");
    let reader = thread::spawn(move || {
        let mut bytes = Vec::new();
        pipe.read_to_end(&mut bytes).map(|_| bytes)
    });
    let output = java.finish();
    let written = Trace::parse(&reader.join().unwrap().unwrap()).calls().len();
    let message = output.lines().find(|line| line.contains(" records are missing from "));
    let dropped: usize = message.expect("a report").split(' ').nth(1).unwrap().parse().unwrap();
    // A pause may be among the dropped records.
    assert!(written < 201 && (201..221).contains(&(written + dropped)), "{written} written\n{output}");
    assert_eq!(rows(&output, "Traced$Work.leaf"), [[201, 0]], "{output}");
}

#[test]
fn a_pipe_that_nobody_opens_does_not_keep_the_jvm() {
    let (_dir, path) = scratch();
    run_tool(Command::new("mkfifo").arg(&path));
    let output = program().arg("fail").agent("jvmti_tools", work(&path)).run();
    output.assert_line("did fail").assert_contains(" records are not yet in ");
}

#[test]
fn a_mistake_in_the_options_leaves_an_earlier_trace_whole() {
    let (_dir, path) = scratch();
    std::fs::write(&path, "earlier").unwrap();
    for (mistake, cause) in [
        ("mn=1ms", "unknown option `mn`"),
        ("perfmap,inline=yes", "`inline` cannot be"),
        ("inline", "`inline` needs `perfmap`"),
        ("perfmap=/missing/map", &format!("cannot write {}", platform().path("/missing/map"))),
    ] {
        let options = format!("{},{mistake}", work(&path));
        program().agent("jvmti_tools", options).exit_code(1).run().assert_contains(cause);
        assert_eq!(std::fs::read_to_string(&path).unwrap(), "earlier");
    }
}
