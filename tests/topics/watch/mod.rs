//! The tools `watch` and `log`.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use jvmti_tests::{Java, Running, Scratch, platform, run_tool};
use serde_json::{Value, json};

fn program() -> Java {
    Java::program("watch/Shop")
}

fn files<const N: usize>(names: [&str; N]) -> (Scratch, [PathBuf; N]) {
    let dir = Scratch::new();
    let paths = names.map(|name| dir.path().join(name));
    (dir, paths)
}

fn obey(java: &mut Running, command: &str) {
    java.send(command);
    java.wait_for(&format!("did {command}"));
}

/// The lines of a private file, without their times.
fn read(path: &Path) -> Vec<Value> {
    if !platform().is_windows() {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
    let timeless = |line: &str| {
        let mut line: Value = serde_json::from_str(line).unwrap();
        let keys = line.as_object_mut().unwrap();
        assert!(keys.remove("time").unwrap().as_u64().unwrap() > 1_700_000_000_000);
        assert_eq!(
            keys.remove("duration_ns").is_some_and(|nanos| nanos.is_u64()),
            !keys.contains_key("line")
        );
        line
    };
    fs::read_to_string(path).unwrap().lines().map(timeless).collect()
}

#[test]
fn calls_and_locals_are_written_from_an_attach_until_a_stop() {
    let (_dir, [calls, locals]) = files(["calls", "locals"]);
    let mut java = program().arg("sell").spawn();
    java.wait_for("did sell");
    let options = format!(
        "watch='{}',methods=Shop.price,log='{}',line=Shop.java:11",
        calls.display(),
        locals.display()
    );
    assert!(java.attach("jvmti_tools", &options));
    obey(&mut java, "sell");
    assert!(java.attach("jvmti_tools", "stop"));
    obey(&mut java, "sell");
    let output = java.finish();
    output.assert_contains("watching `Shop.price`: 1 method so far");
    output.assert_contains("logging `Shop.java:11`: 1 method so far");
    let (thread, method, extras) = ("main", "Shop.price", r#"["bag", null]"#);
    let expected = [
        json!({ "thread": thread, "method": method, "arguments": { "item": "tea", "count": 2, "extras": extras }, "result": 6 }),
        json!({
            "thread": thread, "method": method, "arguments": { "item": "jam", "count": -1, "extras": extras },
            "exception": r#"java.io.IOException: "no \"jam\"""#,
        }),
    ];
    assert_eq!(read(&calls), expected);
    let values = json!({ "item": "tea", "count": 2, "extras": extras, "total": 6 });
    let line =
        json!({ "thread": thread, "method": method, "file": "Shop.java", "line": 11, "locals": values });
    assert_eq!(read(&locals), [line]);
}

#[test]
fn odd_values_stay_in_their_lines_and_old_files_become_private() {
    let (_dir, [calls, link, target, trace]) = files(["calls", "link", "target", "trace.json"]);
    for path in [&calls, &target] {
        fs::write(path, "old").unwrap();
        fs::set_permissions(path, fs::Permissions::from_mode(0o666)).unwrap();
    }
    symlink(&target, &link).unwrap();
    let opened_before = fs::File::open(&calls).unwrap();
    let [watch, log, traced] = [&calls, &link, &trace].map(|path| path.display());
    let options = format!("watch='{watch}',trace='{traced}',methods=Shop.note,log='{log}',line=Shop.java:17");
    program().arg("odd").agent("jvmti_tools", options).run();
    let call = |thread, value: Value, weight: Value| json!({ "thread": thread, "method": "Shop.note", "arguments": { "value": value, "weight": weight } });
    let expected = [
        call("odd\"\n", json!("\"},\n\0\u{1f600}"), json!("NaN")),
        call("main", json!(format!("\"{}\"... (100000 chars)", "x".repeat(476))), json!(0.5)),
        call("main", json!(7), json!(-0.0)),
    ];
    assert_eq!(read(&calls), expected);
    assert!(read(&target).is_empty());
    assert_eq!(std::io::read_to_string(opened_before).unwrap(), "old");
    assert_eq!(fs::read_to_string(trace).unwrap().matches("Shop.note").count(), 3);
}

#[test]
fn what_exceeds_the_rate_is_counted() {
    let (_dir, [path]) = files(["calls"]);
    let options = format!("watch='{}',methods=Shop.note,rate=5", path.display());
    let output = program().arg("flood").agent("jvmti_tools", options).run();
    let lines = read(&path);
    let (written, dropped) = (lines.len(), 20_000 - lines.len());
    assert!((5..1000).contains(&written), "{output}");
    output.assert_contains(&format!(
        "{written} lines for {}, and {dropped} dropped over `rate=5`",
        platform().path(&path)
    ));
    // Each call's value is its number.
    let mut next = 0;
    for line in lines {
        next += line["dropped"].as_u64().unwrap_or(0) + 1;
        assert_eq!(line["arguments"]["value"], next - 1);
    }
}

#[test]
fn a_pipe_that_nobody_reads_stalls_nothing() {
    let (_dir, [path]) = files(["pipe"]);
    run_tool(Command::new("mkfifo").arg(&path));
    let options = format!("watch='{}',methods=Shop.note", path.display());
    let output = program().arg("flood").agent("jvmti_tools", options).run();
    output.assert_line("did flood").assert_contains(" records are not yet in ");
}

#[test]
fn bad_options_are_refused() {
    for (options, cause) in [
        ("watch=w", "`watch` needs `methods=PATTERN`"),
        ("watch=w,methods=A.b,rate=0", "option `rate` cannot be `0`"),
        ("log=l", "`log` needs `line=FILE.java:LINE`"),
        ("log=l,line=Shop.java", "option `line`: "),
        ("log=l,line=Shop.java:9,methods=A.b", "`methods` needs `trace` or `watch=FILE`"),
        ("log=missing/l,line=Shop.java:9", &format!("l: {}", platform().missing_folder())),
    ] {
        program().agent("jvmti_tools", options).exit_code(1).run().assert_contains(cause);
    }
}
