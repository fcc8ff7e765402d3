//! Our line coverage and JaCoCo's, of one run. Each difference must have a cause that the run or the bytecode shows.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::Path;
use std::time::Duration;
use std::{env, fs};

use jvmti_tests::{Java, Output, Scratch, is_skipped_before, jdk, run_tool, tests_dir};

use crate::jar;

/// A file and a number.
type Line<'a> = (&'a str, u32);

/// A method's part of a line, as `Jacoco.java` prints it.
#[derive(Debug)]
struct Part<'a> {
    class: &'a str,
    method: String,
    verdict: &'a str,
    is_joined: bool,
}

fn jacoco(arguments: &[&Path]) -> String {
    let jars = ["org.jacoco.agent.jar", "org.jacoco.core.jar", "asm-all.jar"]
        .map(|name| jar("libjacoco-java", name));
    let source = tests_dir().join("tests/real_examples/Jacoco.java");
    run_tool(jdk().tool("java").arg("-cp").arg(env::join_paths(jars).unwrap()).arg(source).args(arguments))
        .stdout
}

fn read_lcov(text: &str) -> BTreeMap<Line<'_>, bool> {
    let (mut lines, mut file) = (BTreeMap::new(), "");
    for record in text.lines() {
        file = record.strip_prefix("SF:").unwrap_or(file);
        if let Some((line, hits)) = record.strip_prefix("DA:").and_then(|rest| rest.split_once(',')) {
            lines.insert((file, line.parse().unwrap()), hits != "0");
        }
    }
    lines
}

fn read_parts(text: &str) -> BTreeMap<Line<'_>, Vec<Part<'_>>> {
    let mut lines = BTreeMap::<_, Vec<_>>::new();
    for row in text.lines() {
        let [file, line, class, method, verdict, joined] = Vec::from_iter(row.split(' '))[..] else {
            panic!("{row}")
        };
        let part = Part { class, method: format!("{class}.{method}"), verdict, is_joined: joined == "true" };
        lines.entry((file, line.parse().unwrap())).or_default().push(part);
    }
    lines
}

/// What the run has shown of classes and methods.
struct Facts<'a> {
    loaded: BTreeSet<&'a str>,
    interrupted: BTreeSet<&'a str>,
    too_large: BTreeSet<&'a str>,
}

impl<'a> Facts<'a> {
    fn new(run: &'a Output) -> Self {
        let left_alone = run.after("[coverage] not watched: ").into_iter();
        Self {
            loaded: run.after("loaded ").into_iter().collect(),
            interrupted: run.after("interrupted ").into_iter().collect(),
            too_large: left_alone
                .filter(|why| why.contains("8,000 bytes"))
                .filter_map(|why| why.split('(').next())
                .collect(),
        }
    }

    /// `ours` is whether we saw the line reached, if we list it.
    fn explain(&self, ours: Option<bool>, parts: &[Part<'_>]) -> Option<&'static str> {
        let any = |test: &dyn Fn(&Part<'_>) -> bool| parts.iter().any(test);
        let is_unloaded = |part: &Part<'_>| !self.loaded.contains(part.class);
        let is_too_large = |part: &Part<'_>| self.too_large.contains(&*part.method);
        let is_counted = any(&|part| part.verdict != "filtered");
        Some(match (ours, is_counted.then(|| any(&|part| part.verdict == "covered"))) {
            (Some(true), Some(true)) => "agreed: reached",
            (Some(false), Some(false)) => "agreed: not reached",
            (None, None | Some(false)) if parts.iter().all(is_unloaded) => "class never loaded",
            (None, _) if parts.iter().all(|part| is_unloaded(part) || is_too_large(part)) => {
                "method too large"
            }
            (Some(_), None) => "filtered by JaCoCo",
            (Some(true), Some(false)) if any(&|part| part.verdict == "filtered") => "filtered by JaCoCo",
            (Some(true), Some(false)) if any(&|part| self.interrupted.contains(&*part.method)) => "exception",
            (Some(false), Some(true)) if any(&|part| part.is_joined && part.verdict == "covered") => {
                "jump into the line"
            }
            _ => return None,
        })
    }
}

fn compare(program: &Path, main_class: &str, pattern: &str, arguments: &[&OsStr]) {
    let dir = Scratch::new();
    let [agent, data, lcov] = ["agent.jar", "run.exec", "lcov.info"].map(|name| dir.path().join(name));
    jacoco(&[&agent]);
    let run = Java::program(&format!("woven_code/{main_class}"))
        .class_path(program)
        .option(format!("-javaagent:{}=destfile={},includes={pattern}", agent.display(), data.display()))
        .agent("coverage", format!("methods={pattern},file='{}'", lcov.display()))
        .agent("run_facts", "")
        .without_jni_checks()
        .time_limit(Duration::from_secs(600))
        .args(arguments)
        .run();
    let (ours, theirs) = (fs::read_to_string(lcov).unwrap(), jacoco(&[&data, program]));
    let (ours, theirs, facts) = (read_lcov(&ours), read_parts(&theirs), Facts::new(&run));

    let (mut counts, mut unexplained) = (BTreeMap::<_, usize>::new(), Vec::new());
    for (line, parts) in &theirs {
        match facts.explain(ours.get(line).copied(), parts) {
            Some(kind) => *counts.entry(kind).or_default() += 1,
            None => {
                unexplained.push(format!("{line:?}: ours is {:?}, and JaCoCo has {parts:?}", ours.get(line)))
            }
        }
    }
    let files: BTreeSet<_> = theirs.keys().map(|(file, _)| file).collect();
    for line in ours.keys().filter(|line| !theirs.contains_key(line)) {
        if files.contains(&line.0) {
            unexplained.push(format!("{line:?} is in no class file"));
        }
        *counts.entry("class made at run time").or_default() += 1;
    }
    println!("{main_class}: {counts:#?}");
    assert!(unexplained.is_empty(), "{}", unexplained.join("\n"));
    let opposed = counts.get("exception").unwrap_or(&0) + counts.get("jump into the line").unwrap_or(&0);
    assert!(counts["agreed: reached"] > 10_000 && opposed < 100, "{counts:?}");
}

#[test]
fn rhino() {
    if is_skipped_before(11) {
        return;
    }
    let script = tests_dir().join("topics/woven_code/programs/words.js");
    let arguments = ["-version".as_ref(), "200".as_ref(), "-opt".as_ref(), "9".as_ref(), script.as_os_str()];
    compare(&jar("rhino", "js.jar"), "org.mozilla.javascript.tools.shell.Main", "org.mozilla.*", &arguments);
}

#[test]
fn h2() {
    if is_skipped_before(11) {
        return;
    }
    // A shutdown hook of H2's would race with the one in which JaCoCo writes its data.
    let options =
        ["-url", "jdbc:h2:mem:;DB_CLOSE_ON_EXIT=FALSE", "-continueOnError", "-script"].map(OsStr::new);
    let script = tests_dir().join("topics/woven_code/programs/orders.sql");
    let arguments = [&options[..], &[script.as_os_str()]].concat();
    compare(&jar("libh2-java", "h2.jar"), "org.h2.tools.RunScript", "org.h2.*", &arguments);
}
