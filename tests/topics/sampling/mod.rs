//! `StackSampled`. The program reads its own clocks, so no figure here depends on how busy the machine is.

mod stress;

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use jvmti_tests::{Java, Output, Scratch, agent, c_agent, is_skipped_before, jdk, run_tool};

use crate::dialogue::perform;

fn spin(tasks: &str) -> Java {
    let natives = format!("-Dnatives={}", c_agent("sampling_natives").display());
    Java::program("sampling/Spin").option(natives).args(tasks.split_whitespace())
}

struct Stacks(PathBuf, #[expect(dead_code, reason = "it keeps the folder")] Scratch);

impl Stacks {
    fn new() -> Self {
        let dir = Scratch::new();
        Self(dir.path().join("stacks"), dir)
    }

    fn options(&self, more: &str) -> String {
        format!("out='{}',{more}", self.0.display())
    }

    /// The nanoseconds of the stacks that begin with `start`, and have `part`.
    fn weight(&self, start: &str, part: &str) -> f64 {
        let text = fs::read_to_string(&self.0).unwrap();
        let lines = text.lines().filter(|line| line.starts_with(start) && line.contains(part));
        lines.map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap()).sum()
    }

    #[track_caller]
    fn assert_share(&self, start: &str, part: &str, whole: u64, least: f64) {
        let share = self.weight(start, part) / whole as f64;
        assert!(
            (least..1.15).contains(&share),
            "{start}..{part} has {share} of {whole}\n{}",
            fs::read_to_string(&self.0).unwrap()
        );
    }
}

fn sampled(tasks: &str, options: &str) -> (Output, Stacks) {
    let stacks = Stacks::new();
    let output = spin(tasks).option("-Xbatch").agent("sampling", stacks.options(options)).run();
    output.assert_lacks("[sampling]");
    (output, stacks)
}

#[test]
fn cpu_time_goes_to_inlined_frames_brief_threads_and_the_jvms_own() {
    let (output, stacks) = sampled("hot sleep threads deep rival", "declared");
    stacks.assert_share("hot;RUNNABLE", "", output.number("hot_cpu"), 0.93);
    stacks.assert_share("hot;", "Spin.burn;Spin.outer;Spin.inlined ", output.number("hot_cpu"), 0.8);
    stacks.assert_share("brief;", "", output.number("brief_cpu"), 0.85);
    stacks.assert_share("brief;", "Spin.burn", output.number("brief_cpu"), 0.6);
    stacks.assert_share("rival;", "Spin.outer;Spin.inlined ", output.number("rival_cpu"), 0.8);
    assert!(stacks.weight("sleep;", "") < 60e6);
    assert!(stacks.weight("C2 CompilerThre;", "") > 0.0);
    let text = fs::read_to_string(&stacks.0).unwrap();
    assert_eq!(text.lines().map(|line| line.split(';').count()).max(), Some(2 + 1024));
}

#[test]
fn wall_time_has_each_state_and_no_blocking_call_fails() {
    let (output, stacks) = sampled("hot sleep blocked poll", "wall=1ms");
    stacks.assert_share("hot;RUNNABLE", "Spin.outer;Spin.inlined ", output.number("hot_wall"), 0.7);
    stacks.assert_share("sleep;TIMED_WAITING", "java.lang.Thread.sleep", output.number("sleep_wall"), 0.7);
    stacks.assert_share("blocked;BLOCKED", "Spin.perform ", output.number("blocked_wall"), 0.7);
    assert!(stacks.weight("poll;", "Spin.isPollInterrupted ") > 100e6);
    assert_eq!(output.number("interrupted"), 0);
}

/// Some kernels send a timer's signal at the tick itself, and one in a call that is about to block makes that fail.
#[test]
fn the_timers_of_wall_time_count_no_tick_in_the_kernel() {
    let (stacks, mut java) = (Stacks::new(), spin("").spawn());
    java.wait_for("ready");
    assert!(java.attach("sampling", &stacks.options("wall=10ms")));
    let timers = fs::read_to_string(format!("/proc/{}/timers", java.pid())).unwrap();
    let clocks = timers.lines().filter_map(|line| line.strip_prefix("ClockID: ")?.parse::<i32>().ok());
    const USER_TIME_OF_A_THREAD: i32 = 5;
    assert_eq!(BTreeSet::from_iter(clocks.map(|clock| clock & 7)), [USER_TIME_OF_A_THREAD].into());
    java.finish();
}

#[test]
fn one_thread_is_sampled_alone() {
    let (output, stacks) = sampled("other hot", "cpu=10ms,only=hot");
    stacks.assert_share("hot;", "", output.number("hot_cpu"), 0.93);
    assert_eq!(stacks.weight("", ""), stacks.weight("hot;", "") + stacks.weight("any thread;", "missed"));
}

#[test]
fn a_virtual_thread_has_its_own_frames() {
    if is_skipped_before(21) {
        return;
    }
    let (cpu, wall) = (sampled("virtual", "cpu=10ms").1, sampled("virtual", "wall=10ms").1);
    assert!(cpu.weight("ForkJoinPool", "Spin.onVirtualThread;Spin.outer") > 0.0);
    assert!(wall.weight("ForkJoinPool", "Spin.onVirtualThread;Spin.isPollInterrupted ") > 500e6);
}

