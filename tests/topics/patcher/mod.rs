//! The class patcher: on the JDK's own classes, on hand-made ones, and on damaged ones.

mod assembler;
mod cases;
mod damage;
mod modules;
mod shapes;
mod widths;

use std::borrow::Cow;
use std::fs;
use std::path::Path;

use jvmti_classfile::{
    Hooks, LineProbe, LineStart, MethodInfo, Probes, Woven, class_name, probe_class, weave, weave_lines,
};
use jvmti_tests::{Java, Scratch, c_agent, classes};

const PROBE: &str = "probe/Probe";
const ALL: Probes = Probes {
    id: 0,
    entry: true,
    exit: true,
    unwind: true,
    keeps_this: true,
    min_nanos: 0,
    hooks: Hooks::NONE,
};
const NONE: Probes = Probes { entry: false, exit: false, unwind: false, ..ALL };

const HOOKS: Probes =
    Probes { hooks: Hooks { entry_arguments: 255, end_arguments: 255, changes: true, carries: true }, ..ALL };

/// Weaves every method. Its id is Java's hash code of its name.
fn weave_all(bytes: &[u8], probes: Probes) -> jvmti_classfile::Result<Woven<'_>> {
    let hash =
        |name: &[u8]| name.iter().fold(0i32, |hash, &byte| hash.wrapping_mul(31).wrapping_add(byte.into()));
    weave(bytes, PROBE, &mut |method| Some(Probes { id: hash(method.name), ..probes }))
}

/// With hooks, each line passes all of its locals too. A method that has no room for that goes without.
fn with_lines(bytes: &[u8], probes: Probes) -> Cow<'_, [u8]> {
    let mut probe = |_: &MethodInfo<'_>, start: &LineStart<'_>| {
        Some(LineProbe {
            id: start.line.into(),
            locals: (0..start.locals.len()).collect(),
            passes_this: true,
        })
    };
    weave_lines(bytes, PROBE, &mut |_| (probes.hooks != Hooks::NONE).then_some(true), &mut probe)
        .unwrap()
        .bytes
}

fn write_class(folder: &Path, bytes: &[u8]) {
    let path = folder.join(format!("{}.class", str::from_utf8(class_name(bytes).unwrap()).unwrap()));
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, bytes).unwrap();
}

/// A JVM that verifies everything, and has the probe class and its natives.
fn with_probe(program: &str, scratch: &Scratch) -> Java {
    let boot = scratch.path().join("boot");
    write_class(&boot, &probe_class(PROBE));
    Java::program(program)
        .agent_path(c_agent("patcher"), "")
        .options(["-Xverify:all".into(), format!("-Xbootclasspath/a:{}", boot.display())])
}

/// `Subject.java` and its interface, compiled.
fn compiled_subject() -> Vec<Vec<u8>> {
    ["Subject.class", "SubjectFace.class"].map(|file| fs::read(classes("patcher").join(file)).unwrap()).into()
}
