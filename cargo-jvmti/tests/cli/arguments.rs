use tempfile::tempdir;

use crate::{assert_fails, jvmti, repository, write};

#[test]
fn bad_arguments_are_refused() {
    for (args, cause) in [
        ("new", "<NAME>"),
        ("new a --path b --git c", "cannot be used with"),
        ("run", "<JAVA_ARGS>"),
        ("run -p a --example b -- Main", "cannot be used with"),
        ("attach 0", "invalid value '0'"),
        ("attach -- -1", "invalid value '-1'"),
        ("attach 2147483647 --library a --release", "cannot be used with"),
        ("events VmInit --markdown", "cannot be used with"),
    ] {
        assert_fails(jvmti(repository(), &[]).args(args.split(' ')), 2, cause);
    }
}

#[test]
fn a_missing_java_is_named() {
    let dir = tempdir().unwrap();
    let run = || jvmti(dir.path(), &["run", "--", "Main"]);
    assert_fails(run().env("JAVA_HOME", dir.path()), 1, "which has no bin/java");
    assert_fails(run().env_remove("JAVA_HOME").env("PATH", dir.path()), 1, "cannot find Java");
}

#[test]
fn a_selection_must_give_one_library() {
    let root = tempdir().unwrap();
    let root = root.path();
    write(root, &format!("bin/java{}", std::env::consts::EXE_SUFFIX), "");
    write(root, "Cargo.toml", "[workspace]\nresolver = '3'\nmembers = ['one', 'two', 'plain']");
    for (name, kind) in [("one", "cdylib"), ("two", "cdylib"), ("plain", "lib")] {
        let manifest =
            format!("package = {{ name = '{name}', edition = '2024' }}\nlib.crate-type = ['{kind}']");
        write(root, &format!("{name}/Cargo.toml"), &manifest);
        write(root, &format!("{name}/src/lib.rs"), "not Rust");
    }
    for (dir, args, cause) in [
        (".", "", "several cdylibs; pick one:\n  -p one\n  -p two"),
        ("plain", "", "there is no cdylib here"),
        (".", "-p plain", "the package `plain` has no cdylib"),
        (".", "-p three", "no package `three`"),
        (".", "--example one", "no example `one` is a cdylib"),
        (".", "-p one", "could not build `one`"),
        ("two", "", "could not build `two`"),
    ] {
        let mut run = jvmti(&root.join(dir), &["run"]);
        run.args(args.split_whitespace()).args(["--", "Main"]);
        assert_fails(run.env("JAVA_HOME", root).env("CARGO_TARGET_DIR", root.join("target")), 1, cause);
    }
}
