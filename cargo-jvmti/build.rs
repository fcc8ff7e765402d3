//! Builds the tools' library for `jvmti` to embed, since `cargo install` installs only programs.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, io};

/// With this set to `false`, `jvmti` needs the library beside it.
const SWITCH: &str = "JVMTI_EMBED_TOOLS";
/// What the library is made of, in a checkout.
const SOURCES: [&str; 7] =
    ["Cargo.lock", "jvmti-agent", "jvmti-classfile", "jvmti-core", "jvmti-macros", "jvmti-tools", "spec"];

fn main() -> io::Result<()> {
    let (package, out) = (PathBuf::from(var("CARGO_MANIFEST_DIR")), PathBuf::from(var("OUT_DIR")));
    let checkout = package.parent().filter(|dir| dir.join("jvmti-tools/agent/Cargo.toml").exists());
    // Cargo marks its downloads. In any other checkout, `cargo build --workspace` puts the library beside the command.
    let is_development =
        var("PROFILE") == "debug" && checkout.is_some_and(|dir| !dir.join(".cargo-ok").exists());
    let library = match var("CARGO_CFG_TARGET_OS").as_str() {
        "windows" => "jvmti_tools.dll",
        "macos" => "libjvmti_tools.dylib",
        _ => "libjvmti_tools.so",
    };
    println!("cargo::rustc-env=TOOLS_LIBRARY={library}");
    println!("cargo::rerun-if-changed=build.rs");
    if !is_development {
        println!("cargo::rerun-if-env-changed={SWITCH}");
    }
    if is_development || env::var(SWITCH).as_deref() == Ok("false") {
        return fs::write(out.join(library), "");
    }
    let manifest = match checkout {
        Some(dir) => {
            SOURCES.iter().for_each(|source| println!("cargo::rerun-if-changed=../{source}"));
            dir.join("jvmti-tools/agent/Cargo.toml")
        }
        None => write_crate(&package, &out.join("agent"))?,
    };
    fs::copy(build(&manifest, library)?, out.join(library)).map(drop)
}

fn var(name: &str) -> String {
    env::var(name).unwrap_or_else(|error| panic!("cargo sets {name}: {error}"))
}

/// Stands in for `jvmti-tools/agent`, which is not published. It takes the crates from this package's own registry.
fn write_crate(package: &Path, dir: &Path) -> io::Result<PathBuf> {
    let own = fs::read_to_string(package.join("Cargo.toml"))?;
    let (_, rest) = own.split_once("[dependencies.jvmti-tools]").expect("a manifest from `cargo package`");
    let source = rest.split("\n[").next().unwrap_or(rest);
    let manifest = format!(
        "workspace = {{}}
        package = {{ name = 'jvmti-tools-agent', edition = '2024' }}
        lib = {{ name = 'jvmti_tools', path = 'lib.rs', crate-type = ['cdylib'] }}
        profile.release = {{ lto = true, codegen-units = 1 }}
        [dependencies.jvmti-agent]{source}
        [dependencies.jvmti-tools]{source}
        features = ['otlp']"
    );
    fs::create_dir_all(dir)?;
    fs::write(dir.join("lib.rs"), "jvmti_agent::export_agent!(jvmti_tools::Standalone);")?;
    fs::write(dir.join("Cargo.toml"), manifest)?;
    Ok(dir.join("Cargo.toml"))
}

fn build(manifest: &Path, library: &str) -> io::Result<PathBuf> {
    // The cargo that runs this script has locked its own folder.
    let (dir, target, profile) = (scratch::path("jvmti-tools"), var("TARGET"), var("PROFILE"));
    let mut cargo = Command::new(var("CARGO"));
    cargo.args(["build", "--target", &target, "--manifest-path"]).arg(manifest);
    cargo.args((profile == "release").then_some("--release"));
    cargo
        .env("CARGO_TARGET_DIR", &dir)
        .env("CARGO_BUILD_BUILD_DIR", &dir)
        .env_remove("RUSTC_WORKSPACE_WRAPPER");
    let is_built = cargo.stdout(Stdio::null()).status()?.success();
    assert!(is_built, "cannot build {library}; with {SWITCH}=false, the commands are built without it");
    Ok(dir.join(target).join(profile).join(library))
}
