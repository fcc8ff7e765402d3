//! `cargo benchmark [events] [methods] [hooks] [selection] [build]`: C, the two Rust peers and this framework in one run.
//!
//! Without arguments it runs all parts. It fails if a count of instructions is over its limit.

mod agents;
mod build;
mod events;
mod hooks;
mod methods;
mod rounds;
mod subtypes;

use std::env;
use std::process::{Command, ExitCode};

use jvmti_tests::jdk;

const PARTS: [&str; 5] = ["events", "methods", "hooks", "selection", "build"];

fn main() -> ExitCode {
    let asked: Vec<String> = env::args().skip(1).collect();
    if let Some(unknown) = asked.iter().find(|part| !PARTS.contains(&part.as_str())) {
        eprintln!("unknown part `{unknown}`; the parts are {}", PARTS.join(", "));
        return ExitCode::FAILURE;
    }
    let [events, methods, hooks, selection, build] =
        PARTS.map(|part| asked.is_empty() || asked.iter().any(|name| name == part));
    if events && let Err(error) = Command::new("valgrind").arg("--version").output() {
        eprintln!(
            "cannot run valgrind, which counts the instructions: {error}. Install it and put it on PATH."
        );
        return ExitCode::FAILURE;
    }
    println!("JDK {} on {} {}", jdk().version(), env::consts::OS, env::consts::ARCH);
    let is_within_limits = !events || events::run();
    if methods {
        methods::run();
    }
    if hooks {
        hooks::run();
    }
    if selection {
        rounds::run();
        subtypes::run();
    }
    if build {
        build::run();
    }
    if is_within_limits { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
