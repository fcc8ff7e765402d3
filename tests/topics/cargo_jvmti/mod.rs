//! `cargo jvmti run` and `attach`. The tests that need no particular JDK are in that crate.

mod everywhere;
mod relay;
mod sessions;

use std::process::Command;
use std::{fs, thread};

use jvmti_tests::{
    Java, Running, Scratch, agent, cargo_jvmti, classes, eventually, is_skipped_before, jdk, platform,
    run_failing_tool, run_tool, spawn_tool, tests_dir,
};

/// Prints its options. It has no dependencies, and so builds in a moment.
const PROBE: &str = r#"
use std::ffi::{CStr, c_char};

#[unsafe(no_mangle)]
unsafe extern "system" fn Agent_OnLoad(_: usize, options: *const c_char, _: usize) -> i32 {
    let options = if options.is_null() { c"" } else { unsafe { CStr::from_ptr(options) } };
    println!("options [{}]", options.to_string_lossy());
    if options == c"fail" { 7 } else { 0 }
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Agent_OnAttach(vm: usize, options: *const c_char, reserved: usize) -> i32 {
    unsafe { Agent_OnLoad(vm, options, reserved) }
}
"#;

const MANIFEST: &str = "
workspace = {}
package = { name = 'the-probe', edition = '2024' }
lib = { path = 'probe.rs', crate-type = ['cdylib'] }
example = [{ name = 'sample', path = 'sample.rs', crate-type = ['cdylib'] }]
";

const OPTIONS: &str = "a=1,b=2 c,\"d\"='é'";

struct Project(Scratch);

impl Project {
    fn new() -> Self {
        let project = Self(Scratch::new());
        project.write("Cargo.toml", MANIFEST);
        project.write("probe.rs", PROBE);
        project.write("sample.rs", &PROBE.replace("options [", "sample ["));
        project
    }

    fn write(&self, file: &str, text: &str) {
        fs::write(self.0.path().join(file), text).unwrap();
    }

    fn jvmti(&self, args: &[&str]) -> Command {
        let mut command = platform().command(cargo_jvmti());
        command.current_dir(self.0.path()).env("CARGO_TARGET_DIR", self.0.path().join("target"));
        command.env("JAVA_HOME", jdk().home()).arg("jvmti").args(args);
        command
    }
}

fn attach_life(pid: u32, options: &str) -> Command {
    let mut command = platform().command(cargo_jvmti());
    command.args(["attach", &pid.to_string(), "--options", options, "--library"]).arg(agent("life"));
    command
}

fn echo(options: &[&str]) -> Running {
    // The build must not count against the JVM's time limit.
    cargo_jvmti();
    let mut java = Java::program("Echo").options(options).spawn();
    java.wait_for("ready");
    java
}

#[test]
fn run_passes_on_options_the_exit_code_and_signals() {
    let project = Project::new();
    project.write(
        "Quit.java",
        r#"package a.b; class Quit { public static void main(String[] args) {
            System.out.println(System.getProperty("key") + " " + args[0]); System.exit(42); } }"#,
    );
    let mut run = project.jvmti(&["run", "--options", OPTIONS, "--", "-Dkey=value", "Quit.java", "x y"]);
    let output = spawn_tool(&mut run, 42).finish();
    output.assert_line(&format!("options [{OPTIONS}]")).assert_line("value x y");

    let mut run = project.jvmti(&["run", "--example", "sample", "--release", "--", "-cp"]);
    let path = std::env::var_os("PATH").unwrap();
    let path =
        std::env::join_paths([jdk().home().join("bin")].into_iter().chain(std::env::split_paths(&path)));
    run.arg(classes("")).arg("Echo").env_remove("JAVA_HOME").env("PATH", path.unwrap());
    let mut java = spawn_tool(&mut run, 0);
    assert_eq!([java.read_line(), java.read_line()], ["sample []", "ready"]);
    java.send("one");
    java.finish().assert_line("echo one");
    assert!(project.0.path().join("target/release/examples").is_dir());

    // It waits for the signal alone, so that the end of its input cannot get there first.
    project.write(
        "Wait.java",
        r#"class Wait { public static void main(String[] args) throws Exception {
            Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
            System.out.println("ready"); Thread.currentThread().join(); } }"#,
    );
    let mut java = spawn_tool(&mut project.jvmti(&["run", "-p", "the-probe", "--", "Wait.java"]), 128 + 15);
    java.wait_for("ready");
    run_tool(Command::new("sh").args(["-c", &format!("kill -TERM {}", java.pid())]));
    java.finish().assert_line("hook");
}

#[test]
fn the_java_program_of_a_new_project_runs() {
    let project = Project::new();
    run_tool(&mut project.jvmti(&["new", "fresh"]));
    run_tool(&mut project.jvmti(&["run", "--", "fresh/java/Main.java"])).assert_line("hello from worker-3");
}

