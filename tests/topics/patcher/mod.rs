//! The class patcher: on the JDK's own classes, on hand-made ones, and on damaged ones.

mod assembler;
mod cases;
mod damage;
mod modules;
mod shapes;

use std::fs;
use std::path::Path;

use jvmti_classfile::{Probes, Woven, class_name, probe_class, weave};
use jvmti_tests::{Java, Scratch, c_agent, classes};

const PROBE: &str = "probe/Probe";
const ALL: Probes = Probes { id: 0, entry: true, exit: true, unwind: true, keeps_this: true, min_nanos: 0 };
const NONE: Probes = Probes { entry: false, exit: false, unwind: false, ..ALL };

/// Weaves every method. Its id is Java's hash code of its name.
fn weave_all(bytes: &[u8], probes: Probes) -> jvmti_classfile::Result<Woven<'_>> {
    let hash =
        |name: &[u8]| name.iter().fold(0i32, |hash, &byte| hash.wrapping_mul(31).wrapping_add(byte.into()));
    weave(bytes, PROBE, &mut |method| Some(Probes { id: hash(method.name), ..probes }))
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
