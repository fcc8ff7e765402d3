//! An agent in a service: its failures, its detach, and the build that takes over.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use jvmti_tests::{Java, Running, Scratch, agent, cargo_jvmti, platform, run_failing_tool, run_tool};

fn serve(java: Java) -> Running {
    // The builds must not count against the JVM's time limit.
    let _built = (cargo_jvmti(), agent("operation"));
    let mut java = java.options(["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]).spawn();
    java.wait_for("ready");
    java
}

fn service() -> Running {
    serve(Java::program("operation/Service"))
}

fn attach(java: &Running, library: &Path, options: &str) -> Command {
    let mut command = platform().command(cargo_jvmti());
    command.args(["attach", &java.pid().to_string(), "--options", options, "--library"]).arg(library);
    command
}

fn detach(java: &Running, library: Option<&Path>) -> Command {
    let mut command = platform().command(cargo_jvmti());
    command.args(["detach", &java.pid().to_string()]);
    command.args(library.into_iter().flat_map(|library| [Path::new("--library"), library]));
    command
}

fn assert_works(java: &mut Running) {
    java.send("on");
    java.wait_for("working on");
}

/// The threads and the descriptors, but for those of the program and the JVM that come and go.
fn holdings(java: &Running) -> (usize, usize) {
    let entries = |folder| fs::read_dir(format!("/proc/{}/{folder}", java.pid())).unwrap().flatten();
    let is_lasting = |name: &String| !name.starts_with("Thread-") && !name.contains("Compiler");
    let threads = entries("task").filter_map(|task| fs::read_to_string(task.path().join("comm")).ok());
    (threads.filter(is_lasting).count(), entries("fd").count())
}

#[test]
fn rounds_of_attach_and_detach_leave_nothing_behind() {
    let (mut java, library, rounds) = (service(), agent("operation"), 2 * crate::exit_runs());
    let round = |java: &mut Running| {
        java.renew_time_limit(Duration::from_secs(120));
        run_tool(&mut attach(java, &library, "case=busy"));
        java.wait_for("first call");
        run_tool(&mut detach(java, Some(&library)));
        assert_works(java);
    };
    round(&mut java);
    let first = (0..20).map(|_| holdings(&java)).min().unwrap();
    (1..rounds).for_each(|_| round(&mut java));
    // The framework's own thread stays for a second.
    let start = Instant::now();
    while !matches!(holdings(&java), (threads, files) if threads <= first.0 && files <= first.1) {
        assert!(start.elapsed().as_secs() < 60, "{:?} after {first:?}", holdings(&java));
        assert_works(&mut java);
    }
    let output = java.finish();
    assert_eq!(output.after("code sizes "), vec!["4 6"; rounds], "{output}");
    assert_eq!((output.count("unloaded"), output.count("[operation]")), (rounds, 0), "{output}");
}

#[test]
fn a_detach_resumes_threads_and_removes_breakpoints_and_watches() {
    let library = agent("operation");
    let program = Java::program("operation/Service").jvm_leaks_local_refs();
    let mut java = serve(program.agent("operation", "case=debugger"));
    for _ in 0..2 {
        run_tool(&mut detach(&java, None)).assert_contains("Detached");
        assert_works(&mut java);
        // One that was left would be a duplicate, and fail this attach.
        run_tool(&mut attach(&java, &library, "case=debugger"));
        java.wait_for("at the breakpoint");
    }
    run_tool(&mut detach(&java, None));
    assert_eq!(java.finish().assert_lacks("[operation]").count("unloaded"), 3);
}

#[test]
fn components_set_and_clear_the_same_breakpoint_and_watch() {
    let mut java = Java::program("operation/Service").agent("operation", "case=sharers").spawn();
    // Each line waits for two more calls.
    (0..3).for_each(|_| java.send("on"));
    let output = java.finish();
    assert_eq!(output.assert_lacks("[operation]").after("hits "), ["1 1", "3 3", "2 2"], "{output}");
}

#[test]
fn a_component_hears_jni_use_its_watched_field_in_an_object_of_a_subclass() {
    let output = Java::program("operation/Heirs").agent("operation", "case=heirs").run();
    assert_eq!(output.after("heard a "), ["read: true", "write: true"], "{output}");
}

#[test]
fn an_agent_detaches_itself_from_a_collection() {
    let mut java = service();
    run_failing_tool(&mut detach(&java, None)).assert_contains("runs no agent that can be detached");
    for _ in 0..2 {
        run_tool(&mut attach(&java, &agent("operation"), "case=quitter"));
        java.wait_for("unloaded");
    }
    run_failing_tool(&mut detach(&java, None)).assert_contains("runs no agent that can be detached");
    assert_eq!(java.finish().assert_lacks("[operation]").count("unloaded"), 2);
}

#[test]
fn failures_go_to_the_agents_logger_or_else_to_standard_error() {
    for (options, prefix) in [("log", "log ERROR "), ("", "[operation] ")] {
        let mut java = service();
        run_tool(&mut attach(&java, &agent("operation"), options));
        let failures = [
            format!("{prefix}handler `Failing::started` failed: no luck"),
            format!("{prefix}handler `Failing::collected` is switched off: it panicked"),
        ];
        let mut awaited = vec!["local: "];
        awaited.extend(failures.iter().map(String::as_str).filter(|line| line.starts_with("log")));
        while !awaited.is_empty() {
            let line = java.read_line();
            awaited.retain(|start| !line.starts_with(start));
        }
        // That is enough calls for a collection.
        (0..60).for_each(|_| assert_works(&mut java));
        let output = java.finish();
        output.assert_contains(&failures[0]).assert_contains(&failures[1]);
        output.assert_contains("[operation] thread `runtime` panicked at ");
        assert_eq!(
            [output.count("no luck"), output.count("in a pause"), output.count("task died")],
            [1; 3],
            "{output}"
        );
        output
            .assert_contains("can_access_local_variables is only granted at start-up")
            .assert_lacks("Agent::load");
    }
}

#[test]
fn a_capability_that_a_debugger_holds_is_said_to_be_held() {
    let jdwp = "-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,address=127.0.0.1:0";
    // JDK 8's own agent fails the checks.
    let java = serve(Java::program("operation/Service").without_jni_checks().option(jdwp));
    run_failing_tool(&mut attach(&java, &agent("operation"), "case=debugger"))
        .assert_contains("can_generate_breakpoint_events is held by another agent")
        .assert_lacks("start-up");
    java.finish();
}

#[test]
fn an_agent_that_only_waits_for_vm_init_is_not_attached() {
    let java = service();
    run_failing_tool(&mut attach(&java, &agent("hello"), "")).assert_contains("VmInit has passed");
    java.finish();
}

fn scrape(address: &str) -> std::io::Result<String> {
    let (mut stream, mut answer) = (TcpStream::connect(address)?, String::new());
    stream.write_all(b"GET /metrics HTTP/1.0\r\nHost: localhost\r\n\r\n")?;
    stream.read_to_string(&mut answer).map(|_| answer)
}

/// Puts a new file at `path`, as a linker does. The build differs in the version that it serves.
fn build_metrics(path: &Path, digit: u8) -> String {
    let label = concat!("agent_info{version=\"", env!("CARGO_PKG_VERSION")).as_bytes();
    let mut bytes = fs::read(agent("metrics")).unwrap();
    let start = memchr::memmem::find(&bytes, label).unwrap();
    bytes[start + label.len() - 1] = digit;
    fs::write(path.with_extension("new"), &bytes).unwrap();
    fs::rename(path.with_extension("new"), path).unwrap();
    String::from_utf8(bytes[start..start + label.len()].to_vec()).unwrap()
}

#[test]
fn a_new_build_at_the_same_path_takes_over_the_port_after_a_detach() {
    let scratch = Scratch::new();
    let library = scratch.path().join("libmetrics.so");
    let mut version = build_metrics(&library, b'1');
    // The JVM knows it by another spelling than the one that the commands find.
    let spelt = scratch.path().join(".").join("libmetrics.so");
    let mut java = Java::program("operation/Service").agent_path(spelt, "port=0").spawn();
    let line = java.wait_for("serving http://");
    let address = line.split('/').nth(2).unwrap();
    let options = format!("port={}", address.rsplit(':').next().unwrap());
    for digit in *b"234" {
        assert_works(&mut java);
        let answer = scrape(address).unwrap();
        assert!(answer.contains(&version) && answer.ends_with("\nagent_handlers_off 0\n"), "{answer}");
        assert!(
            answer.contains("\njvm_threads_started_total ") && !answer.contains("_total 0\n"),
            "{answer}"
        );
        version = build_metrics(&library, digit);
        run_failing_tool(&mut attach(&java, &library, &options))
            .assert_contains("its earlier build is running");
        run_tool(&mut detach(&java, None));
        assert!(scrape(address).is_err());
        run_tool(&mut attach(&java, &library, &options));
    }
    assert!(scrape(address).unwrap().contains(&version));
    java.finish();
}

#[test]
fn an_earlier_build_that_is_put_back_is_refused_and_a_copy_of_it_is_not() {
    let scratch = Scratch::new();
    let (library, saved) = (scratch.path().join("libmetrics.so"), scratch.path().join("saved"));
    build_metrics(&library, b'1');
    fs::hard_link(&library, &saved).unwrap();
    let mut java = serve(Java::program("operation/Service").agent_path(&library, "port=0"));
    run_tool(&mut detach(&java, None));
    build_metrics(&library, b'2');
    run_tool(&mut attach(&java, &library, "port=0"));
    run_tool(&mut detach(&java, None));
    fs::rename(saved, &library).unwrap();
    run_failing_tool(&mut attach(&java, &library, "port=0"))
        .assert_contains("has loaded this very file before");
    build_metrics(&library, b'1');
    run_tool(&mut attach(&java, &library, "port=0"));
    assert_works(&mut java);
    java.finish();
}

#[test]
fn a_detach_has_the_tools_write_their_files() {
    let (scratch, mut java) = (Scratch::new(), service());
    let file = scratch.path().join("trace.json");
    let options = format!("trace={},methods=Service.handle", file.display());
    run_tool(&mut attach(&java, &agent("jvmti_tools"), &options));
    assert_works(&mut java);
    run_tool(&mut attach(&java, &agent("operation"), "case=busy"));
    run_failing_tool(&mut detach(&java, None)).assert_contains("runs several agents; pick one");
    run_tool(&mut detach(&java, Some(&agent("jvmti_tools"))));
    let trace = fs::read_to_string(file).unwrap();
    assert!(
        serde_json::from_str::<serde_json::Value>(&trace).is_ok() && trace.contains("Service.handle"),
        "{trace}"
    );
    run_tool(&mut detach(&java, None)).assert_contains(&platform().path(agent("operation")));
    java.finish();
}
