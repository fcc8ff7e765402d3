//! The licences of the project, of each crate that is linked, and of Rust's library.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use cargo_metadata::{Artifact, MetadataCommand, Package};
use jvmti_tests::workspace_dir;

use super::{copy, run};

const APACHE: &str = "LICENSE-APACHE";
/// How the names of such files begin, in any case.
const NAMES: [&str; 6] = ["license", "licence", "unlicense", "copying", "copyright", "notice"];
const HEAD: &str = "jvmti and the tools' library contain Rust's standard library and these crates. Each has its \
    licences in the folder of its name.\nThe crates are unchanged. Their source is on crates.io, and at the address given.\n\n";

pub(super) fn collect(artifacts: &[Artifact], target: &str, archive: &Path) -> Result<()> {
    for name in [APACHE, "LICENSE-MIT"] {
        copy(&workspace_dir().join(name), &archive.join(name))?;
    }
    let options = ["--locked", "--filter-platform", target].map(String::from);
    let metadata = MetadataCommand::new().current_dir(workspace_dir()).other_options(options).exec()?;
    let linked = artifacts.iter().map(|artifact| &metadata[&artifact.package_id]);
    let others = linked.filter(|package| !metadata.workspace_members.contains(&package.id));
    let others =
        BTreeMap::from_iter(others.map(|package| (format!("{}-{}", package.name, package.version), package)));

    let (folder, mut index) = (archive.join("licenses"), HEAD.to_owned());
    for (name, package) in others {
        let licence = package.license.as_deref().with_context(|| format!("{name} names no licence"))?;
        copy_from_crate(package, licence, &folder.join(&name))?;
        index += &format!("{name}\t{licence}\t{}\n", package.repository.as_deref().unwrap_or("-"));
    }
    fs::write(folder.join("README.txt"), index)?;

    let sysroot = run(Command::new("rustc").args(["--print", "sysroot"]))?;
    let docs = Path::new(sysroot.trim()).join("share/doc/rust");
    for file in files(&docs.join("licenses"))?.into_iter().chain([docs.join("COPYRIGHT-library.html")]) {
        copy(&file, &folder.join("rust").join(file.strip_prefix(&docs)?))?;
    }
    Ok(())
}

fn copy_from_crate(package: &Package, licence: &str, folder: &Path) -> Result<()> {
    let root = package.manifest_path.parent().context("a manifest has a folder")?.as_std_path();
    let is_licence = |file: &PathBuf| {
        let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        NAMES.iter().any(|start| name.starts_with(start)) && !name.ends_with(".rs")
    };
    let found = Vec::from_iter(files(root)?.into_iter().filter(is_licence));
    if found.is_empty() {
        // Unlike most, this licence's text is the same for everybody.
        let is_apache =
            licence.split(" OR ").flat_map(|choice| choice.split('/')).any(|choice| choice == "Apache-2.0");
        ensure!(is_apache, "{} has no file with its licence, {licence}", package.name);
        return copy(&workspace_dir().join(APACHE), &folder.join(APACHE));
    }
    found.iter().try_for_each(|file| copy(file, &folder.join(file.strip_prefix(root)?)))
}

/// All that are in a folder, at any depth.
fn files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder).with_context(|| format!("cannot list {}", folder.display()))? {
        let path = entry?.path();
        found.extend(if path.is_dir() { files(&path)? } else { vec![path] });
    }
    Ok(found)
}
