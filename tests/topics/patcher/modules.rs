//! Whole modules of the JDK.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use jvmti_classfile::{LeftAlone, Probes, Reason, class_name, weave};
use jvmti_tests::{Java, Output, Scratch, classes, jdk, run_tool, tests_dir};

use super::assembler::{Class, Code};
use super::{ALL, HOOKS, PROBE, weave_all, with_lines, with_probe, write_class};

/// The names and bytes of a module's classes. On JDK 8, `java.base` is all of `rt.jar`.
fn module(name: &str) -> impl Iterator<Item = (&'static str, &'static [u8])> {
    static FILES: LazyLock<BTreeMap<OsString, Vec<u8>>> = LazyLock::new(|| {
        let scratch = Scratch::new();
        Java::program("patcher/Extract").option("-XX:TieredStopAtLevel=1").arg(scratch.path()).run();
        files(scratch.path())
    });
    let mut rest = &FILES[&OsString::from(name)][..];
    let mut field = move |width: usize| {
        let length = rest.split_off(..width)?.iter().fold(0, |length, &byte| length << 8 | usize::from(byte));
        rest.split_off(..length)
    };
    std::iter::from_fn(move || Some((str::from_utf8(field(2)?).unwrap(), field(4).unwrap())))
}

fn files(folder: &Path) -> BTreeMap<OsString, Vec<u8>> {
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
    entries.map(|entry| (entry.file_name(), fs::read(entry.path()).unwrap())).collect()
}

#[test]
fn with_nothing_selected_java_base_comes_back_as_it_is() {
    let (mut classes, mut methods) = (0, 0);
    for (name, bytes) in module("java.base") {
        assert_eq!(class_name(bytes).unwrap(), name.as_bytes());
        let woven = weave(bytes, PROBE, &mut |method| {
            assert_eq!((method.class, method.descriptor[0]), (name.as_bytes(), b'('));
            methods += 1;
            None
        });
        let woven = woven.unwrap_or_else(|error| panic!("{name}: {error}"));
        assert!(matches!(woven.bytes, Cow::Borrowed(same) if same == bytes), "{name}");
        assert_eq!((woven.woven, woven.left_alone.len()), (0, 0), "{name}");
        // Only a parser that gets to the end misses the last byte.
        assert!(weave(&bytes[..bytes.len() - 1], PROBE, &mut |_| None).is_err(), "{name}");
        classes += 1;
    }
    assert!(classes > 5_000 && methods > 40_000, "{classes} classes, {methods} methods");
}

#[test]
fn woven_modules_verify_and_their_javac_gives_the_same_bytes() {
    let output = compile_with_woven_javac(ALL);
    let [entered, exited, unwound] = ["entered", "exited", "unwound"].map(|key| output.number(key));
    assert!(entered > 100_000, "{output}");
    assert_eq!(entered, exited + unwound, "{output}");
}

#[test]
fn so_they_do_with_all_arguments_and_locals() {
    let output = compile_with_woven_javac(HOOKS);
    assert!(output.number("entered") > 100_000 && output.number("lines") > 100_000, "{output}");
}

#[test]
fn so_they_do_where_the_clock_starts_late() {
    let output =
        compile_with_woven_javac(Probes { entry: false, keeps_this: false, min_nanos: 1_000_000, ..ALL });
    assert!(output.number("exited") > 10 && output.number("entered") == 0, "{output}");
}

fn compile_with_woven_javac(probes: Probes) -> Output {
    let scratch = Scratch::new();
    let path = |name: &str| scratch.path().join(name);
    let mut java = with_probe("patcher/LinkAndCompile", &scratch).option("-XX:TieredStopAtLevel=1");
    let (mut names, mut methods) = (Vec::new(), 0);
    for name in ["jdk.compiler", "java.sql"] {
        for (class, bytes) in module(name) {
            // One class in four has its lines woven, to save time.
            let bytes = if names.len() % 4 == 0 { with_lines(bytes, probes) } else { bytes.into() };
            let woven = weave_all(&bytes, probes).unwrap_or_else(|error| panic!("{class}: {error}"));
            let is_too_long =
                |one: &LeftAlone<'_>| probes.hooks.changes && one.reason == Reason::CompileLimit;
            assert!(woven.left_alone.iter().all(is_too_long), "{class}: {:?}", woven.left_alone);
            write_class(&path(name), &woven.bytes);
            names.push(class);
            methods += woven.woven;
        }
        let folder = path(name).display().to_string();
        java = match (jdk().version(), name) {
            (8, "java.sql") => java.option(format!("-Xbootclasspath/p:{folder}")),
            (8, _) => java.class_path(folder).class_path(jdk().home().join("lib/tools.jar")),
            _ => java.options([
                format!("--patch-module={name}={folder}"),
                format!("--add-reads={name}=ALL-UNNAMED"),
            ]),
        };
    }
    assert!(names.len() > 900 && methods > 5_000, "{} classes, {methods} methods", names.len());

    // A class that pops an empty stack shows that linking verifies.
    write_class(&path("control"), &Class::with_run(52, Code::default().bytes(&[0xac])).bytes());
    write_class(&path("control"), &fs::read(classes("patcher").join("Drive$Base.class")).unwrap());
    fs::write(path("names"), names.join("\n") + "\nSubject").unwrap();
    java = java.option(format!("-Xbootclasspath/a:{}", path("control").display()));

    let sources = ["Drive", "Subject", "SubjectFace"]
        .map(|name| tests_dir().join(format!("topics/patcher/java/{name}.java")));
    for folder in ["plain", "woven"] {
        fs::create_dir(path(folder)).unwrap();
    }
    run_tool(
        jdk().tool("javac").args(["-J-XX:TieredStopAtLevel=1", "-g", "-d"]).arg(path("plain")).args(&sources),
    );
    let output = java
        .without_jni_checks()
        .arg(path("names"))
        .args(["-g", "-d"])
        .arg(path("woven"))
        .args(&sources)
        .run();

    assert_eq!(output.after("rejected "), ["Subject"], "{output}");
    assert_eq!((output.number("linked"), output.number("javac")), (names.len() as u64, 0), "{output}");
    let plain = files(&path("plain"));
    assert!(plain.len() >= 5 && plain == files(&path("woven")));
    output
}
