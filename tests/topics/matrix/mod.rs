//! A slice of the safety matrix, and the checks that the matrix has all of the API and all events.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::fs;
use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use jvmti_tests::{Matrix, Tally, agent, jdk, platform, workspace_dir};

/// For each column. The first cells of a column are one of each row.
const CELLS: u64 = 240;

/// Where the public functions are that can reach the JVM.
const API: [&str; 11] = [
    "instrumentation/hooks/changing.rs",
    "instrumentation/hooks/reading.rs",
    "instrumentation/woven_lines.rs",
    "instrumentation/breakpoints",
    "env",
    "functions",
    "values",
    "events",
    "notification",
    "subscriptions",
    "agent/subscribe.rs",
];

/// The types whose public functions only read or build a value in Rust's memory.
#[rustfmt::skip]
const PLAIN_DATA: &[&str] = &[
    "AddressLocation", "ClassStatus", "ClassVersion", "ConstantPool", "ExtensionEventInfo", "ExtensionFunctionInfo",
    "ExtensionParam",  "HeapObject", "HeapQuery", "HeapTags", "InlineRecord", "JniFunctionTable",
    "LineStart", "LocalVariable", "MethodName", "Modifiers", "MonitorUsage", "PathLink", "RootPath", "ResourceExhausted", "StackFrame",
    "StackRoot", "StackSampled", "StackTrace", "Subscription", "ThreadGroupInfo", "ThreadInfo", "ThreadStack", "ThreadState",
    "TimerInfo", "HandlerOff", "LeftAlone", "ProcessExit", "Reattach", "VmLive", "WovenLine",
];

/// What a restricted event may get an answer to: the JVM allows it there, it comes from a cache, or it is deferred.
#[rustfmt::skip]
const CALLBACK_SAFE: &[&str] = &[
    "Jvmti::as_raw", "Jvmti::current_thread_cpu_time", "Jvmti::current_thread_cpu_timer_info", "Jvmti::line_number",
    "Jvmti::handlers_off", "Jvmti::local_storage", "Jvmti::method_name", "Jvmti::raw_monitor", "Jvmti::set_local_storage", "Jvmti::time",
    "Jvmti::timer_info", "Jvmti::version", "Jvmti::vm_kind", "PerThread::new", "Subscribe::subscribe",
    "Subscribe::subscribe_methods", "Subscribe::subscribe_samples",
];

static SLICE: LazyLock<Tally> = LazyLock::new(|| slice(&[("cells", &CELLS)]));

fn slice(options: &[(&str, &dyn Display)]) -> Tally {
    // The JDKs share the collectors and both kinds of seed between them.
    let (collector, seed) = match jdk().version() {
        ..11 => ("Serial", 0),
        11..17 => ("G1", 1),
        17..21 => ("G1", 2),
        21..25 if !platform().runs_zgc() => ("G1", 2),
        21..25 => ("Z", 3),
        25.. => ("G1", 4),
    };
    let seed = std::env::var("JVMTI_SEED").map_or(seed, |seed| seed.parse().expect("a number as the seed"));
    let options = options.iter().map(|(key, value)| (key.to_string(), value.to_string())).collect();
    let time_limit = Duration::from_secs(180);
    Matrix { collector: collector.to_owned(), checks_jni: true, seed, options, time_limit }
        .run(&agent("matrix"))
}

/// Each safe public function of an `impl` or a public trait, as `Type::name`. It relies on rustfmt.
fn functions(source: &str) -> Vec<String> {
    let word = |text: &str| text.chars().take_while(|&c| c.is_alphanumeric() || c == '_').collect::<String>();
    let (mut found, mut owner) = (Vec::new(), None);
    for line in source.lines().take_while(|line| *line != "#[cfg(test)]") {
        if let Some(rest) = line.strip_prefix("impl") {
            let mut depth = 0;
            let name = rest.trim_start_matches(|c| {
                depth += i32::from(c == '<') - i32::from(c == '>');
                depth > 0 || c == '>' || c == ' '
            });
            owner = Some((word(name.trim_start_matches("super::")), ["    pub fn ", "    pub const fn "]));
        } else if let Some(name) = line.strip_prefix("pub trait ").filter(|name| name.contains("Sealed")) {
            owner = Some((word(name), ["    fn "; 2]));
        } else if line == "}" {
            owner = None;
        } else if let Some((owner, prefixes)) = &owner
            && let Some(rest) = prefixes.iter().find_map(|prefix| line.strip_prefix(prefix))
        {
            found.push(format!("{owner}::{}", word(rest)));
        }
    }
    found
}

fn functions_in(path: &Path) -> Vec<String> {
    if path.is_dir() {
        fs::read_dir(path).unwrap().flat_map(|entry| functions_in(&entry.unwrap().path())).collect()
    } else {
        functions(&fs::read_to_string(path).unwrap())
    }
}

