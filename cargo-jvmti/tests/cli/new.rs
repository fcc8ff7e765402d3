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
        ("a", vec![], format!(r#""path":{framework:?}"#)),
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
fn a_relative_path_stays_relative() {
    let root = tempdir().unwrap();
    let root = root.path();
    write(
        root,
        "before/jvmti/jvmti-agent/Cargo.toml",
        "[package]\nname = \"jvmti-agent\"\n[features]\ntesting = []",
    );
    write(root, "before/jvmti/jvmti-agent/src/lib.rs", "");
    fs::create_dir(root.join("before/deep")).unwrap();
    succeed(&mut jvmti(&root.join("before"), &["new", "a", "--path", "./jvmti"]));
    succeed(&mut jvmti(&root.join("before/deep"), &["new", "b", "--path", "../jvmti/jvmti-agent/"]));
    fs::rename(root.join("before"), root.join("moved")).unwrap();
    for project in ["moved/a", "moved/deep/b"] {
        succeed(&mut cargo(&root.join(project), &["generate-lockfile", "--offline"]));
    }
}

#[test]
fn the_default_is_what_cargo_installed_it_from() {
    let root = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let root = root.path();
    let command = root.join(format!("bin/cargo-jvmti{}", std::env::consts::EXE_SUFFIX));
    fs::create_dir(root.join("bin")).unwrap();
    fs::hard_link(env!("CARGO_BIN_EXE_cargo-jvmti"), &command).unwrap();
    let version = env!("CARGO_PKG_VERSION");
    let new = |name: &str, source: &str| {
        let others = r#""cargo-jvmti-x 1.0.0 (git+file:///other#1)":{}"#;
        let record = format!(r#"{{"installs":{{{others},"cargo-jvmti {version} ({source})":{{}}}}}}"#);
        write(root, ".crates2.json", &record);
        let mut new = Command::new(&command);
        new.current_dir(root).args(["new", name]);
        new
    };
    for (name, source, expected) in [
        ("a", "git+file:///jvmti#0a1b", r#"git = "file:///jvmti", rev = "0a1b""#.to_owned()),
        ("b", "git+file:///jvmti?branch=next#2c3d", r#"git = "file:///jvmti", rev = "2c3d""#.to_owned()),
        ("c", "path+file:///jvmti/cargo-jvmti", "path = ".to_owned()),
        ("d", "registry+https://github.com/rust-lang/crates.io-index", format!(r#"version = "{version}""#)),
    ] {
        succeed(&mut new(name, source));
        let manifest = fs::read_to_string(root.join(name).join("Cargo.toml")).unwrap();
        assert_eq!(manifest.matches(&format!("jvmti-agent = {{ {expected}")).count(), 2, "{manifest}");
    }
    assert_fails(&mut new("e", "registry+file:///private"), 1, "pass `--path DIR` or `--git URL`");
    assert!(!root.join("e").exists());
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

/// The target folder is kept, and shared with the other builds outside the workspace, which have the same dependencies.
#[test]
fn the_project_passes_its_test_and_runs() {
    let home = Path::new(env!("CARGO_TARGET_TMPDIR")).join("new");
    let project = home.join("my-agent");
    let _ = fs::remove_dir_all(&project);
    fs::create_dir_all(&home).unwrap();
    succeed(jvmti(&home, &["new", "my-agent", "--path"]).arg(repository()));
    fs::copy(repository().join("Cargo.lock"), project.join("Cargo.lock")).unwrap();
    let finish = |mut command: Command| {
        command.env("CARGO_TARGET_DIR", home.with_file_name("outside")).env("CARGO_NET_OFFLINE", "true");
        succeed(command.env("CARGO_PROFILE_DEV_DEBUG", "false").env("CARGO_INCREMENTAL", "0"))
    };

    let tested = finish(cargo(&project, &["test"]));
    assert!(tested.contains("1 passed"), "{tested}");
    let ran = finish(jvmti(&project, &["run", "--options", "prefix=worker", "--", "java/Main.java"]));
    assert!(ran.ends_with("started worker-3\nhello from worker-3\nthreads: 3\n"), "{ran}");
}
