//! Each null or negative argument that the spec rules out, on HotSpot and on the host.

use jvmti_spec::{Function, FunctionParam, Phase};
use jvmti_tests::jdk;

use super::on_both;

/// The letter in `host_arguments.c` of a value that no check refuses.
fn good(param: &FunctionParam) -> char {
    match param.base.as_str() {
        "char" if param.pointers == 1 => 's',
        _ if param.pointers > 0 => 'p',
        _ if param.is_callback() => 'x',
        "jthread" => 't',
        "jthreadGroup" => 'g',
        "jclass" | "jobject" => 'c',
        "jmethodID" => 'm',
        "jfieldID" => 'f',
        _ => '0',
    }
}

fn bad(param: &FunctionParam) -> Option<char> {
    if param.flags.unsigned {
        Some('n')
    } else {
        (param.is_pointer() && !param.flags.nullable).then_some('0')
    }
}

/// The name of each parameter that can be wrong, and the call in which it alone is.
fn calls(function: &Function) -> impl Iterator<Item = (String, String)> {
    let when = if function.phases.contains(&Phase::Live) { "" } else { "!" };
    function.params.iter().filter_map(move |wrong| {
        let letter = bad(wrong)?;
        let kinds: String =
            function.params.iter().map(|param| if param == wrong { letter } else { good(param) }).collect();
        Some((format!("{} {}", function.name, wrong.name), format!("{}:{when}{kinds}", function.slot)))
    })
}

#[test]
fn each_is_refused_with_hotspots_code() {
    let functions = jvmti_spec::functions().unwrap().functions;
    let due = functions.iter().filter(|function| u32::from(function.since.first_jdk()) <= jdk().version());
    let (names, calls): (Vec<_>, Vec<_>) = due.flat_map(calls).unzip();
    assert!(calls.len() > 200, "{}", calls.len());
    let sides = on_both("host_arguments", &calls.join(","));
    let mut differences = Vec::new();
    for (name, call) in names.iter().zip(&calls) {
        let prefix = format!("{call} -> ");
        let [hotspot, host] =
            sides.each_ref().map(|lines| lines.iter().find_map(|line| line.strip_prefix(&prefix)).unwrap());
        if hotspot != host || host == "0" {
            differences.push(format!("{name}: {hotspot} | {host}"));
        }
    }
    // Since virtual threads, HotSpot takes a null for the current thread in two more functions than it specifies.
    let lenient = ["ResumeThread thread: 13 | 10", "InterruptThread thread: 0 | 10"];
    assert_eq!(differences, lenient[..if jdk().version() < 21 { 0 } else { 2 }]);
}
