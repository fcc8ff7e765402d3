//! `cargo memcheck`: runs the suites that need no JVM, and the VMs that they start, under valgrind.
//!
//! Its arguments go to each suite, as in `cargo memcheck --skip races::`.

use std::env;
use std::process::{Command, ExitCode};

use jvmti_tests::workspace_dir;

/// Cargo's arguments for each run.
const SUITES: [&[&str]; 2] =
    [&["--test", "vm", "--test", "testing", "--test", "perf", "--"], &["--test", "jvm", "--", "host::"]];

/// The harness starts these too. Whatever they start is left alone with them.
const TOOLS: &str = "*/java,*/javac,*/cargo,*/cc,*/gcc,*/clang";

fn main() -> std::io::Result<ExitCode> {
    if let Err(error) = Command::new("valgrind").arg("--version").output() {
        eprintln!("cannot run valgrind: {error}");
        return Ok(ExitCode::FAILURE);
    }
    let runner = [
        "valgrind",
        "--quiet",
        // No VM of the tests exits with this.
        "--error-exitcode=99",
        "--fair-sched=yes",
        "--num-callers=50",
        "--leak-check=full",
        "--show-leak-kinds=definite",
        "--errors-for-leak-kinds=definite",
        "--trace-children=yes",
        &format!("--trace-children-skip={TOOLS}"),
    ];
    for suite in SUITES {
        let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| env!("CARGO").into()));
        cargo.current_dir(workspace_dir()).args(["test", "--workspace", "--no-fail-fast", "--config"]);
        cargo.arg(format!("target.'cfg(unix)'.runner={runner:?}")).args(suite).args(env::args_os().skip(1));
        if !cargo.status()?.success() {
            return Ok(ExitCode::FAILURE);
        }
    }
    Ok(ExitCode::SUCCESS)
}
