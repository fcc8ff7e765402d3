//! Compiles the C in `tests/c` against the headers of the JDK under test.

use std::path::PathBuf;
use std::process::Command;

use crate::cache::cached;
use crate::jdk::jdk;
use crate::paths::{files_in, tests_dir};
use crate::platform::platform;
use crate::process::run_tool;

const FLAGS: &[&str] = &["-O2", "-Wall", "-Wextra", "-Werror"];

/// The C compiler (`CC`, or else `cc`, or the platform's) with the JDK's headers, and with warnings as errors.
pub fn cc() -> Command {
    let mut command = Command::new(platform().c_compiler());
    command.args(FLAGS);
    for dir in jdk().include_dirs() {
        command.arg("-isystem").arg(dir);
    }
    command
}

/// The shared library built from `tests/c/NAME.c`.
pub fn c_agent(name: &str) -> PathBuf {
    compile(name, &["-shared", "-fPIC", "-pthread"], &platform().library_file(name))
}

/// The executable built from `tests/c/NAME.c`.
pub fn c_program(name: &str) -> PathBuf {
    compile(name, &["-pthread"], &platform().program_file(name))
}

fn compile(name: &str, kind: &[&str], file: &str) -> PathBuf {
    let dir = tests_dir().join("c");
    let source = dir.join(format!("{name}.c"));
    let mut inputs = files_in(&dir, "h");
    inputs.push(source.clone());
    let built = cached(&format!("c-{name}-{:?}", platform()), &[FLAGS, kind].concat(), &inputs, |out| {
        run_tool(cc().args(kind).arg(&source).arg("-o").arg(out.join(file)));
    });
    built.join(file)
}
