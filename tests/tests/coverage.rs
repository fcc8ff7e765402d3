//! Every function of `functions.spec` has a wrapper or a replacement in `jvmti-agent`, and nearly all can be reached from safe code.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use jvmti_tests::workspace_dir;

/// `RawMonitorGuard` notifies without the JVM, whose monitor a thread can own while it is suspended or paused.
const REPLACED: [&str; 2] = ["RawMonitorNotify", "RawMonitorNotifyAll"];

/// A Rust function, with the identifiers in its body.
struct Item {
    name: String,
    is_safe_entry: bool,
    mentions: BTreeSet<String>,
}

/// Leaves out comments and string literals, where a name is no call.
fn code(line: &str) -> String {
    let unquoted: String = line.replace("\\\"", "").split('"').step_by(2).collect();
    unquoted.split("//").next().unwrap_or_default().to_owned()
}

fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// Relies on rustfmt: a function ends at the next `}` that is indented like its first line.
fn parse(source: &str) -> Vec<Item> {
    let lines: Vec<_> = source.lines().take_while(|line| *line != "#[cfg(test)]").map(code).collect();
    let item = |(start, line): (usize, &String)| {
        let (qualifiers, rest) = line.split_once("fn ")?;
        let name = words(rest).next()?.to_owned();
        let end = format!("{}}}", &line[..line.len() - line.trim_start().len()]);
        let body = lines[start + 1..].iter().take_while(|line| **line != end);
        Some(Item {
            is_safe_entry: matches!(qualifiers.trim(), "pub" | "pub const") || name == "drop",
            name,
            mentions: body.flat_map(|line| words(line)).map(str::to_owned).collect(),
        })
    };
    lines.iter().enumerate().filter_map(item).collect()
}

fn read(path: &Path) -> Vec<Item> {
    if path.ends_with("sys") {
        Vec::new()
    } else if path.is_dir() {
        fs::read_dir(path).unwrap().flat_map(|entry| read(&entry.unwrap().path())).collect()
    } else {
        parse(&fs::read_to_string(path).unwrap())
    }
}

/// What safe public functions and destructors mention, directly or through other functions.
fn reachable(items: &[Item]) -> BTreeSet<&str> {
    let mut reached = BTreeSet::new();
    let mut pending: Vec<_> = items.iter().filter(|item| item.is_safe_entry).collect();
    while let Some(item) = pending.pop() {
        for name in item.mentions.iter().filter(|name| reached.insert(name.as_str())) {
            pending.extend(items.iter().filter(|item| item.name == *name));
        }
    }
    reached
}

#[test]
fn every_function_is_wrapped_and_nearly_all_are_safe() {
    let items = read(&workspace_dir().join("jvmti-agent/src"));
    let functions = jvmti_spec::functions().unwrap().functions;
    let names = || functions.iter().map(|function| function.name.as_str());

    let missing: Vec<_> =
        names().filter(|&name| !items.iter().any(|item| item.mentions.contains(name))).collect();
    assert_eq!(missing, REPLACED, "no wrapper calls these");

    let mut safe = reachable(&items);
    // It is called once, when the environment is created, and `Jvmti::version` gives the result.
    safe.insert("GetVersionNumber");
    let unsafe_only: Vec<_> =
        names().filter(|name| !safe.contains(name) && !REPLACED.contains(name)).collect();
    assert!(functions.len() - unsafe_only.len() >= 145, "only unsafe code reaches {unsafe_only:?}");
    // The wrapper of `GetJNIFunctionTable` is unsafe too, but the sampler calls it.
    assert_eq!(unsafe_only, ["SetJNIFunctionTable"]);
}

#[test]
fn comments_strings_tests_and_unsafe_functions_do_not_count() {
    let source = [
        "pub fn open() {\n    helper(\"Quoted\"); // Commented\n}",
        "unsafe fn helper() {\n    call!(Reached);\n}",
        "pub unsafe fn closed() {\n    call!(Unsafe);\n}",
        "#[cfg(test)]\npub fn test() {\n    call!(Tested);\n}",
    ];
    assert_eq!(Vec::from_iter(reachable(&parse(&source.join("\n")))), ["Reached", "call", "helper"]);
}
