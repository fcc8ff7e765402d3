use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::tempdir;

use crate::{assert_fails, jvmti, repository, succeed, write};

fn cargo(dir: &Path, args: &[&str]) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(dir).args(args);
    cargo
}

#[test]
fn a_refusal_changes_nothing() {
    let dir = tempdir().unwrap();
    let dir = dir.path();
    write(dir, "taken/src/lib.rs", "mine");
    for name in ["", "1st", "a b", "a/b", "..", "é", "fn", "test", "jvmti-agent"] {
        assert_fails(&mut jvmti(dir, &["new", name]), 1, "cannot name a crate");
    }
    assert_fails(&mut jvmti(dir, &["new", "taken"]), 1, "`taken` already exists");
    assert_fails(&mut jvmti(dir, &["new", "a", "--path", "taken"]), 1, "no jvmti-agent crate in taken");
    assert_fails(jvmti(dir, &["new", "a"]).env("CARGO", dir.join("missing")), 1, "cannot start cargo");
    assert_eq!(fs::read_dir(dir).unwrap().count(), 1);
    assert_eq!(fs::read_to_string(dir.join("taken/src/lib.rs")).unwrap(), "mine");
}

#[test]
fn the_manifest_says_where_the_framework_is() {
    let dir = tempdir().unwrap();
    let framework = repository().join("jvmti-agent").canonicalize().unwrap();
    for (name, args, expected) in [
        ("a", vec![], format!(r#""req":"^{}""#, env!("CARGO_PKG_VERSION"))),
        ("b", vec!["--git", "file:///jvmti"], "git+file:///jvmti".to_owned()),
        ("c", vec!["--path", framework.to_str().unwrap()], format!(r#""path":{framework:?}"#)),
    ] {
        succeed(jvmti(dir.path(), &["new", name]).args(args));
        let project = dir.path().join(name);
        let metadata = succeed(&mut cargo(&project, &["metadata", "--no-deps", "--format-version=1"]));
        assert_eq!(metadata.matches(&expected).count(), 2, "{metadata}");
        assert!(fs::read_to_string(project.join("Cargo.toml")).unwrap().contains("lto = true"));
    }
}

#[test]
fn a_workspace_around_it_keeps_working() {
    let root = tempdir().unwrap();
    let root = root.path();
    write(root, "Cargo.toml", "[workspace]\nresolver = '3'\nmembers = ['crates/*']");
    fs::create_dir(root.join("crates")).unwrap();
    succeed(&mut jvmti(&root.join("crates"), &["new", "member"]));
    succeed(&mut jvmti(root, &["new", "apart"]));
    for (dir, package) in [(".", "member"), ("crates/member", "member"), ("apart", "apart")] {
        let metadata = succeed(&mut cargo(&root.join(dir), &["metadata", "--no-deps", "--format-version=1"]));
        assert!(metadata.contains(&format!(r#""packages":[{{"name":"{package}""#)), "{metadata}");
    }
}

/// The target folder is kept, because this compiles the framework and its dependencies afresh.
#[test]
fn the_project_passes_its_test_and_runs() {
    let home = Path::new(env!("CARGO_TARGET_TMPDIR")).join("new");
    let project = home.join("my-agent");
    let _ = fs::remove_dir_all(&project);
    fs::create_dir_all(&home).unwrap();
    succeed(jvmti(&home, &["new", "my-agent", "--path"]).arg(repository()));
    fs::copy(repository().join("Cargo.lock"), project.join("Cargo.lock")).unwrap();
    let finish = |mut command: Command| {
        command.env("CARGO_TARGET_DIR", home.join("target")).env("CARGO_NET_OFFLINE", "true");
        succeed(command.env("CARGO_PROFILE_DEV_DEBUG", "false").env("CARGO_INCREMENTAL", "0"))
    };

    let tested = finish(cargo(&project, &["test"]));
    assert!(tested.contains("1 passed"), "{tested}");
    let ran = finish(jvmti(&project, &["run", "--options", "prefix=worker", "--", "java/Main.java"]));
    assert!(ran.ends_with("started worker-3\nhello from worker-3\nthreads: 3\n"), "{ran}");
}
