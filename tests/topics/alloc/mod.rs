//! The allocation profiler, and what all tools share: commands and report files.

mod commands;
mod comparing;
mod files;
mod intervals;
mod live;
mod profiles;
pub(crate) mod readers;

use std::path::Path;
use std::sync::LazyLock;
use std::thread;
use std::time::Duration;

use jvmti_tests::{Java, Output, jdk};

use self::readers::Bytes;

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

/// Waits for the profile of a period that begins after now, in a folder of files named `%n.folded`.
fn period_after(dir: &Path) -> Bytes {
    let numbered = || {
        let paths = dir.read_dir().unwrap().map(|entry| entry.unwrap().path());
        paths.filter_map(|path| {
            Some((path.file_name()?.to_str()?.strip_suffix(".folded")?.parse::<u32>().ok()?, path))
        })
    };
    // One period may have ended without its file being there yet, and the next is under way.
    let wanted = numbered().map(|(number, _)| number).max().unwrap_or(0) + 3;
    for _ in 0..6000 {
        if let Some((_, path)) = numbered().find(|&(number, _)| number == wanted) {
            return Bytes::read(&path);
        }
        thread::sleep(Duration::from_millis(20));
    }
    panic!("period {wanted} has no file");
}

#[track_caller]
fn assert_near(what: &str, found: f64, expected: f64) {
    assert!((found / expected - 1.0).abs() < 0.1, "{what}: {found} is not within 10% of {expected}");
}
