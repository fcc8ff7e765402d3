//! The example `host`.

use jvmti_tests::{agent, c_agent, example, platform, run_failing_tool, run_tool};

use super::with_options;

#[test]
fn it_runs_a_c_agent() {
    let output =
        run_tool(platform().command(example("host")).arg(format!("{}=a=b", c_agent("host_trace").display())));
    output.assert_line(
        "a=b: start init thread_start Ljava/lang/Object; LCalls; LItem; \
         main leaf 16 leaf 16 leaf 16 gc death in main unload",
    );
}

#[test]
fn it_runs_a_c_agents_thread() {
    let output = run_tool(platform().command(example("host")).arg(c_agent("host_order")));
    output.assert_line("Test1919AgentThread: JVMTI_THREAD-Test1919");
}

#[test]
fn it_runs_our_agents_together() {
    for (mode, count) in [("count", 4), ("names", 3), ("dynamic", 4)] {
        let agents = [agent("hello").into(), with_options("count", mode), agent("events").into()];
        let output = run_tool(platform().command(example("host")).args(agents));
        output.assert_line("hello from main").assert_line(&format!("events={count}"));
        let mut events: Vec<_> = output.stderr.lines().filter_map(|line| line.split(' ').next()).collect();
        events.dedup();
        let expected = format!(
            "VmStart VmInit ThreadStart {}MethodEntry {}GarbageCollectionStart GarbageCollectionFinish \
             MethodExit VmDeath",
            "ClassLoad ClassPrepare ".repeat(3),
            "VmObjectAlloc MethodExit MethodEntry ".repeat(2) + "VmObjectAlloc MethodExit ",
        );
        assert_eq!(events.join(" "), expected, "{output}");
    }
}

#[test]
fn it_says_why_it_cannot_load() {
    let cases = [
        (vec![], "usage: host LIBRARY[=OPTIONS]..."),
        (vec!["./missing.so".into()], "cannot load ./missing.so: "),
        (vec![c_agent("host_nothing").into()], "it has no Agent_OnLoad"),
        (vec![with_options("count", "odd")], "Agent_OnLoad returned -1"),
    ];
    for (agents, message) in cases {
        run_failing_tool(platform().command(example("host")).args(agents)).assert_contains(message);
    }
}
