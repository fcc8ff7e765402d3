//! Every test that starts a JVM. They share one binary, because linking takes longer than most tests.

mod alloc;
mod breakpoints;
mod callers;
mod cargo_jvmti;
mod classes;
mod crafted;
mod dialogue;
mod differential;
mod event_values;
mod events;
mod examples;
mod extension_events;
mod failures;
mod forced_events;
mod frames;
mod harness;
mod heap;
mod hooks;
mod host;
mod invariants;
mod levels;
mod life;
mod listeners;
#[cfg(unix)]
mod matrix;
#[cfg(target_os = "linux")]
mod midst;
mod operation;
mod patcher;
#[cfg(target_os = "linux")]
mod perf;
mod platforms;
mod redefinition;
mod reserve;
mod retransform;
mod rivals;
#[cfg(target_os = "linux")]
mod sampling;
mod selection;
#[cfg(target_os = "linux")]
mod service;
mod stacks;
mod state;
mod stops;
mod stubs;
mod subjects;
mod subscriptions;
mod switching;
mod threads;
#[cfg(target_os = "linux")]
mod time;
#[cfg(target_os = "linux")]
mod tools_exit;
mod trace;
mod trust;
mod unloading;
mod values;
mod watch;
mod with_jni;
mod woven_code;

/// How many JVMs a test of a busy exit starts.
fn exit_runs() -> usize {
    std::env::var("JVMTI_EXIT_RUNS").map_or(100, |runs| runs.parse().expect("a number of runs"))
}
