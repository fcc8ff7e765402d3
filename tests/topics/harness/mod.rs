//! The harness notices what it promises to notice.

use std::env;
use std::process::Command;
use std::time::Duration;

use jvmti_tests::{Java, c_agent, jdk};

fn faulty(fault: &str) -> Java {
    Java::program("Echo").agent_path(c_agent("faulty"), fault)
}

#[test]
fn talks_to_a_jvm_that_has_a_fresh_agent() {
    let mut java = Java::program("Echo").agent("bare", "").spawn();
    java.wait_for("ready");
    java.send("one");
    assert_eq!(java.read_line(), "echo one");
    java.finish().assert_line("bare agent loaded").assert_line("echo one");
}

#[test]
fn the_launchers_own_warnings_are_left_out() {
    assert_eq!(Java::program("Echo").args(["one", "two"]).run().stdout, "ready\n");
}

#[test]
#[should_panic(expected = "the JVM complained: WARNING in native method")]
fn a_jni_warning_fails() {
    faulty("jni").run();
}

#[test]
#[should_panic(expected = "the JVM crashed")]
fn a_crash_fails_whatever_exit_code_is_accepted() {
    let no_core =
        if jdk().version() > 8 { "-XX:-CreateCoredumpOnCrash" } else { "-XX:-CreateMinidumpOnCrash" };
    faulty("crash").option(no_core).any_exit_code().run();
}

#[test]
#[should_panic(expected = "the time limit passed")]
fn a_hang_fails() {
    faulty("hang").time_limit(Duration::from_millis(200)).run();
}

#[test]
#[should_panic(expected = "expected exit code 0")]
fn an_agent_that_refuses_to_load_fails() {
    faulty("").run();
}

#[test]
fn without_a_jdk_tests_fail_and_say_so() {
    let mut tests = Command::new(env::current_exe().unwrap());
    tests.args(["--exact", "harness::talks_to_a_jvm_that_has_a_fresh_agent"]);
    let done = tests.env_remove("JAVA_HOME").env("PATH", "").output().unwrap();
    let printed = [done.stdout, done.stderr].concat();
    let printed = String::from_utf8_lossy(&printed);
    assert!(!done.status.success() && printed.contains("no JDK: JAVA_HOME is not set"), "{printed}");
}
