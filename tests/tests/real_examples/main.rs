//! The examples that need a real program: `slow_queries` and the tutorial on H2, and `coverage` beside JaCoCo.

mod coverage;
mod tutorial;

use std::path::{Path, PathBuf};

use jvmti_tests::{Java, is_skipped_before};

fn jar(package: &str, name: &str) -> PathBuf {
    let jar = Path::new("/usr/share/java").join(name);
    assert!(jar.exists(), "{} is missing: install Debian's {package}", jar.display());
    jar
}

#[test]
fn slow_queries_logs_plain_and_prepared_statements() {
    if is_skipped_before(11) {
        return;
    }
    let mut java = Java::program("examples/Queries").class_path(jar("libh2-java", "h2.jar")).spawn();
    java.wait_for("ready");
    assert!(java.attach("slow_queries", ""));
    java.send("go");
    let output = java.finish();
    let slow = output.after("slow query, ");
    for (sql, least) in [(": SELECT SLEEP(150)", 150), (": SELECT SLEEP(?) {1: CAST(160 AS BIGINT)}", 160)] {
        let millis =
            slow.iter().filter(|line| line.ends_with(sql)).map(|line| line.split(' ').next().unwrap());
        let millis: Vec<u64> = millis.map(|millis| millis.parse().unwrap()).collect();
        assert!(matches!(millis[..], [millis] if millis >= least), "{sql}\n{output}");
    }
    // A busy machine can make a few of the 5,000 quick ones slow.
    assert!(slow.len() < 100, "{output}");
}
