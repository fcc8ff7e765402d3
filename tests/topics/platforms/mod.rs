//! What differs between Linux and Windows: the encoding of options and paths, pipes, and devices.

use std::path::Path;

use jvmti_tests::{Java, Running, Scratch, c_program, is_skipped_before, platform, spawn_tool};

use crate::dialogue::ready;
use crate::trace::file::{Trace, outline};

/// In code page 1252, the bytes of the second are valid UTF-8.
const NAMES: [&str; 2] = ["José €", "Ã©"];

fn traced(path: &str) -> Java {
    Java::program("trace/Traced").arg("fail").agent("jvmti_tools", tracing(path))
}

fn tracing(path: &str) -> String {
    format!("trace={path},methods=Traced$Work.*")
}

fn profiled(path: &str) -> Java {
    Java::program("trace/Traced").arg("threads").agent("jvmti_tools", format!("alloc={path},interval=64"))
}

/// The name of a new pipe, and the process that has made it.
fn pipe(dir: &Scratch, name: &str, options: &[&str]) -> (String, Running) {
    let path = if platform().is_windows() {
        format!(r"\\.\pipe\{}-{name}", dir.path().file_name().unwrap().display())
    } else {
        platform().path(dir.path().join(name))
    };
    let mut reader = spawn_tool(platform().command(c_program("pipe_reader")).arg(&path).args(options), 0);
    reader.wait_for("ready");
    (path, reader)
}

fn received(reader: Running) -> String {
    reader.finish().stdout.replacen("ready\n", "", 1)
}

#[test]
fn options_at_start_up_keep_their_accents() {
    let dir = Scratch::new();
    for path in NAMES.map(|name| dir.path().join(name)) {
        traced(&platform().path(&path)).run();
        assert_eq!(outline(Trace::read(&path).calls()), "0:fail 1:fail");
    }
}

#[test]
fn options_of_an_attach_keep_their_accents() {
    let (dir, java) = (Scratch::new(), ready(Java::program("Echo")));
    let path = dir.path().join(NAMES[0]);
    assert!(java.attach("jvmti_tools", &tracing(&platform().path(&path))));
    java.finish();
    assert!(path.exists());
}

#[test]
fn a_class_path_keeps_its_accents() {
    let dir = Scratch::new();
    let folder = dir.path().join(NAMES[0]);
    std::os::unix::fs::symlink(jvmti_tests::classes("trace"), &folder).unwrap();
    let java = |folder: &Path| {
        let java = Java::program("Echo").main_class("Traced").arg("fail").env("LC_ALL", "C.UTF-8");
        java.agent("searcher", platform().path(folder))
    };
    java(&folder).run().assert_line("did fail");
    java(dir.path()).exit_code(1).run().assert_contains("Traced");
}

#[test]
fn a_trace_goes_through_a_pipe() {
    let dir = Scratch::new();
    let (path, reader) = pipe(&dir, "t.json", &[]);
    traced(&path).run().assert_lacks("cannot write");
    assert_eq!(outline(Trace::parse(received(reader).as_bytes()).calls()), "0:fail 1:fail");
}

#[test]
fn a_profile_goes_through_a_pipe() {
    if is_skipped_before(11) {
        return;
    }
    let dir = Scratch::new();
    let (path, reader) = pipe(&dir, "a.folded", &[]);
    profiled(&path).run().assert_lacks("[jvmti_tools]");
    assert!(received(reader).contains("Traced.main;"));
}

#[test]
fn a_pipe_that_is_not_read_does_not_keep_the_jvm() {
    if is_skipped_before(11) {
        return;
    }
    let dir = Scratch::new();
    let (path, reader) = pipe(&dir, "a.svg", &["idle"]);
    profiled(&path).run().assert_contains("a.svg: nobody reads that pipe");
    reader.finish();
}

#[test]
fn the_null_device_takes_a_trace() {
    let output = traced(if platform().is_windows() { "NUL" } else { "/dev/null" }).run();
    output.assert_contains("Traced$Work.fail").assert_lacks("cannot write");
}
