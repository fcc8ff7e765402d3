//! Where a report goes, and that it is whole or absent.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use jvmti_tests::{Scratch, platform};

use super::readers::Bytes;
use super::{MIB, alloc, is_refused, refused, work};

fn names_in(dir: &Path) -> Vec<String> {
    let entries = fs::read_dir(dir).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn a_path_that_cannot_be_written_is_refused_at_load() {
    let dir = Scratch::new();
    let path = |name| dir.path().join(name);
    fs::create_dir(path("folder.svg")).unwrap();
    fs::write(path("locked.svg"), "").unwrap();
    fs::set_permissions(path("locked.svg"), PermissionsExt::from_mode(0o444)).unwrap();
    for (name, cause) in [
        ("missing/a.svg", platform().missing_folder()),
        ("folder.svg", "is a directory"),
        ("locked.svg", "permission denied"),
    ] {
        refused(&alloc(&path(name), ""))
            .assert_contains("cannot write ")
            .assert_contains(&format!("{}: {cause}", platform().path(path(name))));
    }
}

#[test]
fn the_process_id_names_the_file_and_a_stale_draft_is_no_obstacle() {
    if is_refused() {
        return;
    }
    let dir = Scratch::new();
    let mut java = work("huge serve").agent("jvmti_tools", alloc(&dir.path().join("%p.folded"), "")).spawn();
    java.wait_for("ready");
    assert_eq!(names_in(dir.path()), [""; 0]);
    let name = format!("{}.folded", java.pid());
    fs::write(dir.path().join(format!("{name}.{}.part", java.pid())), "half").unwrap();
    java.finish();
    assert!(Bytes::read(&dir.path().join(&name)).of("Work.huge") > 100.0 * MIB);
    assert_eq!(names_in(dir.path()), [name]);
}

#[test]
fn a_link_is_followed_and_its_target_replaced() {
    if is_refused() {
        return;
    }
    let dir = Scratch::new();
    let [link, target] = ["link.svg", "target.svg"].map(|name| dir.path().join(name));
    fs::write(&target, "old").unwrap();
    symlink(&target, &link).unwrap();
    work("huge").agent("jvmti_tools", alloc(&link, "")).run().assert_lacks("[jvmti");
    assert!(link.is_symlink());
    assert!(Bytes::read(&target).of("Work.huge") > 100.0 * MIB);
}

#[test]
fn a_full_disk_gives_one_message() {
    if is_refused() {
        return;
    }
    let dir = Scratch::new();
    for name in ["a.folded", "a.pb.gz", "a.svg"] {
        let link = dir.path().join(name);
        symlink("/dev/full", &link).unwrap();
        let output = work("huge").agent("jvmti_tools", alloc(&link, "")).run();
        output.assert_line("did huge").assert_contains("No space left on device");
        assert_eq!(output.stderr.lines().count(), 1, "{output}");
        assert!(link.is_symlink());
    }
}

#[test]
fn an_exit_among_allocating_threads_leaves_a_whole_file() {
    if is_refused() {
        return;
    }
    let cases = ["a.folded", "a.pb.gz", "a.svg"].map(|name| [(name, ""), (name, "live")]);
    for &(name, more) in cases.as_flattened() {
        let dir = Scratch::new();
        let file = dir.path().join(name);
        let java = work("keep storm").options(["-Xint", "-XX:-UsePerfData", "-Xshare:auto"]);
        let output =
            java.agent("jvmti_tools", alloc(&file, &format!("interval=32768,{more}"))).exit_code(7).run();
        assert_eq!(output.lines().collect::<Vec<_>>(), ["did keep"], "{output}");
        assert_eq!(names_in(dir.path()), [name]);
        assert!(Bytes::read(&file).of("Work.keep") > 6.0 * MIB, "{name} {more}");
    }
}
