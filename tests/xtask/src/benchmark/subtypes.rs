//! What `java.sql.Statement+.execute*` adds to a run of H2, beside a Byte Buddy agent with the same matcher.

use std::fs;
use std::path::{Path, PathBuf};

use jvmti_tests::{Java, Scratch, jdk, run_tool, tests_dir};

use crate::agents::built;

const RUNS: usize = 31;
const ROWS: u64 = 40_000;
pub(crate) const H2: &str = "/usr/share/java/h2.jar";
const BYTE_BUDDY: &str = "/usr/share/java/byte-buddy.jar";

pub(crate) fn run() {
    for jar in [H2, BYTE_BUDDY] {
        assert!(
            Path::new(jar).exists(),
            "{jar} is missing: install Debian's libh2-java and libbyte-buddy-java"
        );
    }
    let (scratch, ours) = (Scratch::new(), built("statements"));
    let theirs = format!("-javaagent:{}", byte_buddy_agent(scratch.path()).display());
    let cases: [(&str, &dyn Fn(Java) -> Java); 3] = [
        ("no agent", &|java| java),
        ("this framework", &|java| java.agent_path(&ours, "")),
        ("Byte Buddy", &|java| java.class_path(BYTE_BUDDY).option(&theirs)),
    ];
    let measure = |(name, with_agent): &(&str, &dyn Fn(Java) -> Java)| {
        // G1 sizes its heap by its timing, which moves the peak by more than an agent does.
        let java = Java::program("bench/Peak").class_path(H2).option("-XX:+UseSerialGC").without_jni_checks();
        let output = with_agent(java).arg(ROWS.to_string()).run();
        let events = (*name != cases[0].0).then(|| output.number("events"));
        ([output.number("cpu_nanos") as f64 / 1e6, output.number("peak_kib") as f64 / 1024.0], events)
    };
    let turns: Vec<_> = (0..RUNS).map(|_| cases.each_ref().map(measure)).collect();
    for [_, (_, ours), (_, theirs)] in &turns {
        assert!(*ours > Some(ROWS) && ours == theirs, "the agents count {ours:?} and {theirs:?} calls");
    }
    println!("\n`java.sql.Statement+.execute*` while H2 inserts {ROWS} rows, in {RUNS} turns");
    println!("Medians, and the quartiles of what each turn adds to its run without an agent");
    for (case, (name, _)) in cases.iter().enumerate() {
        print!("{name:16}");
        for (figure, unit) in ["ms of CPU", "MiB"].into_iter().enumerate() {
            let [_, total, _] = quartiles(turns.iter().map(|turn| turn[case].0[figure]));
            let added = quartiles(turns.iter().map(|turn| turn[case].0[figure] - turn[0].0[figure]));
            print!(" {total:7.1} {unit} {:+7.1} {:+7.1} {:+7.1}  ", added[0], added[1], added[2]);
        }
        println!();
    }
}

fn byte_buddy_agent(dir: &Path) -> PathBuf {
    let [classes, manifest, jar] = ["classes", "manifest", "agent.jar"].map(|name| dir.join(name));
    fs::create_dir(&classes).expect("a folder");
    fs::write(&manifest, "Premain-Class: Statements\n").expect("a manifest");
    let source = tests_dir().join("bench/byte-buddy/Statements.java");
    run_tool(jdk().tool("javac").args(["-cp", BYTE_BUDDY, "-d"]).args([&classes, &source]));
    run_tool(jdk().tool("jar").arg("cfm").args([&jar, &manifest]).arg("-C").arg(&classes).arg("."));
    jar
}

fn quartiles(values: impl Iterator<Item = f64>) -> [f64; 3] {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    [1, 2, 3].map(|quarter| values[values.len() * quarter / 4])
}
