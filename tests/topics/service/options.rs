//! Options as people type them.

use std::fs;

use super::{Folder, attach, calls, depot, ready};

#[test]
fn a_switch_a_home_folder_and_a_loose_duration_are_understood() {
    let dir = Folder::new();
    let java = depot("work").env("HOME", dir.file(""));
    let options = dir.options("trace=~/t.json,METHODS,min=0,for=1 h,perfmap=false,inline,jitdump=OFF");
    let java = ready(java.agent("jvmti_tools", options));
    assert_eq!(fs::read_dir(format!("/proc/{}/cwd", java.pid())).unwrap().count(), 0);
    java.finish();
    assert_eq!((dir.names(), calls(&dir.file("t.json"))), (vec!["t.json".to_owned()], 4));
    depot("work").agent("jvmti_tools", "perfmap=false").run().assert_lacks("[jvmti");
}

#[test]
fn a_mistake_is_named_and_makes_no_file() {
    let mistakes = [
        ("perfmap=inline", "write `perfmap,inline`"),
        ("perfmap=p.map;inline", "`inline` is an option"),
        ("perfmap=p.map inline", "`inline` is an option"),
        ("perfmap=p.map;inlne", "takes no `;`"),
        ("perfmap=p.map\u{b}jitdump", "control character"),
        ("trace=t.json:methods=A.*", "`methods=A.*` is an option"),
        ("trace=min=1ms,methods=A.*", "that is an option"),
        ("watch=true,methods=A.*", "`watch` needs a path"),
        ("trace=t.json,methods=A.*,every=1s,keep=3", "`keep` needs `every`, and %t or %n"),
        ("trace=%n/t.json,methods=A.*,every=1s", "not in a folder's"),
        ("trace=t.json,methods=A.*,every=0", "`every` must be at least 10ms"),
        ("perfmap,every=1s", "`every` needs `alloc=FILE`"),
    ];
    let java = ready(depot("").agent("jvmti_tools", "perfmap=false"));
    assert!(mistakes.iter().all(|(options, _)| !attach(&java, options)));
    assert_eq!(fs::read_dir(format!("/proc/{}/cwd", java.pid())).unwrap().count(), 0);
    let output = java.finish();
    let messages = output.after("[jvmti_tools] ");
    assert_eq!(messages.len(), mistakes.len(), "{output}");
    for (message, (_, cause)) in messages.iter().zip(mistakes) {
        assert!(message.contains(cause) && !message.contains("handler"), "{message}");
    }
}
