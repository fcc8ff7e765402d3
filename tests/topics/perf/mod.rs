//! The tools `perfmap` and `jitdump`. `real_perf.rs` gives their files to `perf` itself.

pub(crate) mod files;

use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use jvmti_tests::{Java, Running, Scratch, agent, tests_dir};

use self::files::{Symbol, count};

const TOOLS: &str = "jvmti_tools";

/// Each method of the program is compiled once, before it first runs.
fn program() -> Java {
    let commands = ["quiet", "compileonly,odd*::*", "compileonly,CodeLoads::*er"];
    let java = Java::program("CodeLoads").options(["-Xcomp", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]);
    java.options(commands.map(|command| format!("-XX:CompileCommand={command}")))
}

fn start(java: Java) -> Running {
    // Otherwise the first attach would build the library within the JVM's time limit.
    agent(TOOLS);
    let mut java = java.spawn();
    java.wait_for("ready");
    java
}

fn ask(java: &mut Running, command: &str) {
    java.send(command);
    java.wait_for("done");
}

fn both(dir: &Scratch) -> String {
    format!("perfmap='{0}/%p.map',jitdump='{0}'", dir.path().display())
}

/// The symbols of the map and of the jitdump that [`both`] asks for.
fn read(dir: &Scratch, pid: u32) -> [Vec<Symbol>; 2] {
    [files::map(&dir.path().join(format!("{pid}.map"))), files::dump(dir.path(), pid).symbols]
}

/// The map in its default place, which is removed after the test.
struct DefaultMap(PathBuf);

impl DefaultMap {
    fn of(java: &Running) -> Self {
        Self(format!("/tmp/perf-{}.map", java.pid()).into())
    }
}

impl Drop for DefaultMap {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
    }
}

#[test]
fn odd_names_inlined_frames_and_lines_are_readable_after_a_kill() {
    let dir = Scratch::new();
    let mut java =
        start(program().agent(TOOLS, format!("perfmap,inline,jitdump='{}'", dir.path().display())));
    let (pid, map) = (java.pid(), DefaultMap::of(&java));
    ask(&mut java, "odd");
    assert!(java.attach(TOOLS, "dump"));

    let ranges: Vec<_> =
        files::map(&map.0).into_iter().filter(|s| s.name.starts_with("CodeLoads.outer")).collect();
    let inner = ranges.iter().find(|range| range.name == "CodeLoads.outer;CodeLoads.inner");
    let inner = inner.unwrap_or_else(|| panic!("{ranges:?}"));
    assert_eq!(files::look_up(pid, inner.code.end - 1), inner.name);
    drop(java);

    let dump = files::dump(dir.path(), pid);
    let whole = dump.symbols.iter().find(|symbol| symbol.name == "CodeLoads.outer").unwrap();
    let end = ranges
        .iter()
        .try_fold(whole.code.start, |at, range| (range.code.start == at).then_some(range.code.end));
    assert_eq!(end, Some(whole.code.end), "{ranges:?} do not tile {whole:?}");

    let source = fs::read_to_string(tests_dir().join("java/CodeLoads.java")).unwrap();
    for text in ["values.length / values[0]", "sink = inner(values)"] {
        let line = 1 + source.lines().position(|line| line.contains(text)).unwrap();
        assert!(
            dump.lines.contains(&(whole.name.clone(), format!("CodeLoads.java:{line}"))),
            "{:?}",
            dump.lines
        );
    }

    let odd = [
        "a😀b",
        r"a\u{0}b",
        "a\u{fffd}\u{fffd}\u{fffd}b",
        "a\"b",
        "a<b",
        "a b",
        r"a\u{a}b",
        "😀\\u{0}\u{fffd}\u{fffd}\u{fffd}é",
    ];
    for symbols in [files::map(&map.0), dump.symbols] {
        for name in odd {
            assert_eq!(count(&symbols, &format!("odd.{name}.{}", name.replace('<', "_"))), 1, "{name}");
        }
        assert_eq!(count(&symbols, &format!("odd.Long.{}...", "x".repeat(253))), 1);
        assert_eq!(count(&symbols, "Interpreter"), 1);
    }
}

#[test]
fn an_attach_replays_once_and_a_stop_ends_the_files() {
    let dir = Scratch::new();
    let mut java = start(program());
    let pid = java.pid();
    assert!(java.attach(TOOLS, &both(&dir)));
    ask(&mut java, "load");
    assert!(java.attach(TOOLS, "dump"));
    for symbols in read(&dir, pid) {
        assert_eq!(count(&symbols, "odd.Gone499.run"), 1);
    }
    // This ends only when the loaders have been collected.
    ask(&mut java, "unload");
    ask(&mut java, "Before");
    assert!(java.attach(TOOLS, "stop"));
    ask(&mut java, "After");

    // A link in the default map's place is replaced, and its target is left alone.
    let (map, target) = (DefaultMap::of(&java), dir.path().join("target"));
    fs::write(&target, "mine").unwrap();
    let _ = fs::remove_file(&map.0);
    symlink(&target, &map.0).unwrap();
    assert!(java.attach(TOOLS, "perfmap"));
    java.finish().assert_lacks("[jvmti_tools]");
    assert_eq!(fs::read_to_string(target).unwrap(), "mine");
    assert_eq!(count(&files::map(&map.0), "odd.After.run"), 1);

    for symbols in read(&dir, pid) {
        let gone = (0..500).map(|index| format!("odd.Gone{index}.run"));
        for name in gone.chain(["Interpreter", "CodeLoads.outer", "odd.Before.run"].map(String::from)) {
            assert_eq!(count(&symbols, &name), 1, "{name}");
        }
        assert_eq!(count(&symbols, "odd.After.run"), 0);
        let mut seen = HashSet::new();
        assert_eq!(symbols.iter().find(|&symbol| !seen.insert(symbol)), None);
    }
}

#[test]
fn an_exit_during_compilation_leaves_whole_files() {
    let dir = Scratch::new();
    for _ in 0..3 {
        let mut java = program().agent(TOOLS, both(&dir) + ",inline").exit_code(7).spawn();
        let pid = java.pid();
        java.send("storm");
        let output = java.finish();
        assert_eq!(output.lines().collect::<Vec<_>>(), ["ready"], "{output}");
        for symbols in read(&dir, pid) {
            assert_eq!(count(&symbols, "Interpreter"), 1);
        }
    }
}

#[test]
fn an_unwritable_path_is_refused_and_a_full_disk_is_reported_once() {
    let dir = Scratch::new();
    let missing = dir.path().join("missing/folder").display().to_string();
    for tool in ["perfmap", "jitdump"] {
        let output = program().agent(TOOLS, format!("{tool}='{missing}'")).exit_code(1).run();
        output.assert_contains(&format!("cannot write {missing}")).assert_lacks("ready");
    }
    let output = program().agent(TOOLS, "perfmap=/dev/full").run();
    assert_eq!(output.assert_line("ready").count("cannot write /dev/full"), 1, "{output}");
}
