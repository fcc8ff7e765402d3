//! Whether starting and stopping a selection costs more each time.

use jvmti_tests::Java;

use crate::agents::built;
use crate::subtypes::H2;

const GROUPS: usize = 10;
const ROUNDS: usize = 20;

pub(crate) fn run() {
    let java =
        Java::program("bench/Rounds").class_path(H2).args([GROUPS, ROUNDS].map(|count| count.to_string()));
    let output = java.without_jni_checks().agent_path(built("selection"), "").run();
    assert_eq!(output.count("heard: Rounds$Traced.work"), GROUPS * ROUNDS, "{output}");
    println!("\nStarting and stopping `*.work*` with H2 loaded: ms of CPU a round, for each {ROUNDS} rounds");
    for nanos in output.after("group: ") {
        print!("{:6.1}", nanos.parse::<f64>().expect("a number") / 1e6 / ROUNDS as f64);
    }
    println!();
}
