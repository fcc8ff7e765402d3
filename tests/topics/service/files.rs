//! Files that are not the tool's alone.

use std::fs::{self, File};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::process::Command;

use jvmti_tests::{eventually, is_skipped_before, platform, run_tool};

use super::{Folder, attach, calls, can_sample, depot, has, perform, ready};

#[test]
fn a_later_jvm_with_the_same_options_takes_other_names() {
    let dir = Folder::new();
    let options = dir.options("trace=@t.json,METHODS,alloc=@a.folded");
    let mut first = ready(depot("work").agent("jvmti_tools", &options));
    for is_stopped in [false, true] {
        let second = depot("work").agent("jvmti_tools", &options).spawn();
        let own = dir.file(&format!("t.{}.json", second.pid()));
        second.finish().assert_contains(&format!("t.json, so this one writes {}", platform().path(&own)));
        assert_eq!(calls(&own), 4);
        perform(&mut first, "work");
        assert_eq!(attach(&first, "stop"), !is_stopped);
        assert_eq!(calls(&dir.file("t.json")), 8);
    }
    assert_eq!(dir.names().len(), if can_sample() { 6 } else { 3 });
    drop(first);
    depot("work").agent("jvmti_tools", &options).run().assert_lacks("another process");
    assert_eq!(calls(&dir.file("t.json")), 4);
}

#[test]
fn a_file_that_two_folders_have_has_one_owner() {
    let (here, there) = (Folder::new(), Folder::new());
    fs::write(here.file("t.json"), "").unwrap();
    fs::hard_link(here.file("t.json"), there.file("u.json")).unwrap();
    let first = ready(depot("work").agent("jvmti_tools", here.options("trace=@t.json,METHODS")));
    let second = depot("work work").agent("jvmti_tools", there.options("trace=@u.json,METHODS")).run();
    second.assert_contains("another process writes ");
    first.finish();
    assert_eq!(calls(&here.file("t.json")), 4);
}

#[test]
fn two_tools_with_one_path_are_refused() {
    let dir = Folder::new();
    fs::write(dir.file("t.json"), "old").unwrap();
    symlink("t.json", dir.file("link")).unwrap();
    for other in ["perfmap=@t.json", "watch=@./link"] {
        let java = depot("").agent("jvmti_tools", dir.options(&format!("trace=@t.json,METHODS,{other}")));
        java.exit_code(1).run().assert_contains("two tools cannot both write ");
    }
    assert_eq!(fs::read_to_string(dir.file("t.json")).unwrap(), "old");
}

#[test]
fn a_log_is_appended_to_by_any_of_its_names() {
    let dir = Folder::new();
    let log = dir.file("app.log");
    for name in ["/dev/stdout", "/proc/self/fd/1", "@app.log", "/dev/fd/0"] {
        fs::write(&log, "old line\n").unwrap();
        fs::set_permissions(&log, PermissionsExt::from_mode(0o644)).unwrap();
        let mut java =
            depot("work quit").agent("jvmti_tools", dir.options(&format!("watch={name},METHODS"))).command();
        let appended = File::options().append(true).open(&log).unwrap();
        if name == "/dev/fd/0" {
            java.stdin(appended).stdout(std::process::Stdio::null())
        } else {
            java.stdout(appended)
        };
        // `quit` without a library throws.
        let mut limited = java.stderr(std::process::Stdio::null()).spawn().unwrap();
        let stat = format!("/proc/{}/stat", limited.id());
        eventually("the JVM ends", || fs::read_to_string(&stat).unwrap().contains(") Z "));
        limited.wait().unwrap();
        let text = fs::read_to_string(&log).unwrap();
        assert!(
            text.starts_with("old line\n") && text.matches("Depot.handle").count() == 4,
            "{name}: {text}"
        );
        assert!(name == "/dev/fd/0" || text.contains("did work\n"), "{name}: {text}");
        assert_eq!(log.metadata().unwrap().mode() & 0o777, 0o644);
    }
}

#[test]
fn a_private_file_stays_private_and_a_pipe_without_a_reader_holds_nothing_up() {
    if is_skipped_before(11) {
        return;
    }
    let dir = Folder::new();
    for name in ["a.folded", "t.json"] {
        fs::write(dir.file(name), "old").unwrap();
        fs::set_permissions(dir.file(name), PermissionsExt::from_mode(0o640)).unwrap();
    }
    depot("work").agent("jvmti_tools", dir.options("trace=@t.json,METHODS,alloc=@a.folded")).run();
    assert!(has(&dir.file("a.folded"), "Depot.handle") && calls(&dir.file("t.json")) == 4);
    assert_eq!(
        ["a.folded", "t.json"].map(|name| dir.file(name).metadata().unwrap().mode() & 0o777),
        [0o640; 2]
    );

    run_tool(Command::new("mkfifo").arg(dir.file("pipe.folded")));
    let output = depot("work").agent("jvmti_tools", dir.options("alloc=@pipe.folded")).run();
    output.assert_contains("pipe.folded: nobody reads that pipe");
}

#[test]
fn a_tool_that_fails_late_costs_no_other_its_file() {
    let (dir, java) = (Folder::new(), ready(depot("")));
    let map = format!("/tmp/perf-{}.map", java.pid());
    fs::write(dir.file("t.json"), "old").unwrap();
    fs::write(&map, "old").unwrap();
    assert!(!attach(&java, &dir.options("trace=@t.json,METHODS,perfmap,jitdump=@missing")));
    assert_eq!(
        [dir.file("t.json"), map.clone().into()].map(|file| fs::read_to_string(file).unwrap()),
        ["old"; 2]
    );
    fs::remove_file(map).unwrap();
    java.finish().assert_contains("cannot write ");
}
