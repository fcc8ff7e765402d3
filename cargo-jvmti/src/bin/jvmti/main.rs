//! `jvmti`: profiles and watches a running JVM.
#![forbid(unsafe_code)]

use std::process::ExitCode;

use cargo_jvmti::console::fail;

mod commands;

fn main() -> ExitCode {
    commands::execute().map_or_else(fail, |()| ExitCode::SUCCESS)
}
