//! The command `jvmti`. What needs root is in the test `operator`.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use jvmti_tests::{
    Java, Running, Scratch, agent, eventually, is_skipped_before, jdk, jvmti_command, platform,
    run_failing_tool, run_tool, spawn_tool,
};

fn start(java: Java) -> Running {
    // The build must not count against the JVM's time limit.
    let _built = (jvmti_command(), agent("jvmti_tools"));
    let mut java = java.options(["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]).spawn();
    java.wait_for("ready");
    java
}

fn till() -> Running {
    start(Java::program("cargo_jvmti/Till"))
}

fn sell(java: &mut Running, item: &str) {
    java.send(item);
    java.wait_for("sold for 6");
}

fn jvmti(subcommand: &str, java: &Running, args: &[&str]) -> Command {
    let mut command = platform().command(jvmti_command());
    command.env_clear().args([subcommand, &java.pid().to_string()]).args(args);
    command
}

/// The last column of `jvmti ps`.
fn tools(java: &Running) -> String {
    run_tool(&mut jvmti("ps", java, &[])).stdout.split_whitespace().last().unwrap().to_owned()
}

/// A command whose tool is running, and its folder among the JVM's files.
fn session(java: &Running, tool: &str, args: &[&str], dir: &Scratch, exit_code: i32) -> (Running, PathBuf) {
    // The thread of an earlier session may take a moment to end.
    eventually("the earlier session ends", || !tools(java).contains(tool));
    let command = spawn_tool(jvmti(tool, java, args).current_dir(dir.path()), exit_code);
    eventually("the tool runs", || tools(java).contains(tool));
    let folder = folder_of(command.pid());
    (command, folder)
}

fn folder_of(command: u32) -> PathBuf {
    let open = fs::read_dir(format!("/proc/{command}/fd")).unwrap().flatten();
    let is_folder = |path: &PathBuf| {
        path.file_name().is_some_and(|name| name.len() == 22) && path.parent() == Some("/tmp".as_ref())
    };
    let folder = open.flat_map(|entry| fs::read_link(entry.path())).find(is_folder).unwrap();
    assert_eq!(mode(&folder), 0o700);
    folder
}

fn mode(path: &Path) -> u32 {
    fs::metadata(path).unwrap().permissions().mode() & 0o777
}

fn signal(process: &Running, name: &str) {
    run_tool(Command::new("sh").args(["-c", &format!("kill -{name} {}", process.pid())]));
}

fn files(dir: &Scratch) -> Vec<String> {
    let entries = fs::read_dir(dir.path()).unwrap().flatten();
    let mut names: Vec<_> = entries.map(|entry| entry.file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn sessions_run_side_by_side_and_each_signal_ends_one() {
    let (mut java, dir) = (till(), Scratch::new());
    let (mut watch, first) = session(&java, "watch", &["Till.price(String, int)"], &dir, 0);
    let (trace, second) = session(&java, "trace", &["Till.pr*", "-o", "it's, mine.json"], &dir, 0);
    let (log, third) = session(&java, "log", &["Till.java:9", "-o", "log.jsonl"], &dir, 0);

    sell(&mut java, "tea\u{1b}[2J\u{9b}");
    let line = watch.read_line();
    assert!(line.contains(r#""arguments":{"item":"tea\u001b[2J\u009b","count":2},"result":6"#), "{line}");
    signal(&watch, "INT");
    watch.finish().assert_contains("1 method").assert_lacks("/tmp/");

    sell(&mut java, "jam");
    signal(&trace, "TERM");
    let output = trace.finish();
    let row = output.stdout.lines().find(|row| row.ends_with(" Till.price"));
    assert_eq!(row.and_then(|row| row.split_whitespace().next()), Some("2"), "{output}");
    let spans: serde_json::Value =
        serde_json::from_slice(&fs::read(dir.path().join("it's, mine.json")).unwrap()).unwrap();
    assert_eq!(spans.to_string().matches(r#""Till.print""#).count(), 2, "{spans}");

    eventually("the tool runs", || tools(&java) == "log");
    signal(&log, "INT");
    assert_eq!(log.finish().stdout, "");
    let lines = fs::read_to_string(dir.path().join("log.jsonl")).unwrap();
    assert!(lines.lines().count() == 2 && lines.contains(r#"{"item":"jam","count":2,"total":6}"#), "{lines}");
    assert_eq!(mode(&dir.path().join("log.jsonl")), 0o600);

    eventually("the tool stops", || tools(&java) == "-");
    assert!(![first, second, third].iter().any(|folder| folder.exists()));
    java.finish().assert_lacks("Full thread dump");
}

#[test]
fn a_session_ends_when_its_reader_goes() {
    let mut java = till();
    let mut command = jvmti("watch", &java, &["Till.price", "--for", "3m"]);
    let mut watch = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    eventually("the tool runs", || tools(&java) == "watch");
    let folder = folder_of(watch.id());
    sell(&mut java, "tea");
    assert!(BufReader::new(watch.stdout.take().unwrap()).lines().next().unwrap().unwrap().contains("tea"));
    eventually("the command ends", || watch.try_wait().unwrap().is_some());
    assert!(watch.wait().unwrap().success() && !folder.exists());
    eventually("the tool stops", || tools(&java) == "-");
    java.finish();
}

#[test]
fn profiles_come_back_by_period_and_when_the_jvm_exits() {
    if is_skipped_before(11) {
        return;
    }
    let (mut java, dir) = (till(), Scratch::new());
    run_tool(jvmti("alloc", &java, &["--for", "0.1s"]).current_dir(dir.path()));
    assert_eq!(files(&dir), [format!("alloc-{}.svg", java.pid())]);

    let dir = Scratch::new();
    let (alloc, _) =
        session(&java, "alloc", &["--every", "200ms", "--keep", "2", "-o", "%n.folded"], &dir, 0);
    eventually("a third period is written", || {
        files(&dir).iter().any(|name| name.trim_end_matches(".folded").parse::<u32>().unwrap() > 3)
    });
    assert_eq!(tools(&java), "alloc");
    signal(&alloc, "INT");
    let output = alloc.finish();
    assert_eq!(files(&dir).len(), 2, "{output}");
    // A second run counts on.
    fs::write(dir.path().join("900.folded"), "old").unwrap();
    run_tool(
        jvmti("alloc", &java, &["--for", "1ms", "--every", "1h", "-o", "%n.folded"]).current_dir(dir.path()),
    )
    .assert_line("Wrote 901.folded")
    .assert_lacks("900");

    let (alloc, folder) = session(&java, "alloc", &["--interval", "64k", "-o", "last.folded"], &dir, 0);
    let (trace, _) = session(&java, "trace", &["Till.price"], &dir, 0);
    sell(&mut java, "tea");
    java.finish();
    let table = trace.finish().stdout;
    assert!(
        table.lines().any(|row| row.trim_start().starts_with("1 ") && row.ends_with(" Till.price")),
        "{table}"
    );
    alloc.finish().assert_contains("has exited").assert_line("Wrote last.folded");
    let profile = fs::read_to_string(dir.path().join("last.folded")).unwrap();
    assert!(profile.contains("Till.main;Till.print;byte[] ") && !folder.exists(), "{profile}");
}

#[test]
fn a_mistake_is_named_and_costs_no_file() {
    let (java, dir) = (till(), Scratch::new());
    fs::write(dir.path().join("old"), "old").unwrap();
    for (tool, args, cause) in [
        ("watch", &["Till.price", "--min", "1s,stop", "-o", "old"][..], "`1s,stop`"),
        ("alloc", &["-o", "old"], ".svg"),
        ("trace", &["Till.price", "-o", "missing/a.json"], "cannot write missing/a.json"),
        ("trace", &["Till.price", "-o", "."], "cannot write ."),
        ("log", &["Till.java:9", "--library", "missing.so"], "cannot read missing.so"),
        ("stop", &[], "no tool is running"),
    ] {
        run_failing_tool(jvmti(tool, &java, args).current_dir(dir.path())).assert_contains(cause);
    }
    assert_eq!((files(&dir), fs::read(dir.path().join("old")).unwrap()), (vec!["old".into()], b"old".into()));

    // A file that cannot be brought back stays where it is.
    fs::create_dir(dir.path().join("gone")).unwrap();
    let (trace, folder) = session(&java, "trace", &["Till.price", "-o", "gone/a.json"], &dir, 1);
    fs::remove_dir(dir.path().join("gone")).unwrap();
    signal(&trace, "INT");
    let kept = folder.with_extension("kept");
    trace.finish().assert_contains(&format!("the results are in {}", kept.display()));
    assert!(kept.join("a.json").exists());
    fs::remove_dir_all(kept).unwrap();
    java.finish();
}

#[test]
fn ps_disturbs_no_jvm_and_a_main_class_names_one() {
    let (program, name) = (Java::program("cargo_jvmti/Till$ByName"), "Till$ByName");
    let by_name = |args: &[&str]| {
        let mut command = platform().command(jvmti_command());
        command.args(args).arg(name);
        command
    };
    let mut traced = start(program.clone().agent("jvmti_tools", "trace,methods=Till.price"));
    let plain = start(program.option("-XX:-UsePerfData"));
    eventually("the tool runs", || tools(&traced) == "trace");
    let listed = run_tool(&mut by_name(&["ps"]));
    let version = if jdk().version() == 8 { "1.8".to_owned() } else { jdk().version().to_string() };
    // Without counters the version comes from a file that not every JDK has.
    let from_file = if jdk().home().join("release").exists() { &version } else { "?" };
    for (java, version, tools) in [(&traced, &*version, "trace"), (&plain, from_file, "-")] {
        let mut rows = listed.lines().map(|row| Vec::from_iter(row.split_whitespace()));
        let row = rows.find(|row| row[0] == java.pid().to_string()).unwrap();
        assert!(row[2].starts_with(version) && row[3..] == [name, tools], "{listed}");
        assert!(!Path::new(&format!("/tmp/.java_pid{}", java.pid())).exists());
    }
    run_failing_tool(&mut by_name(&["dump"]))
        .assert_contains("several JVMs")
        .assert_contains(&plain.pid().to_string());
    plain.finish().assert_lacks("Full thread dump");

    sell(&mut traced, "tea");
    run_tool(&mut by_name(&["dump"])).assert_contains(" Till.price\n");
    assert_eq!(tools(&traced), "trace");
    run_tool(&mut by_name(&["stop"])).assert_contains(" Till.price\n");
    eventually("the tool stops", || tools(&traced) == "-");
    traced.finish();
    run_failing_tool(&mut by_name(&["dump"])).assert_contains("no JVM has the main class");
}

#[test]
fn what_the_jvm_cannot_write_is_kept_for_a_later_stop() {
    let (java, dir) = (till(), Scratch::new());
    let (command, folder) = session(&java, "wall", &["-o", "wall.folded"], &dir, 1);
    fs::remove_dir_all(&folder).unwrap();
    signal(&command, "INT");
    command.finish().assert_contains("it keeps the data, and `jvmti stop ");
    fs::create_dir(&folder).unwrap();
    run_tool(&mut jvmti("stop", &java, &[]));
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    fs::remove_dir_all(&folder).unwrap();
    java.finish();
}
