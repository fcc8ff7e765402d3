use std::{fs, io};

use crate::{assert_fails, jvmti, repository, succeed};

fn events(args: &[&str]) -> String {
    succeed(jvmti(repository(), &["events"]).args(args))
}

#[test]
fn the_page_is_up_to_date() {
    let page = fs::read_to_string(repository().join("docs/events.md")).unwrap();
    assert!(
        page == events(&["--markdown"]),
        "run `cargo run -p cargo-jvmti -- events --markdown > docs/events.md`"
    );
}

#[test]
fn the_table_has_every_event() {
    let table = events(&[]);
    let rows: Vec<_> =
        table.lines().map(|row| row.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    assert_eq!(
        rows.len(),
        1 + jvmti_spec::events().unwrap().all().count() + jvmti_spec::synthetic().unwrap().len()
    );
    for start in [
        "VmInit none live 5 no (JNIEnv* jni_env, jthread thread)",
        "Breakpoint can_generate_breakpoint_events live 5 no (",
        "SampledObjectAlloc can_generate_sampled_object_alloc_events live 11 yes (",
        "VirtualThreadMount (extension) none live 21 yes (",
        "MethodExited (synthetic) by level live",
    ] {
        assert!(rows.iter().any(|row| row.starts_with(start)), "{start}\n{table}");
    }
}

#[test]
fn an_event_is_found_in_any_spelling() {
    let text = events(&["VmInit"]);
    assert!(text.contains("thread: The main thread.") && !text.contains("VmDeath"), "{text}");
    assert_eq!([events(&["VMInit"]), events(&["vm_init"])], [text.as_str(); 2]);
    assert!(events(&["vm_live"]).contains("The JVM is live"));
    assert!(events(&["ClassUnload"]).contains("com.sun.hotspot.events.ClassUnload"));
    assert_fails(&mut jvmti(repository(), &["events", "Nope"]), 1, "`Nope`; the events are VmInit, VmDeath");
}

#[test]
fn a_closed_pipe_is_no_error() {
    let (_, writer) = io::pipe().unwrap();
    succeed(jvmti(repository(), &["events"]).stdout(writer));
}
