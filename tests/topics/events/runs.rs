//! The three JVMs that provoke every event between them. Each runs once, for all the tests.

use std::sync::LazyLock;

use jvmti_tests::{Java, Output, c_agent, platform};

pub(super) type Run = LazyLock<Output>;

pub(super) static EXECUTION: Run = Run::new(|| observe(Java::program("ProvokeExecution"), "execution", &[]));

pub(super) static RUNTIME: Run = Run::new(|| {
    // The thread dump that follows SIGQUIT would otherwise cut into the agent's lines.
    let options = ["-Xmx64m", "-XX:+DisplayVMOutputToStderr"];
    let java = Java::program("ProvokeRuntime").options(options).arg(platform().path(c_agent("provoke")));
    observe(java, "runtime", &["DataDumpRequest", "ObjectFree"])
});

pub(super) static COMPILER: Run = Run::new(|| {
    let java = Java::program("ProvokeCompiler").options([
        "-Xbatch",
        "-XX:-TieredCompilation",
        "-XX:CompileCommand=quiet",
        "-XX:CompileCommand=dontinline,*Subject::called",
        "-XX:CompileCommand=exclude,*Subject::run",
    ]);
    observe(java, "compiler", &["CompiledMethodLoad", "CompiledMethodUnload"])
});

/// Keeps the program running until the `late` events, which the JVM sends when it likes, have come.
fn observe(java: Java, program: &str, late: &[&str]) -> Output {
    let mut java = java.option("-XX:+UseSerialGC").agent("observer", program).spawn();
    let mut awaited = late.to_vec();
    while !awaited.is_empty() {
        let line = java.read_line();
        awaited.retain(|event| !line.starts_with(event));
    }
    let output = java.finish();
    // The framework's reports of errors and panics start with this.
    output.assert_lacks("[observer]");
    output
}
