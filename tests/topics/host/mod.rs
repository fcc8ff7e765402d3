//! The host: agents in a child process, compared with HotSpot, and its table called directly.

mod arguments;
mod example;
mod table;

use std::ffi::OsString;

use jvmti_tests::{
    Java, Output, agent, c_agent, example, is_skipped_before, platform, run_tool, workspace_dir,
};

fn on_small_vm(jni: &str, agents: impl IntoIterator<Item: Into<OsString>>) -> Output {
    run_tool(platform().command(example("small_vm")).arg(jni).args(agents.into_iter().map(Into::into)))
}

fn with_options(name: &str, options: &str) -> OsString {
    format!("{}={options}", agent(name).display()).into()
}

/// What a C agent prints on HotSpot, and on the host.
fn on_both(name: &str, options: &str) -> [Vec<String>; 2] {
    // The agent keeps every loaded class in one frame, and leaves out exception checks.
    let java = Java::program("hello/Hello").without_jni_checks();
    let agent = format!("{}{}{options}", c_agent(name).display(), if options.is_empty() { "" } else { "=" });
    let hotspot = java.option(format!("-agentpath:{agent}")).run();
    let host = on_small_vm("jni", [agent]);
    assert_eq!(host.number("allocations"), 0, "{host}");
    [hotspot, host].map(|output| {
        output.stdout.lines().filter(|line| *line != "Hello from Java").map(str::to_owned).collect()
    })
}

#[test]
fn start_up_has_hotspots_order_and_vm_death_has_a_thread() {
    let expected = [
        "VMInit: main",
        "ThreadStart: JVMTI_THREAD-Test1919",
        "Test1919AgentThread: JVMTI_THREAD-Test1919",
        "ThreadStart: main",
        "ThreadStart: DestroyJavaVM",
        "VMDeath: DestroyJavaVM",
    ];
    assert_eq!(on_both("host_order", ""), [expected, expected]);
}

#[test]
fn the_early_capabilities_and_class_unload_are_as_on_hotspot() {
    if is_skipped_before(11) {
        return;
    }
    let mut java = Java::program("extension_events/Extensions").agent_path(c_agent("host_early"), "").spawn();
    java.wait_for("> unloaded Extensions$Doomed");
    let (hotspot, host) = (java.finish(), on_small_vm("jni", [c_agent("host_early")]));
    let expected = [
        "event 49 takes 2: 117, 115",
        "callback: 0",
        "mode: 0",
        "callback of no extension: 103",
        "primordial hook: both hooks",
        "VMStart: early start",
        "VMStart: all classes",
        "VMStart: early hook",
        "VMStart: both hooks",
        "unloaded Extensions$Doomed",
    ];
    assert_eq!([hotspot.after("> "), host.after("> ")], [expected, expected]);
    host.assert_line("allocations=0");
}

#[test]
fn a_vm_supplies_a_function_of_each_topic_and_a_c_agent_calls_it() {
    let output = run_tool(platform().command(example("supplying_vm")).arg(c_agent("host_supplied")));
    let expected = include_str!("supplied.txt");
    assert_eq!(output.stdout.lines().collect::<Vec<_>>(), expected.lines().collect::<Vec<_>>(), "{output}");
    output.assert_contains("in ResumeThreadList, the VM gave an array of the wrong length");
}

/// The call, HotSpot's code, the host's, and the words for it in the manual.
const DIFFERENCES: &[(&str, i32, i32, &str)] = &[
    ("SetEventNotificationMode(7, JVMTI_EVENT_CLASS_LOAD, NULL)", 0, 103, "neither enable nor disable"),
    ("SetEventNotificationMode(JVMTI_ENABLE, 77, NULL)", 0, 102, "reserved event number"),
    (
        "SetEventNotificationMode(JVMTI_DISABLE, JVMTI_EVENT_GARBAGE_COLLECTION_START, main)",
        103,
        0,
        "with a thread",
    ),
    ("GetClassModifiers(object, &number)", 0, 98, "neither the host nor the VM"),
];

#[test]
fn error_codes_are_hotspots_but_for_the_documented_differences() {
    let [hotspot, host] = on_both("host_codes", "");
    assert!(hotspot.len() > 300 && hotspot.len() == host.len(), "{hotspot:#?}\n{host:#?}");
    let pairs = hotspot.iter().zip(&host).filter(|(theirs, ours)| theirs != ours);
    let found: Vec<_> = pairs.map(|(theirs, ours)| format!("{theirs} | {ours}")).collect();
    let expected: Vec<_> = DIFFERENCES
        .iter()
        .map(|(call, theirs, ours, ..)| format!("live {call} -> {theirs} | live {call} -> {ours}"))
        .collect();
    assert!(found == expected, "found {found:#?}\nexpected {expected:#?}");

    let manual = std::fs::read_to_string(workspace_dir().join("docs/embedding.md")).unwrap();
    for (_, theirs, ours, words) in DIFFERENCES {
        let codes = format!("| {theirs} | {ours} |");
        assert!(manual.lines().any(|row| row.contains(words) && row.ends_with(&codes)), "{words} {codes}");
    }
}

#[test]
fn rust_agents_load_and_attach_in_a_vm_without_jni() {
    let early = [agent("hello").into(), with_options("events", "VMInit,MethodEntry")];
    let output =
        on_small_vm("no-jni", early.into_iter().chain(["attach".into(), with_options("count", "dynamic")]));
    output.assert_line("hello from main").assert_line("events=1").assert_contains("toString");
    output.assert_line("allocations=0");
}

#[test]
fn a_handler_for_methods_is_refused_in_a_vm_without_jni() {
    let mut vm = platform().command(example("small_vm"));
    let output = jvmti_tests::run_failing_tool(vm.args([
        "no-jni".into(),
        "attach".into(),
        with_options("count", "probe"),
    ]));
    output.assert_contains("[count] cannot load");
}
