//! The tutorial's last step: its agent is attached to H2's shell, which is given the statements of the page.

use std::fs;
use std::process::Command;

use jvmti_tests::{Running, Scratch, agent, cargo_jvmti, is_skipped_before, jdk, run_tool, spawn_tool};

use crate::jar;

/// Returns when the shell has run the statements.
fn type_in(shell: &mut Running, statements: &[&str]) {
    statements.iter().for_each(|statement| shell.send(&format!("{statement};")));
    shell.send("SELECT 'all done' AS STATE;");
    shell.wait_for("all done");
}

#[test]
fn the_slow_and_the_failed_statement_are_logged_until_the_detach() {
    if is_skipped_before(11) {
        return;
    }
    let (_, rest) = include_str!("../../../docs/tutorial.md").split_once("```sql\n").unwrap();
    let statements = Vec::from_iter(rest.lines().map_while(|line| line.strip_suffix(';')));
    let [_quick, slow, failing] = statements[..] else { panic!("{statements:?}") };
    let (library, dir) = (agent("slow_log"), Scratch::new());
    let log = dir.path().join("slow.log");

    let mut java = jdk().tool("java");
    java.arg("-cp").arg(jar("libh2-java", "h2.jar")).args(["org.h2.tools.Shell", "-url", "jdbc:h2:mem:"]);
    let mut shell = spawn_tool(&mut java, 0);
    type_in(&mut shell, &[]);
    let (pid, options) = (shell.pid().to_string(), format!("file='{}',min=50ms", log.display()));
    let mut attach = Command::new(cargo_jvmti());
    run_tool(attach.args(["jvmti", "attach", &pid, "--options", &options, "--library"]).arg(library));
    type_in(&mut shell, &statements);
    run_tool(Command::new(cargo_jvmti()).args(["jvmti", "detach", &pid]));
    type_in(&mut shell, &statements);
    let output = shell.finish();

    // A busy machine can make the quick ones slow too.
    let log = fs::read_to_string(log).unwrap();
    for entry in [format!(" ms ok {slow:?}\n"), format!(" ms failed {failing:?}\n")] {
        assert_eq!(log.matches(&entry).count(), 1, "{entry}in {log}\n{output}");
    }
}