#[test]
fn attach_keeps_options_and_gives_the_reason_for_a_failure() {
    let (project, mut java) = (Project::new(), echo(&[]));
    let pid = java.pid();
    let probe = |options: &str| project.jvmti(&["attach", &pid.to_string(), "--options", options]);
    let library = |file: &str| {
        let mut attach = probe("");
        run_failing_tool(attach.arg("--library").arg(tests_dir().join(file)))
    };

    run_tool(&mut probe(OPTIONS));
    java.wait_for(&format!("options [{OPTIONS}]"));
    run_tool(&mut probe(&"x".repeat(1024)));
    java.wait_for(&format!("[{}]", "x".repeat(1024)));
    let long = "y".repeat(1025);
    if jdk().version() >= 25 {
        run_tool(&mut probe(&long));
        java.wait_for(&format!("[{long}]"));
    } else {
        run_failing_tool(&mut probe(&long)).assert_contains("at most 1024 bytes");
    }

    run_failing_tool(&mut attach_life(pid, r"case=a=b: \é𝄞"))
        .assert_contains(r"cannot load: unknown case `a=b: \é𝄞`");
    run_tool(&mut attach_life(pid, "case=commands"));
    run_failing_tool(&mut attach_life(pid, "say=error")).assert_contains("as asked");
    // This agent leaves no cause, and must not be given the last one's.
    run_failing_tool(&mut probe("fail")).assert_contains("returned 7").assert_lacks("as asked");
    library("missing.so").assert_contains("cannot read");
    library("README.md").assert_contains(if jdk().version() == 8 {
        "cannot open it"
    } else {
        "was not loaded"
    });

    java.send("alive");
    java.finish().assert_line("echo alive").assert_lacks("Full thread dump");
}

#[test]
fn a_jvm_that_answers_version_1_gets_no_longer_request() {
    let java = echo(&["-Djdk.attach.compat=true"]);
    run_failing_tool(&mut attach_life(java.pid(), &"y".repeat(1025))).assert_contains("at most 1024 bytes");
    run_tool(&mut attach_life(java.pid(), "case=hooks"));
    java.finish().assert_line("hook live attach=true");
}

#[test]
fn attach_waits_for_a_jvm_that_is_starting() {
    // With `-Xrs` the socket comes unasked, and without it on a signal.
    for option in ["-Xrs", "-Xmixed"] {
        let (scratch, _built) = (Scratch::new(), cargo_jvmti());
        let pause = scratch.path().join("pause");
        let java = Java::program("Echo")
            .options([option, "-XX:+UnlockDiagnosticVMOptions", "-XX:+PauseAtStartup"])
            .option(format!("-XX:PauseAtStartupFile={}", pause.display()))
            .spawn();
        eventually("the JVM pauses", || pause.exists());
        let mut attach = spawn_tool(&mut attach_life(java.pid(), "case=hooks"), 0);
        attach.wait_for_error("to finish starting");
        fs::remove_file(pause).unwrap();
        attach.finish();
        java.finish().assert_line("hook live attach=true").assert_lacks("Full thread dump");
    }
}

#[test]
fn attach_waits_for_a_launcher_that_has_not_loaded_the_jvm() {
    if is_skipped_before(11) {
        return;
    }
    let (scratch, _built) = (Scratch::new(), cargo_jvmti());
    let arguments = scratch.path().join("arguments");
    run_tool(Command::new("mkfifo").arg(&arguments));
    let java = Java::program("Echo").option(format!("@{}", arguments.display())).spawn();
    let pipe = thread::spawn(|| fs::File::options().write(true).open(arguments).unwrap());
    eventually("the launcher reads its arguments", || pipe.is_finished());
    let mut attach = spawn_tool(&mut attach_life(java.pid(), "case=hooks"), 0);
    attach.wait_for_error("to finish starting");
    drop(pipe.join().unwrap());
    attach.finish();
    java.finish().assert_line("hook live attach=true").assert_lacks("Full thread dump");
}

#[test]
fn attach_signals_only_a_jvm_that_is_ready() {
    let disabled = "-XX:+DisableAttachMechanism";
    for (mut process, cause) in [
        (echo(&[disabled]), disabled),
        (echo(&[disabled, "-Xrs", "-XX:-UsePerfData"]), disabled),
        (spawn_tool(&mut Command::new("cat"), 0), "is not a HotSpot JVM"),
    ] {
        run_failing_tool(&mut attach_life(process.pid(), "")).assert_contains(cause);
        process.send("alive");
        process.finish().assert_contains("alive").assert_lacks("Full thread dump");
    }

    // SIGQUIT would end this JVM, which has its socket from the start.
    let java = echo(&["-Xrs"]);
    run_tool(&mut attach_life(java.pid(), "case=hooks"));
    fs::remove_file(format!("/tmp/.java_pid{}", java.pid())).unwrap();
    run_failing_tool(&mut attach_life(java.pid(), "")).assert_contains("is not ready for an attach");
    java.finish().assert_line("hook live attach=true");
}
