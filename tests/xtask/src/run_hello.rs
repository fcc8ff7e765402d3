//! `cargo hello`: builds the `hello` agent and runs a small Java program under it.

use std::process::ExitCode;

use jvmti_tests::{Java, Profile, build_agent};

fn main() -> std::io::Result<ExitCode> {
    let program = Java::program("hello/Hello").without_jni_checks();
    eprintln!("Building jvmti-agent/examples/hello.rs");
    let mut java = program.agent_path(build_agent("hello", Profile::Dev), "").command();
    let args: Vec<_> = java.get_args().map(|arg| arg.to_string_lossy()).collect();
    eprintln!("Running java {}", args.join(" "));
    Ok(if java.status()?.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
