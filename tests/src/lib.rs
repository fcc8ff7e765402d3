//! Builds agents and Java programs, and runs them on the JDK under test.
//!
//! ```text
//! let output = Java::program("hello/Hello").agent("hello", "").run();
//! output.assert_contains("hello from main");
//! ```
//!
//! Everything here panics when it fails, with the child's output in the message.
//! `tests/README.md` says where a new test, program or agent goes.

#![forbid(unsafe_code)]

mod agents;
mod attach;
mod c;
mod cache;
mod helper;
mod java;
mod javac;
mod jdk;
mod matrix;
mod output;
mod paths;
mod platform;
mod process;

pub use agents::{Profile, agent, build_agent, build_agents, cargo_jvmti, example, jvmti_command};
pub use c::{c_agent, c_program, cc};
pub use java::Java;
pub use javac::classes;
pub use jdk::{Jdk, is_skipped_before, java_agent, jdk};
pub use matrix::{Count, Matrix, Tally};
pub use output::Output;
pub use paths::{Scratch, target_dir, tests_dir, workspace_dir};
pub use platform::{Platform, platform};
pub use process::{Running, eventually, run_failing_tool, run_tool, spawn_tool};
