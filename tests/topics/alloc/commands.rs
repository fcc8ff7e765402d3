//! Options, and what a later attach can say.

use std::fs;

use jvmti_tests::{Running, Scratch};

use super::readers::Bytes;
use super::{MIB, alloc, assert_near, is_refused, refused, work};
use crate::dialogue::perform;

#[test]
fn help_lists_the_options_and_the_program_runs() {
    let output = work("release").agent("jvmti_tools", "help").run();
    output
        .assert_line("  alloc=FILE[,interval=BYTES][,live][,lines][,threads]")
        .assert_line("  dump")
        .assert_line("  stop");
    output.assert_line("did release");
}

#[test]
fn bad_options_are_refused_with_their_cause() {
    for (options, cause) in [
        ("", "name a tool (alloc, "),
        ("stop", "`dump` and `stop` are for a later attach"),
        ("alloc", "`alloc` needs a path"),
        ("alloc=a.txt", "the format of `a.txt`: end the name in .folded, .pb.gz or .svg"),
        ("alloc=a.svg,interval=0", "`interval` cannot be `0`: expected a size of at least 1 byte and less"),
        ("alloc=a.svg,interval=2147483648", "`interval` cannot be `2147483648`"),
        ("alloc=a.svg,interval=1q", "`interval` cannot be `1q`"),
        ("interval=1", "`interval` needs `alloc=FILE`"),
        ("help,live", "`live` needs `alloc=FILE`"),
    ] {
        let output = refused(options);
        assert_eq!(output.assert_contains(cause).count("[jvmti_tools]"), 1, "{output}");
    }
}

#[test]
fn a_tool_is_attached_dumped_stopped_and_started_again() {
    if is_refused() {
        return;
    }
    let dir = Scratch::new();
    let [first, second] = ["first.folded", "second.svg"].map(|name| dir.path().join(name));
    let mut java = work("serve").spawn();
    java.wait_for("ready");
    let attach = |java: &Running, options: &str| java.attach("jvmti_tools", options);

    assert!(attach(&java, &alloc(&first, "interval=32768")));
    assert!(!attach(&java, &alloc(&second, "")));
    perform(&mut java, "huge");
    assert!(!attach(&java, "stop,now") && !first.exists());
    assert!(attach(&java, "dump"));
    assert_near("dumped", Bytes::read(&first).of("Work.huge"), 128.0 * MIB);
    perform(&mut java, "huge");
    assert!(attach(&java, "stop"));
    assert_near("stopped", Bytes::read(&first).of("Work.huge"), 256.0 * MIB);
    fs::remove_file(&first).unwrap();

    assert!(!attach(&java, "dump"));
    assert!(!attach(&java, &alloc(&first, "lvie")));
    assert!(attach(&java, &alloc(&second, "live,interval=32768")));
    ["huge", "keep", "discard"].into_iter().for_each(|task| perform(&mut java, task));
    assert!(attach(&java, "dump"));
    let bytes = Bytes::read(&second);
    assert_near("kept", bytes.of("Work.keep"), 8.0 * MIB);
    assert_eq!(bytes.of("Work.discard") + bytes.of("Work.huge"), 0.0);
    perform(&mut java, "release");

    let output = java.finish();
    output.assert_contains("tools are running: attach with `stop` first");
    output.assert_contains("no tool is running").assert_contains("unknown option `lvie`");
    assert_eq!(output.count("[jvmti_tools]"), 4, "{output}");
    assert_eq!(Bytes::read(&second).of("Work.keep"), 0.0);
    assert!(!first.exists());
}
