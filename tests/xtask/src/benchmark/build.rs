//! What a small agent costs to build and to ship.

use std::fs;
use std::time::Instant;

use jvmti_tests::Scratch;

use crate::agents::{build_in, built};

const AGENTS: [(&str, &str); 4] = [
    ("hello", "jvmti-agent"),
    ("on-jni", "jni alone"),
    ("on-bindings", "jvmti-bindings"),
    ("on-jvmti2", "jvmti2"),
];

pub(crate) fn run() {
    println!("\nA clean release build, and the stripped library");
    for (package, name) in AGENTS {
        // So that no download is timed.
        built(package);
        let (target, start) = (Scratch::new(), Instant::now());
        let library = build_in(target.path(), package);
        let (seconds, bytes) =
            (start.elapsed().as_secs_f64(), fs::metadata(library).expect("a library").len());
        println!("{name:16} {seconds:5.1} s {:5} kB", bytes / 1000);
    }
}
