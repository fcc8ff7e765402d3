//! `jvmti`: profiles and watches a running JVM. It needs neither cargo nor a JDK.
#![forbid(unsafe_code)]

use std::process::ExitCode;

use cargo_jvmti::console::fail;

#[cfg(target_os = "linux")]
mod commands;

fn main() -> ExitCode {
    #[cfg(target_os = "linux")]
    let done = commands::execute();
    #[cfg(not(target_os = "linux"))]
    let done = Err(anyhow::anyhow!("`jvmti` works only on Linux"));
    done.map_or_else(fail, |()| ExitCode::SUCCESS)
}
