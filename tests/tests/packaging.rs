//! Uses the crates as someone without a checkout does: from a registry, and from git.
//!
//! It compiles everything afresh in a temporary folder, so it runs only when it is named.

#[path = "packaging/outside.rs"]
mod outside;

use std::fs;
use std::path::Path;
use std::process::Command;

use jvmti_tests::{Java, Output, run_failing_tool, run_tool, workspace_dir};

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
    from_git(&outside);
    from_the_registry(&outside);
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

/// Installs the commands, and gives a way to call `cargo jvmti` in a folder.
fn install(outside: &Outside, source: Source) -> impl Fn(&str) -> Command {
    let root = outside.path(&format!("installed-from-{source:?}"));
    let mut install = outside.cargo("");
    install.args(["install", "--debug", "cargo-jvmti", "--root"]).arg(&root);
    if let Source::Git = source {
        install.args(["--git", outside.url()]);
    }
    succeed(&mut install);
    check_jvmti(&root.join("bin/jvmti"));
    move |dir| {
        let mut cargo = outside.cargo(dir);
        cargo.env("PATH", outside::path_with(&root.join("bin"))).arg("jvmti");
        cargo
    }
}

/// The installed `jvmti` has the tools' library in it.
fn check_jvmti(jvmti: &Path) {
    if std::env::var_os("JVMTI_EMBED_TOOLS").is_some_and(|value| value == "false") {
        // The test's own capture would hide `eprintln`.
        return std::io::Write::write_all(
            &mut std::io::stderr(),
            b"SKIPPED the embedded tools: JVMTI_EMBED_TOOLS=false\n",
        )
        .unwrap();
    }
    let mut java = Java::program("Echo").spawn();
    java.wait_for("ready");
    let args = ["trace", &java.pid().to_string(), "Echo.main", "--for", "1ms"];
    run_tool(Command::new(jvmti).env_clear().args(args)).assert_contains("1 method");
    run_failing_tool(Command::new(jvmti).args(args).args(["--otlp", "ftp://"]))
        .assert_contains("`otlp` needs a URL");
    java.finish();
}

fn from_git(outside: &Outside) {
    let jvmti = install(outside, Source::Git);
    succeed(jvmti("").args(["new", "fresh"]));
    let ran = succeed(jvmti("fresh").args(["run", "--options", "prefix=worker", "--", "java/Main.java"]));
    assert!(ran.ends_with("hello from worker-3\nthreads: 3\n"), "{ran}");
    outside.assert_locked_to("fresh", Source::Git);

    let dependency = format!("my-agent = {{ package = 'jvmti-agent', git = '{}' }}", outside.url());
    outside.write_agent("renamed", &dependency, RENAMED);
    succeed(outside.cargo("renamed").arg("build"));
    check_renamed(&outside.library("renamed"));
}

/// These agents are one workspace, which unifies their features, and builds the framework only once.
fn from_the_registry(outside: &Outside) {
    let manifest = format!(
        "[workspace]
        resolver = '3'
        members = ['agents/*']
        [workspace.dependencies]
        my-agent = {{ package = 'jvmti-agent', version = '{VERSION}', features = ['serde', 'testing'] }}
        jvmti-tools = '{VERSION}'"
    );
    outside.write("all/Cargo.toml", &manifest);
    outside.write_agent("all/agents/inherits", "my-agent.workspace = true", RENAMED);
    let dependencies = "my-agent.workspace = true\njvmti-tools.workspace = true";
    outside.write_agent("all/agents/embedder", dependencies, EMBEDDER);
    outside.write_agent(
        "all/agents/tools",
        dependencies,
        "my_agent::export_agent!(jvmti_tools::Standalone);",
    );
    let sdk = "package = { name = 'sdk', edition = '2024' }\ndependencies.my-agent.workspace = true";
    outside.write("all/agents/sdk/Cargo.toml", sdk);
    outside.write("all/agents/sdk/src/lib.rs", "pub use my_agent::*;");
    outside.write("all/agents/facade/src/imports.rs", include_str!("packaging/imports.rs"));
    outside.write("all/agents/facade/src/derive_alone.rs", include_str!("packaging/derive_alone.rs"));
    let through_sdk = RENAMED.replace("my_agent::", "sdk::") + "pub mod derive_alone;\npub mod imports;";
    outside.write_agent("all/agents/facade", "sdk.path = '../sdk'", &through_sdk);
    let jvmti = install(outside, Source::Registry);
    succeed(jvmti("all/agents").args(["new", "member"]));
    succeed(outside.cargo("all").arg("build"));
    outside.assert_locked_to("all", Source::Registry);

    check_renamed(&outside.library("inherits"));
    check_renamed(&outside.library("facade"));
    hello(&outside.library("member"), "prefix=main").assert_line("started main");
    hello(&outside.library("tools"), "help").assert_contains("alloc=FILE").assert_lacks("the embedder");

    let options = "trace=trace.json,methods=Main.main";
    let mut run = jvmti("all/agents/member");
    let ran = succeed(run.args(["run", "-p", "embedder", "--options", options, "--", "java/Main.java"]));
    assert!(ran.starts_with("the embedder ran too\n"), "{ran}");
    let trace = fs::read_to_string(outside.path("all/agents/member/trace.json")).unwrap();
    assert!(trace.contains(r#""Main.main""#), "{trace}");
}

fn check_renamed(library: &Path) {
    let output = hello(library, "");
    output.assert_line("function: main").assert_line("method: abs 7").assert_line("native: static twice(I)I");
}

fn hello(library: &Path, options: &str) -> Output {
    Java::program("hello/Hello").agent_path(library, options).run()
}