fn names<'a>(all: impl IntoIterator<Item = (&'a String, bool)>) -> Vec<&'a str> {
    all.into_iter().filter(|(_, is_kept)| *is_kept).map(|(name, _)| name.as_str()).collect()
}

#[test]
fn only_safe_public_functions_need_a_row() {
    let source = [
        "impl<T: Into<u8>> Kept<T> {\n    pub fn open() {}\n    pub const fn fixed() {}",
        "    pub unsafe fn closed() {}\n    pub(crate) fn inner() {}\n    fn private() {}\n}",
        "pub fn free() {}\npub trait Extra: Sealed {\n    fn provided() {}\n}",
    ];
    assert_eq!(functions(&source.join("\n")), ["Kept::open", "Kept::fixed", "Extra::provided"]);
}

#[test]
fn every_safe_function_has_a_row() {
    let api: BTreeSet<_> = API
        .iter()
        .flat_map(|path| functions_in(&workspace_dir().join("jvmti-agent/src").join(path)))
        .collect();
    assert!(api.contains("Jvmti::class_name") && api.contains("Subscribe::subscribe"), "{api:?}");
    let is_plain = |name: &str| PLAIN_DATA.contains(&name.split_once("::").unwrap().0);
    let missing = names(api.iter().map(|name| (name, !is_plain(name) && !SLICE.rows.contains_key(name))));
    assert!(missing.is_empty(), "add a row in tests/topics/matrix/agent/rows for each of {missing:?}");
}

#[test]
fn every_event_has_a_column_that_ran() {
    for event in jvmti_spec::events().unwrap().all() {
        let name = event.type_name();
        let column = SLICE.columns.get(&name);
        let column = column.unwrap_or_else(|| panic!("add {name} to tests/topics/matrix/agent/events.rs"));
        let is_sent = u32::from(event.since.major) <= jdk().version();
        assert_eq!(column.calls > 0, is_sent, "{name}");
    }
    for name in ["Reattach", "LineReached", "LocationMoved", "FieldRead", "FieldWritten", "ExceptionCaught"] {
        assert!(SLICE.columns[name].calls > 0, "{name}");
    }
}

#[test]
fn the_jvm_survives_every_row_and_subject() {
    assert!(SLICE.rows.len() as u64 <= CELLS, "raise CELLS, so that each column has each row");
    let uncalled = names(SLICE.rows.iter().map(|(name, count)| (name, count.calls == 0)));
    assert!(uncalled.is_empty(), "{uncalled:?}");
    for (name, count) in &SLICE.subjects {
        let needs = [("virtual", 21), ("module", 9)].into_iter().find(|(word, _)| name.contains(word));
        assert_eq!(count.calls > 0, needs.is_none_or(|(_, since)| jdk().version() >= since), "{name}");
    }
    let columns = SLICE.columns.values().filter(|count| count.calls > 0).count() as u64;
    assert!(SLICE.cells > columns * CELLS / 2, "{} cells in {columns} columns", SLICE.cells);
    let answered: u64 = SLICE.rows.values().map(|count| count.answered).sum();
    assert!(answered > SLICE.calls() / 3, "{answered} of {} calls were answered", SLICE.calls());
}

#[test]
fn restricted_events_refuse_all_but_a_few() {
    let answered = names(SLICE.rows.iter().map(|(name, count)| (name, count.answered_restricted > 0)));
    let is_allowed = |name: &&str| {
        let families = ["RestrictedJvmti::", "RawMonitor"];
        CALLBACK_SAFE.contains(name) || families.iter().any(|family| name.starts_with(family))
    };
    let others: Vec<_> = answered.iter().copied().filter(|name| !is_allowed(name)).collect();
    assert!(others.is_empty(), "{others:?}");
    assert!(answered.contains(&"RawMonitor::lock"), "{answered:?}");
}

#[test]
fn the_jvm_survives_a_detach_among_running_cells() {
    let tally = slice(&[("cells", &CELLS), ("detach", &1000)]);
    assert!(tally.columns["Detach"].calls > CELLS / 2, "{tally:?}");
    assert_eq!(tally.columns["VmDeath"].calls, 0);
}

#[test]
fn the_process_survives_every_row_while_it_exits_without_the_jvm() {
    for thread in ["attached", "unattached"] {
        let tally = slice(&[("event", &"ProcessExit"), ("exit", &thread)]);
        assert!(tally.columns["ProcessExit"].calls > CELLS, "{tally:?}");
        let answered = names(tally.rows.iter().map(|(name, count)| (name, count.answered > 0)));
        let is_allowed = |name: &&str| CALLBACK_SAFE.contains(name) && *name != "Jvmti::raw_monitor";
        assert!(answered.iter().all(is_allowed), "{answered:?}");
    }
}
