//! Talking to a program that says `ready`, and then `did TASK` for each line of its input.

use jvmti_tests::{Java, Running};

pub(crate) fn ready(java: Java) -> Running {
    let mut java = java.spawn();
    java.wait_for("ready");
    java
}

pub(crate) fn perform(java: &mut Running, task: &str) {
    java.send(task);
    java.wait_for(&format!("did {task}"));
}
