//! The hooks, second loads, failed loads, jcmd and JDWP.

use jvmti_tests::{Java, Output, agent, jdk, run_tool};

use super::{program, ready, work};

const JDWP: &str = "-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,address=127.0.0.1:0";

#[track_caller]
fn assert_reports(output: &Output, expected: &[&[&str]]) {
    let reports = output.after("[life] ");
    assert_eq!(reports.len(), expected.len(), "{output}");
    for (report, parts) in reports.iter().zip(expected) {
        assert!(parts.iter().all(|part| report.contains(part)), "expected {parts:?} in `{report}`\n{output}");
    }
}

#[test]
fn an_agent_from_start_up_goes_live_once_and_refuses_an_attach() {
    let mut host = ready(program("Host").agent("life", "case=hooks"));
    assert!(!host.attach("life", "case=hooks"));
    work(&mut host, "worker");
    let output = host.finish();
    assert_eq!(output.after("hook "), ["live attach=false", "death", "unload"], "{output}");
    assert_eq!(output.count("started worker"), 1, "{output}");
    assert_reports(&output, &[&["cannot attach again", "already running", "`Reattach`"]]);
}

#[test]
fn later_attaches_reach_the_running_agent() {
    let mut host = ready(program("Host"));
    assert!(host.attach("life", "case=commands"));
    assert!(host.attach("life", "say=one"));
    assert!(!host.attach("life", "say=error"));
    assert!(!host.attach("life", "sya=two"));
    assert!(host.attach("life", "say='a=1, b'"));
    assert!(!host.attach("life", "say=panic"));
    assert!(!host.attach("life", "say=three"));
    work(&mut host, "worker");
    let output = host.finish();
    let hooks = ["live attach=true", "said one", "said a=1, b", "death", "unload"];
    assert_eq!(output.after("hook "), hooks, "{output}");
    assert_eq!(output.count("started worker"), 1, "{output}");
    assert_reports(
        &output,
        &[
            &["as asked"],
            &["cannot attach again: unknown option `sya`", "`say`"],
            &["handler `command` is switched off: it panicked at", "as asked"],
            &["cannot attach again", "`Reattach` is switched off"],
        ],
    );
}

#[test]
fn a_library_given_twice_is_refused_by_name() {
    let output = program("Host").agent("life", "case=hooks").agent("life", "case=hooks").exit_code(1).run();
    assert_reports(&output, &[&["cannot load: it is already loaded", "only once"]]);
    output.assert_lacks("hook ");
}

#[test]
fn failed_attaches_leave_nothing_behind() {
    let mut host = ready(program("Host"));
    // Each `failing` load needs the solo capability that the one before it took.
    for options in [
        "case=failing,at=live",
        "case=failing,at=panic,keep",
        "case=failing,at=load,keep",
        "case=failing,typo",
        "case=entries",
    ] {
        assert!(!host.attach("life", options), "{options}");
        work(&mut host, "worker before");
    }
    assert!(host.attach("life", "case=hooks,solo"));
    work(&mut host, "worker after");
    let output = host.finish();
    assert_reports(
        &output,
        &[
            &["cannot load: handler `", "doomed` failed: no luck when live"],
            &["cannot load: handler `", "doomed`", "panicked at", "no luck at all"],
            &["cannot load: no luck in load"],
            &["cannot load: unknown option `typo`"],
            &["handler `entered`", "can_generate_method_entry_events", "-agentpath"],
        ],
    );
    // The last two loads each try both kept environments.
    assert_eq!(
        output.after("kept: "),
        ["GetCapabilities was called after the agent failed to load"; 4],
        "{output}"
    );
    assert_eq!(output.after("started worker "), ["after"], "{output}");
    assert_eq!(output.after("hook "), ["live attach=true", "death", "unload"], "{output}");
    output.assert_lacks("ghost");
}

#[test]
fn stored_values_that_panic_are_each_reported_by_whoever_drops_a_failed_environment() {
    let mut host = ready(program("Host"));
    assert!(!host.attach("life", "case=stored"));
    assert!(!host.attach("life", "case=stored,linger"));
    assert!(host.attach("life", "case=release"));
    work(&mut host, "worker");
    let [first, second] = ["bomb 1", "bomb 2"].map(|bomb| ["a stored value's destructor panicked at", bomb]);
    let failed = ["cannot load: no luck with the storage"];
    assert_reports(&host.finish(), &[&first, &second, &failed, &failed, &["releasing"], &first, &second]);
}

#[test]
fn a_failed_attach_hears_nothing_of_the_shutdown() {
    let host = ready(program("Host"));
    assert!(!host.attach("life", "case=failing,at=live,keep"));
    host.finish().assert_line("done").assert_lacks("ghost");
}

#[test]
fn a_failing_vm_live_handler_is_only_reported_at_start_up() {
    let output = program("Host").agent("life", "case=failing,at=live").run();
    assert_reports(&output, &[&["doomed` failed: no luck when live"]]);
    output.assert_line("done").assert_line("ghost unload");
}

#[test]
fn jcmd_attaches_and_its_quoting_is_explained() {
    let host = ready(program("Host"));
    let jcmd = |options: &str| {
        let mut jcmd = jdk().tool("jcmd");
        jcmd.args(["-J-XX:TieredStopAtLevel=1", "-J-Dsun.tools.attach.attachTimeout=120000"]);
        jcmd.arg(host.pid().to_string());
        if jdk().version() == 8 {
            return run_tool(jcmd.arg("help"));
        }
        run_tool(jcmd.arg("JVMTI.agent_load").arg(agent("life")).arg(options))
    };
    if jdk().version() == 8 {
        jcmd("").assert_contains("VM.version").assert_lacks("JVMTI.agent_load");
        return;
    }
    jcmd("case=commands,solo=true").assert_contains("return code: -1");
    jcmd("\"case=commands,solo=true\"").assert_contains("return code: 0");
    jcmd("say=cut").assert_contains("return code: -1");
    jcmd("\"say=two words\"").assert_contains("return code: 0");
    let output = host.finish();
    assert_eq!(output.after("hook "), ["live attach=true", "said two words", "death", "unload"], "{output}");
    let advice = "jcmd cuts options at the first `=`";
    assert_reports(&output, &[&["cannot load", "`case`", advice], &["`say`", advice]]);
}

/// JDWP itself earns warnings from `-Xcheck:jni` on older JDKs.
fn debugged() -> Java {
    program("Host").without_jni_checks()
}

#[test]
fn an_agent_runs_beside_jdwp_in_either_order() {
    let before = debugged().agent("life", "case=entries").option(JDWP);
    let after = debugged().option(JDWP).agent("life", "case=entries");
    for output in [before.run(), after.run()] {
        output.assert_contains("Listening for transport").assert_line("entered main").assert_line("done");
        assert_reports(&output, &[]);
    }
    let host = ready(debugged().option(JDWP));
    assert!(!host.attach("life", "case=hooks,solo"));
    assert!(host.attach("life", "case=hooks"));
    let output = host.finish();
    assert_reports(&output, &[&["cannot load", "can_suspend", "another agent"]]);
    output.assert_line("holds nothing: true");
}

#[test]
fn a_conflict_with_jdwp_is_named() {
    let output = debugged().option(JDWP).agent("life", "case=breakpoints").exit_code(1).run();
    assert_reports(&output, &[&["handler `breakpoint`", "can_generate_breakpoint_events", "another agent"]]);
    // In this order it is JDWP that finds the capability gone.
    let output = program("Host").agent("life", "case=breakpoints").option(JDWP).exit_code(1).run();
    output.assert_contains("JDWP unable to get necessary JVMTI capabilities");
}
