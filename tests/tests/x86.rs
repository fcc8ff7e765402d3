//! An agent on a 32-bit x86 JVM, which calls back with less stack alignment than Rust counts on.
//!
//! It needs Rust's target `i686-unknown-linux-gnu` and a 32-bit `java` in `JVMTI_X86_JAVA`, so it runs only when it
//! is named: `cargo test --workspace --test x86`.

use std::env;
use std::path::PathBuf;
use std::process::Command;

use jvmti_tests::{Java, run_tool, target_dir, workspace_dir};

const TARGET: &str = "i686-unknown-linux-gnu";

const PLACES: [&str; 20] = [
    "ClassPrepare",
    "CompiledMethodLoad",
    "Exception",
    "GarbageCollectionFinish",
    "agent thread",
    "load",
    "native method",
    "old walk: object",
    "old walk: reference",
    "old walk: root",
    "old walk: stack root",
    "subscription",
    "unload",
    "walk: array",
    "walk: field",
    "walk: object",
    "walk: reference",
    "walk: string",
    "woven entry",
    "woven exit",
];

/// A release build, where the optimizer could do away with the alignment.
fn agent() -> PathBuf {
    let dir = target_dir().join("x86");
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(workspace_dir()).args(["build", "--release", "--package", "jvmti-test-x86"]);
    let built = cargo.args(["--target", TARGET, "--target-dir"]).arg(&dir).output().expect("cargo");
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
    dir.join(TARGET).join("release/libjvmti_test_x86.so")
}

#[test]
fn the_stack_is_aligned_however_the_jvm_calls_the_agent() {
    let launcher = env::var_os("JVMTI_X86_JAVA").expect("JVMTI_X86_JAVA, with the path of a 32-bit `java`");
    let java = Java::program("x86/Aligned").option("-Xbatch").agent_path(agent(), "").command();
    let output = run_tool(Command::new(launcher).args(java.get_args()));
    output.assert_line("bits=32").assert_lacks("[jvmti_test_x86]");
    assert_eq!(output.after("off by "), PLACES.map(|place| format!("{{0}} in {place}")), "{output}");
}