#[test]
fn after_an_attach_old_code_is_replaced_and_a_stop_leaves_no_timer() {
    let stacks = Stacks::new();
    let mut java = spin("other").option("-Xbatch").spawn();
    java.wait_for("ready");
    let timers = format!("/proc/{}/timers", java.pid());
    assert!(java.attach("sampling", &stacks.options("cpu=10ms")));
    ["long", "hot"].into_iter().for_each(|task| perform(&mut java, task));
    assert!(fs::read_to_string(&timers).unwrap().contains("signal/tid"));
    assert!(java.attach("sampling", "stop"));
    assert_eq!(fs::read_to_string(&timers).unwrap(), "");
    perform(&mut java, "other");
    let output = java.finish();
    output.assert_lacks("[sampling]");
    stacks.assert_share("hot;", "Spin.outer;Spin.inlined ", output.number("hot_cpu"), 0.8);
    assert_eq!(stacks.weight("other;", ""), 0.0);
}

#[test]
fn old_code_of_a_class_that_is_being_initialized_is_replaced_too() {
    let stacks = Stacks::new();
    let mut java = spin("init").option("-Xbatch").spawn();
    java.wait_for("initializing");
    assert!(java.attach("sampling", &stacks.options("cpu=10ms")));
    java.send("");
    let whole = java.finish().assert_lacks("[sampling]").number("initializing_cpu");
    stacks.assert_share("init;", "", whole, 0.6);
    stacks.assert_share("init;", ".work;Spin.inlined ", whole, 0.4);
}

#[test]
fn only_hot_code_is_replaced_and_only_once_and_a_stop_ends_the_recording_of_inlining() {
    let stacks = Stacks::new();
    let mut java = spin("cold other")
        .options([
            "-Xbatch",
            "-XX:-TieredCompilation",
            "-XX:+UnlockDiagnosticVMOptions",
            "-XX:+PrintCompilation",
        ])
        .options(["-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,Spin::outer"])
        .spawn();
    java.wait_for("ready");
    let pid = java.pid().to_string();
    let is_recording = || {
        let flags = run_tool(jdk().tool("jcmd").args([&pid, "VM.flags", "-all"])).stdout;
        let is_on = |name| flags.lines().find(|line| line.contains(name)).unwrap().contains("= true");
        assert!(!is_on("WhiteBoxAPI"));
        is_on("DebugNonSafepoints")
    };
    for _ in 0..2 {
        assert!(java.attach("jvmti_tools", &format!("cpu={}", stacks.0.with_extension("folded").display())));
        ["long", "hot"].into_iter().for_each(|task| perform(&mut java, task));
        assert!(is_recording() && java.attach("jvmti_tools", "stop"));
        assert!(!is_recording());
    }
    let trace = format!("trace={},methods=Spin.descend", stacks.0.with_extension("json").display());
    perform(&mut java, "sleep");
    assert!(java.attach("jvmti_tools", &trace));
    let output = java.finish();
    let [hot, cold] = ["Spin::outer ", "Spin::cold "].map(|method| {
        // A `%` marks the code for entering a running loop.
        let sampled = output.stdout.lines().take_while(|line| !line.contains("did sleep"));
        let lines = sampled.filter(|line| line.contains(method) && !line.contains('%'));
        Vec::from_iter(
            lines.filter(|line| !line.contains("zombie")).map(|line| line.contains("made not entrant")),
        )
    });
    assert_eq!((&hot[..], &cold[..]), (&[false, true, false][..], &[false][..]), "{output}");
    output.assert_lacks("wrong inlined method").assert_lacks("WhiteBox");
}

#[test]
fn samples_without_room_still_count() {
    let stacks = Stacks::new();
    let java = spin("").agent("sampling", stacks.options("cpu=1ms,stall"));
    let mut java = java.agent_path(c_agent("sample_storm"), "").spawn();
    perform(&mut java, "hot");
    assert!(java.attach("sampling", "stop"));
    let whole = java.finish().number("hot_cpu") as f64;
    let (lost, kept) = (stacks.weight("any thread;", "[failed: no room]"), stacks.weight("hot;", ""));
    assert!(lost > 0.0 && lost + kept > 0.95 * whole, "{lost} + {kept} of {whole}");
}

#[test]
fn two_libraries_sample_side_by_side_and_one_that_takes_the_signal_is_named() {
    let (first, second) = (Stacks::new(), Stacks::new());
    let copy = second.0.with_file_name("libcopy.so");
    fs::copy(agent("sampling"), &copy).unwrap();
    let java = spin("hot take").agent("sampling", first.options("cpu=5ms"));
    let output = java.agent_path(copy, second.options("cpu=10ms")).run();
    [first, second]
        .iter()
        .for_each(|stacks| stacks.assert_share("hot;", "Spin.burn", output.number("hot_cpu"), 0.85));
    assert_eq!(output.count("sampling has stopped: another library has taken signal "), 2, "{output}");

    let mut java = spin("take").spawn();
    java.wait_for("ready");
    assert!(!java.attach("sampling", "out=x,declared"));
    java.finish().assert_contains("cannot get StackSampled: sampling needs a real-time signal");
}
