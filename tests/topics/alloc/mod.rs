//! The allocation profiler, and what all tools share: commands and report files.

mod commands;
mod files;
mod profiles;
pub(crate) mod readers;

use std::path::Path;
use std::sync::LazyLock;

use jvmti_tests::{Java, Output, jdk};

const MIB: f64 = (1 << 20) as f64;

/// Runs `Work` with these tasks. The JVM may miss an array that fits in the thread's buffer, so that is kept small.
fn work(tasks: &str) -> Java {
    let java = Java::program("alloc/Work").options(["-XX:+UseSerialGC", "-Xmx256m", "-Xmn96m"]);
    java.options(["-XX:TLABSize=512k", "-XX:-ResizeTLAB"]).args(tasks.split(' '))
}

fn alloc(file: &Path, more: &str) -> String {
    format!("alloc='{}',{more}", file.display())
}

fn refused(options: &str) -> Output {
    work("huge").agent("jvmti_tools", options).exit_code(1).run()
}

/// Whether the JDK has no sampling. It has then been seen to refuse the tool.
fn is_refused() -> bool {
    static IS_REFUSED: LazyLock<bool> = LazyLock::new(|| {
        if jdk().version() < 11 {
            refused("alloc=a.svg").assert_line("[jvmti_tools] cannot load: `alloc` needs JDK 11 or later");
        }
        jdk().version() < 11
    });
    *IS_REFUSED
}

#[track_caller]
fn assert_near(what: &str, found: f64, expected: f64) {
    assert!((found / expected - 1.0).abs() < 0.1, "{what}: {found} is not within 10% of {expected}");
}
