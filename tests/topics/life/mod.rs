//! An agent's life: loading, attaching, per-thread state, replay and shutdown.

mod endings;
mod loading;
mod replay;
mod threads;

use jvmti_tests::{Java, Running, jdk};

fn program(name: &str) -> Java {
    Java::program(&format!("life/{name}")).option(format!("-Djdk={}", jdk().version()))
}

/// Starts a `Host`, and waits until it can be attached to.
fn ready(host: Java) -> Running {
    let mut host = host.spawn();
    while host.read_line() != "ready" {}
    host
}

/// Has a `Host` run a thread of this name.
fn work(host: &mut Running, name: &str) {
    host.send(name);
    host.wait_for(&format!("ran {name}"));
}
