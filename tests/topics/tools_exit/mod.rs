//! Every tool at once, in a JVM that exits while daemon threads keep each of them busy.

use std::fs;

use jvmti_tests::{Java, Scratch, jdk, platform};

use crate::alloc::readers::Bytes;
use crate::exit_runs;
use crate::perf::files::{count, dump, map};
use crate::trace::file::Trace;

#[test]
fn a_busy_exit_is_quiet_and_leaves_whole_files() {
    let profiles = ["a.folded", "a.pb.gz", "a.svg"].into_iter().cycle();
    for (run, profile) in profiles.take(exit_runs()).enumerate() {
        let dir = Scratch::new();
        let (folder, file) = (dir.path().display(), |name: &str| dir.path().join(name));
        let mut options = format!("trace='{folder}/trace',methods=Signal.send,perfmap='{folder}/map',inline");
        let has_jitdump = !platform().is_windows();
        if has_jitdump {
            options += &format!(",jitdump='{folder}'");
        }
        let can_sample = jdk().version() >= 11;
        if can_sample {
            options += &format!(",alloc='{folder}/{profile}',interval=256");
        }
        let java = Java::program("life/Storm")
            .options([
                "-XX:+UseSerialGC",
                "-XX:-UsePerfData",
                "-Xshare:auto",
                "-XX:TLABSize=2k",
                "-XX:-ResizeTLAB",
            ])
            .options(["-XX:TieredStopAtLevel=1"]);
        let java = java.agent("jvmti_tools", options).exit_code(7).spawn();
        let pid = java.pid();
        let output = java.finish();

        // Those are the tracer's table.
        assert_eq!(output.lines().count(), 3, "run {run}\n{output}");
        assert!(Trace::read(&file("trace")).calls().len() >= 120, "run {run}");
        assert_eq!(count(&map(&file("map")), "Interpreter"), 1, "run {run}");
        assert!(!has_jitdump || count(&dump(dir.path(), pid).symbols, "Interpreter") == 1, "run {run}");
        assert!(!can_sample || Bytes::read(&file(profile)).of("Storm.run") > 0.0, "run {run}");
        assert_eq!(
            fs::read_dir(dir.path()).unwrap().count(),
            2 + usize::from(has_jitdump) + usize::from(can_sample),
            "run {run}"
        );
    }
}
