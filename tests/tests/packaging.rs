//! Uses the crates as someone without a checkout does: from a registry, and from git.
//!
//! It compiles everything afresh in a temporary folder, so it runs only when it is named.

#[path = "packaging/outside.rs"]
mod outside;

use std::fs;
use std::path::Path;

use jvmti_tests::{Java, workspace_dir};

use self::outside::{Outside, PUBLISHED, Source, VERSION, succeed};

const RENAMED: &str = include_str!("packaging/renamed.rs");
const EMBEDDER: &str = include_str!("packaging/embedder.rs");

/// One test, so that all its builds share their dependencies.
#[test]
fn the_crates_work_outside_the_checkout() {
    let outside = Outside::new();
    for name in PUBLISHED {
        check_contents(&outside.unpacked(name));
    }
    for source in [Source::Registry, Source::Git] {
        check_command(&outside, source);
        check_renamed(&outside, source);
    }
    check_workspace_with_tools(&outside);
}

fn check_contents(dir: &Path) {
    let read = |path: &Path| {
        fs::read_to_string(path).unwrap_or_else(|error| panic!("cannot read {}: {error}", path.display()))
    };
    for file in ["LICENSE-MIT", "LICENSE-APACHE"] {
        let is_same = read(&dir.join(file)) == read(&workspace_dir().join(file));
        assert!(is_same, "{file} in {} differs from the repository's", dir.display());
    }
    assert!(read(&dir.join("README.md")).starts_with("# "), "{}", dir.display());

    let manifest = read(&dir.join("Cargo.toml"));
    let minimum = env!("CARGO_PKG_RUST_VERSION");
    assert!(manifest.contains(&format!("rust-version = \"{minimum}\"")), "{manifest}");
    assert!(read(&workspace_dir().join("docs/platforms.md")).contains(&format!("Rust {minimum} ")));
}

/// Installs `cargo jvmti`, and runs the agent that it makes.
fn check_command(outside: &Outside, source: Source) {
    let root = outside.path(&format!("{source:?}-tools"));
    let from = match source {
        Source::Registry => vec![],
        Source::Git => vec!["--git", outside.url()],
    };
    succeed(outside.cargo("").args(["install", "--debug", "cargo-jvmti", "--root"]).arg(&root).args(&from));

    let jvmti = |dir: &str| {
        let mut cargo = outside.cargo(dir);
        cargo.env("PATH", outside::path_with(&root.join("bin"))).arg("jvmti");
        cargo
    };
    let name = format!("{source:?}-new").to_lowercase();
    succeed(jvmti("").args(["new", &name]).args(&from));
    let ran = succeed(jvmti(&name).args(["run", "--options", "prefix=worker", "--", "java/Main.java"]));
    assert!(ran.ends_with("hello from worker-3\nthreads: 3\n"), "{ran}");
    outside.assert_locked_to(&name, source);
}

fn check_renamed(outside: &Outside, source: Source) {
    let name = format!("{source:?}_renamed").to_lowercase();
    let dependency = format!("my-agent = {{ package = 'jvmti-agent', {} }}", outside.locate(source));
    outside.write_agent(&name, &dependency, RENAMED);
    let output = Java::program("hello/Hello").agent_path(outside.build(&name, &name), "").run();
    output.assert_line("function: main").assert_line("method: abs 7").assert_line("native: static twice(I)I");
    outside.assert_locked_to(&name, source);
}

/// Built together, an agent that embeds a tool and one that exports them all each get their own entry points.
fn check_workspace_with_tools(outside: &Outside) {
    let manifest = format!(
        "[workspace]
        resolver = '3'
        members = ['embedder', 'standalone']
        [workspace.dependencies]
        agent = {{ package = 'jvmti-agent', version = '{VERSION}', features = ['serde', 'testing'] }}
        jvmti-tools = '{VERSION}'"
    );
    outside.write("both/Cargo.toml", &manifest);
    let dependencies = "agent.workspace = true\njvmti-tools.workspace = true";
    outside.write_agent("both/embedder", dependencies, EMBEDDER);
    outside.write_agent("both/standalone", dependencies, "agent::export_agent!(jvmti_tools::Standalone);");

    let trace = outside.path("trace.json");
    let options = format!("trace={},methods=Hello.main", trace.display());
    let output = Java::program("hello/Hello").agent_path(outside.build("both", "embedder"), options).run();
    output.assert_line("the embedder ran too").assert_contains("calls of `Hello.main`");
    assert!(fs::read_to_string(trace).unwrap().contains(r#""Hello.main""#));

    let output = Java::program("hello/Hello").agent_path(outside.build("both", "standalone"), "help").run();
    output.assert_contains("alloc=FILE").assert_lacks("the embedder");
}
