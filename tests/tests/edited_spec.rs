//! A copy of the crates whose spec someone has edited. It compiles them afresh, so it runs only when it is named.

use std::fs;
use std::path::Path;
use std::process::Command;

use jvmti_tests::workspace_dir;

const CRATES: [&str; 5] = ["spec", "jvmti-macros", "jvmti-core", "jvmti-classfile", "jvmti-agent"];

const PAUSE: &str = "\
extension 46 VendorPause
    doc         A pause has ended.
    id          com.acme.events.Pause
    since       1.0
    phases      live
    per-thread  no
    calls       restricted
    re-entry    delivered
    param       nanos   | jlong    | | How long it took.
    param       is_full | jboolean | | Whether all was collected.
    param       threads | jint     | | How many worked.
";

const PROGRAM: &str = r#"//! Posts the event to its handler.
use jvmti_agent::prelude::*;

#[jvmti_event]
fn paused(event: &jvmti_agent::events::VendorPause) {
    println!("{} {} {}", event.nanos(), event.is_full(), event.threads());
}

fn main() -> Result<()> {
    let vm = jvmti_agent::testing::TestVm::new();
    vm.attach::<paused>("")?;
    vm.vendor_pause(5_000_000_000, true, -3);
    Ok(())
}
"#;

fn copy(from: &Path, to: &Path) {
    if from.is_dir() {
        fs::create_dir_all(to).unwrap();
        for name in fs::read_dir(from).unwrap().map(|entry| entry.unwrap().file_name()) {
            copy(&from.join(&name), &to.join(&name));
        }
    } else {
        fs::copy(from, to).unwrap();
    }
}

#[test]
fn a_mistake_gives_one_error_and_a_vendors_numbers_reach_its_handler() {
    let fork = tempfile::tempdir().unwrap();
    let (root, fork) = (workspace_dir(), fork.path());
    CRATES.iter().chain(&["Cargo.lock"]).for_each(|name| copy(&root.join(name), &fork.join(name)));
    let manifest = fs::read_to_string(root.join("Cargo.toml")).unwrap();
    let shared =
        &manifest[manifest.find("[workspace.package]").unwrap()..manifest.find("[profile.").unwrap()];
    fs::write(
        fork.join("Cargo.toml"),
        format!("[workspace]\nresolver = \"3\"\nmembers = {CRATES:?}\n{shared}"),
    )
    .unwrap();
    fs::write(fork.join("jvmti-agent/examples/pause.rs"), PROGRAM).unwrap();
    let events = fs::read_to_string(root.join("spec/events.spec")).unwrap();
    let run = |spec: &str| {
        fs::write(fork.join("spec/events.spec"), spec).unwrap();
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["run", "-q", "--offline", "--color=never", "--example", "pause"]).current_dir(fork);
        // The other builds outside the workspace share their dependencies there.
        cargo.env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("outside"));
        let output = cargo.env("CARGO_PROFILE_DEV_DEBUG", "false").output().unwrap();
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap())
    };

    let [printed, errors] = run(&(PAUSE.to_owned() + &events));
    assert_eq!(printed.trim(), "5000000000 true -3", "{errors}");

    for (spec, mistake) in [
        (PAUSE.replace("jint ", "jitn ") + &events, "spec/events.spec:11: unknown type `jitn`"),
        (String::new(), "spec/events.spec:1: there is no `event`"),
    ] {
        let [_, errors] = run(&spec);
        // The other line is Cargo's, and says that the build has stopped.
        let errors: Vec<_> = errors.lines().filter(|line| line.starts_with("error")).collect();
        assert!(errors.len() == 2 && errors[0].ends_with(mistake), "{errors:#?}");
    }
}
