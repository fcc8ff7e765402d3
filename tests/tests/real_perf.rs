//! Linux `perf` itself reads what `perfmap` and `jitdump` write. It needs `perf`, so it runs only when it is named:
//! `cargo test --workspace --test real_perf`.

use std::fs;
use std::path::Path;
use std::process::Command;

use jvmti_tests::{Java, Output, Scratch, run_tool, tests_dir};

fn perf(dir: &Scratch, args: &str) -> Command {
    let mut perf = Command::new("perf");
    perf.arg("--buildid-dir").arg(dir.path().join("cache"));
    perf.args(args.split(' ')).current_dir(dir.path()).env_remove("DEBUGINFOD_URLS");
    perf
}

/// Records a JVM with these tools, and gives its process id.
fn record(dir: &Scratch, tools: &str) -> String {
    let java = Java::program("perf/HotLeaf").options(["-Xbatch", "-XX:-TieredCompilation"]);
    // Of the program, only `caller` and what it inlines are compiled.
    let java = java.options(["-XX:CompileCommand=quiet", "-XX:CompileCommand=exclude,HotLeaf::main"]);
    let java = java.agent("jvmti_tools", tools).command();
    let mut record = perf(dir, "record -e cpu-clock:u -F 499 -k mono -N -o perf.data --");
    run_tool(record.arg(java.get_program()).args(java.get_args())).assert_lacks("[jvmti_tools]");
    let pids = run_tool(&mut perf(dir, "script -i perf.data -F pid"));
    pids.stdout.split_whitespace().last().expect("a sample").to_owned()
}

/// Asserts that nine in ten of the samples in lines with `whole` are in lines with `part`.
#[track_caller]
fn assert_blames(report: &Output, whole: &str, part: &str) {
    let samples = |text: &str| -> u64 {
        let lines = report.stdout.lines().filter(|line| line.contains(whole) && line.contains(text));
        lines.filter_map(|line| line.split_whitespace().next()?.parse::<u64>().ok()).sum()
    };
    let (part, whole) = (samples(part), samples(whole));
    assert!(whole >= 20 && part * 10 >= whole * 9, "{part} of {whole} samples\n{report}");
}

/// Runs `check` on the file as it is, and as a kill in the middle of a write would leave it. The record that is cut
/// short is a copy of the one at `first`.
fn whole_and_cut(file: &Path, first: usize, cuts: [usize; 2], check: impl Fn()) {
    let whole = fs::read(file).unwrap();
    for length in [0].into_iter().chain(cuts) {
        fs::write(file, [&whole, &whole[first..][..length]].concat()).unwrap();
        check();
    }
    fs::remove_file(file).unwrap();
}

#[test]
fn the_map_blames_an_inlined_leaf() {
    let dir = Scratch::new();
    let pid = record(&dir, "perfmap,inline");
    whole_and_cut(format!("/tmp/perf-{pid}.map").as_ref(), 0, [5, 14], || {
        let report = run_tool(&mut perf(&dir, "report -i perf.data --stdio -q -F sample,sym"));
        assert_blames(&report, "HotLeaf.caller", "HotLeaf.caller;HotLeaf.leaf");
    });
}

#[test]
fn the_jitdump_blames_the_line_of_an_inlined_leaf() {
    let dir = Scratch::new();
    let pid = record(&dir, "jitdump");
    let source = fs::read_to_string(tests_dir().join("topics/perf/java/HotLeaf.java")).unwrap();
    let line = 1 + source.lines().position(|line| line.contains("Arrays.equals")).unwrap();
    whole_and_cut(&dir.path().join(format!("jit-{pid}.dump")), 40, [9, 50], || {
        run_tool(&mut perf(&dir, "inject --jit -i perf.data -o jit.data"));
        let report = "report -i jit.data --stdio -q --symbols HotLeaf.caller -F sample,srcline";
        assert_blames(&run_tool(&mut perf(&dir, report)), "", &format!("HotLeaf.java:{line}"));
    });
}
