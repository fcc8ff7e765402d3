//! A `stop` that fails, what a stop gives back, and sessions.

use std::fs;

use jvmti_tests::{Running, eventually, is_skipped_before};

use super::{Folder, attach, calls, can_sample, depot, has, perform, ready};

/// What `jvmti ps` shows.
pub(super) fn running_tools(java: &Running) -> Vec<String> {
    let threads = fs::read_dir(format!("/proc/{}/task", java.pid())).unwrap();
    let names = threads.filter_map(|thread| fs::read_to_string(thread.ok()?.path().join("comm")).ok());
    names.filter_map(|name| Some(name.strip_prefix("jvmti:")?.trim().to_owned())).collect()
}

#[test]
fn a_stop_that_cannot_write_fails_and_the_next_has_everything() {
    let (dir, mut java) = (Folder::new(), ready(depot("")));
    let options = dir.options("trace=@out/t.json,METHODS,alloc=@out/a.folded");
    fs::create_dir(dir.file("out")).unwrap();
    assert!(attach(&java, &options));
    perform(&mut java, "work");
    fs::remove_dir_all(dir.file("out")).unwrap();
    assert!(!attach(&java, "stop") && !attach(&java, "stop") && !attach(&java, &options));
    fs::create_dir(dir.file("out")).unwrap();
    assert!(attach(&java, "stop"));
    assert_eq!(calls(&dir.file("out/t.json")), 4);
    assert!(!can_sample() || has(&dir.file("out/a.folded"), "Depot.handle"));

    assert!(attach(&java, &options));
    fs::remove_dir_all(dir.file("out")).unwrap();
    assert!(attach(&java, "stop,discard") && !attach(&java, "stop"));
    java.finish().assert_contains("; the next `stop` tries again").assert_lacks("handler `");
}

#[test]
fn after_a_stop_another_agent_can_sample() {
    if is_skipped_before(11) {
        return;
    }
    let dir = Folder::new();
    let java = ready(depot("").agent("jvmti_tools", dir.options("alloc=@a.folded")));
    assert!(!java.attach("early_samples", &dir.options("alloc=@b.folded")));
    assert!(attach(&java, "stop"));
    assert!(java.attach("early_samples", &dir.options("alloc=@b.folded")));
    java.finish();
}

#[test]
fn a_stop_gives_back_the_capabilities_of_each_tool() {
    if is_skipped_before(11) {
        return;
    }
    let (dir, mut java, agent) = (Folder::new(), ready(depot("")), "early_samples");
    assert!(java.attach(agent, "help"));
    let capabilities = |java: &mut Running, options: &str| {
        assert!(java.attach(agent, &dir.options(options)));
        let line =
            std::iter::repeat_with(|| java.read_line()).find(|line| line.starts_with("capabilities: "));
        line.unwrap()
    };
    let before = capabilities(&mut java, "help");
    let tools = "trace,watch=@w,METHODS,log=@l,line=Depot.java:13,cpu=@c.svg,wall=@w.svg,lock=@l.svg,perfmap=@map,alloc=@a.svg,live";
    for _ in 0..2 {
        assert!(capabilities(&mut java, tools).contains("can_retransform_classes"));
        perform(&mut java, "work");
        assert_eq!(capabilities(&mut java, "stop"), before);
        assert_eq!(fs::read_to_string(dir.file("w")).unwrap().lines().count(), 4);
    }
    java.finish();
}

#[test]
fn sessions_run_beside_other_tools_and_end_with_their_lease() {
    let dir = Folder::new();
    let mut java = ready(depot("").agent("jvmti_tools", dir.options("trace=@all.json,METHODS")));
    assert!(attach(&java, &dir.options("session=a,lease=1h,trace=@a.json,METHODS")));
    assert!(!attach(&java, &dir.options("session=b,trace=@all.json,METHODS")));
    perform(&mut java, "work");
    assert!(attach(&java, "renew,session=a") && !attach(&java, "renew,session=b"));
    assert!(attach(&java, "stop,session=a"));
    assert!(attach(&java, &dir.options("session=c,lease=100ms,watch=@c.json,METHODS")));
    eventually("the lease ends", || running_tools(&java) == ["trace"]);
    perform(&mut java, "work");
    java.finish().assert_contains("`watch` stops: its lease was not renewed");
    assert_eq!(["all.json", "a.json"].map(|name| calls(&dir.file(name))), [8, 4]);
    assert_eq!(fs::read(dir.file("c.json")).unwrap(), b"");
}
