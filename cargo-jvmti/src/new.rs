//! `cargo jvmti new`.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use cargo_jvmti::console::note;

use crate::build::cargo;
use crate::origin;

const PROFILE: &str = "\n[profile.release]\nlto = true\ncodegen-units = 1\n";
const OWN_WORKSPACE: &str = "\n# Keeps this crate out of the workspace around it.\n[workspace]\n";

/// Rust's keywords and own crates, cargo's folders, and the crates that an agent depends on.
const RESERVED: &str = "abstract as async await become box break const continue crate do dyn else enum extern \
    false final fn for gen if impl in let loop macro match mod move mut override priv pub ref return self Self \
    static struct super trait true try type typeof unsafe unsized use virtual where while yield \
    alloc core proc_macro std test build deps examples incremental \
    jni jvmti_agent jvmti_classfile jvmti_core jvmti_macros jvmti_spec";

pub(crate) fn create(name: &str, path: Option<&Path>, git: Option<&str>) -> Result<()> {
    check_name(name)?;
    let source = origin::dependency(path, git)?;
    let manifest =
        include_str!("../templates/manifest.toml").replace("{{name}}", name).replace("{{source}}", &source);

    match fs::create_dir(name) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => bail!("`{name}` already exists"),
        created => created.with_context(|| format!("cannot create `{name}`"))?,
    }
    // The folder was just made, so removing it loses nothing.
    fill(Path::new(name), &manifest)
        .inspect_err(|_| drop(fs::remove_dir_all(name)))
        .with_context(|| format!("cannot create `{name}`"))?;
    note(&format!("Created `{name}`. Next:\n  cd {name}\n  cargo test\n  cargo jvmti run -- java/Main.java"));
    Ok(())
}

fn check_name(name: &str) -> Result<()> {
    ensure!(
        name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_'),
        "`{name}` cannot name a crate: use ASCII letters, digits, `-` and `_`, and start with a letter"
    );
    let identifier = name.replace('-', "_");
    ensure!(
        RESERVED.split_whitespace().all(|word| word != identifier),
        "`{name}` cannot name a crate: Rust, cargo or a dependency already uses it"
    );
    Ok(())
}

fn fill(dir: &Path, manifest: &str) -> Result<()> {
    fs::create_dir(dir.join("src"))?;
    fs::create_dir(dir.join("java"))?;
    fs::write(dir.join("src/lib.rs"), include_str!("../templates/lib.rs"))?;
    fs::write(dir.join("java/Main.java"), include_str!("../templates/Main.java"))?;
    fs::write(dir.join(".gitignore"), "/target\n")?;
    let file = dir.canonicalize()?.join("Cargo.toml");
    fs::write(&file, manifest)?;

    // Only cargo knows whether a workspace further up claims the folder, as with `members = ["crates/*"]`.
    // A `[workspace]` of its own would then break that workspace.
    let mut locate = cargo();
    locate.args(["locate-project", "--workspace", "--message-format=plain"]).current_dir(dir);
    let located = locate.output().context("cannot start cargo")?;
    let root = String::from_utf8_lossy(&located.stdout);
    let root = Path::new(root.trim_end());
    if !located.status.success() {
        fs::write(&file, [manifest, PROFILE, OWN_WORKSPACE].concat())?;
    } else if root.canonicalize()? == file {
        fs::write(&file, [manifest, PROFILE].concat())?;
    } else {
        note(&format!("The crate is a workspace member. For full speed, {} needs:{PROFILE}", root.display()));
    }
    Ok(())
}
