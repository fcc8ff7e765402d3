//! Finds what the crate being compiled calls `jvmti-agent`.
//!
//! `proc-macro-crate` does the same, but takes three times as long to compile, and starts cargo to do it.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::{env, fs};

use toml::de::{DeTable, DeValue};

const PACKAGE: &str = "jvmti-agent";

/// What Cargo.toml says of the crate's dependencies.
#[derive(Clone, Debug)]
pub(super) struct Dependencies {
    /// The name that it gives `jvmti-agent`, if that is one of them.
    pub(super) framework: Option<String>,
    /// The names of all, and of the package itself.
    pub(super) names: Vec<String>,
}

pub(super) fn dependencies() -> Option<Dependencies> {
    // An editor keeps the macros loaded across crates and edits, so the answer is kept with its inputs.
    static LAST: Mutex<Option<(PathBuf, String, Option<Dependencies>)>> = Mutex::new(None);

    let dir = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR")?);
    let text = read(&dir)?;
    let mut last = LAST.lock().unwrap_or_else(PoisonError::into_inner);
    match &*last {
        Some((last_dir, last_text, found)) if *last_dir == dir && *last_text == text => found.clone(),
        _ => {
            let found = find(&dir, &text, &read);
            last.insert((dir, text, found)).2.clone()
        }
    }
}

fn read(dir: &Path) -> Option<String> {
    fs::read_to_string(dir.join("Cargo.toml")).ok()
}

fn find(dir: &Path, text: &str, read: &dyn Fn(&Path) -> Option<String>) -> Option<Dependencies> {
    let manifest = parse(text)?;
    let scopes = [&manifest].into_iter().chain(entries(&manifest, "target").map(|(_, target)| target));
    let dependencies: Vec<_> = ["dependencies", "dev-dependencies"]
        .into_iter()
        .flat_map(|kind| scopes.clone().flat_map(move |scope| entries(scope, kind)))
        .collect();
    let own =
        [["package", "name"], ["lib", "name"]].into_iter().filter_map(|keys| at(&manifest, &keys)?.as_str());
    let all: Vec<_> = dependencies.iter().map(|(name, _)| *name).chain(own).collect();
    let names = all.iter().map(|name| name.replace('-', "_")).collect();
    if dependencies.iter().any(|(name, _)| *name == PACKAGE) {
        return Some(Dependencies { framework: Some(PACKAGE.replace('-', "_")), names });
    }

    let root_text = workspace_manifest(dir, &manifest, read);
    let root = root_text.as_deref().and_then(parse);
    let is_framework = |name, dependency| {
        let package = match at(dependency, &["workspace"]) {
            Some(_) => at(root.as_ref()?, &["workspace", "dependencies", name, "package"]),
            None => at(dependency, &["package"]),
        };
        Some(package?.as_str()? == PACKAGE)
    };
    let renamed = dependencies.iter().find(|(name, value)| is_framework(name, value) == Some(true));
    Some(Dependencies { framework: renamed.map(|(name, _)| name.replace('-', "_")), names })
}

fn workspace_manifest(
    dir: &Path,
    manifest: &DeValue<'_>,
    read: &dyn Fn(&Path) -> Option<String>,
) -> Option<String> {
    if let Some(root) = at(manifest, &["package", "workspace"]) {
        return read(&dir.join(root.as_str()?));
    }
    let is_root = |text: &String| parse(text).is_some_and(|manifest| manifest.get("workspace").is_some());
    dir.ancestors().filter_map(read).find(is_root)
}

fn parse(text: &str) -> Option<DeValue<'_>> {
    DeTable::parse(text).ok().map(|table| DeValue::Table(table.into_inner()))
}

fn at<'a>(value: &'a DeValue<'a>, keys: &[&str]) -> Option<&'a DeValue<'a>> {
    keys.iter().try_fold(value, |value, key| Some(value.get(*key)?.get_ref()))
}

fn entries<'a>(
    value: &'a DeValue<'a>,
    key: &'static str,
) -> impl Iterator<Item = (&'a str, &'a DeValue<'a>)> + Clone {
    let table = at(value, &[key]).and_then(DeValue::as_table);
    let entries = table.into_iter().flatten().map(|(name, value)| (&**name.get_ref(), value.get_ref()));
    entries.collect::<Vec<_>>().into_iter()
}

#[cfg(test)]
mod tests {
    use super::*;

    const ROOT: &str = "[workspace.dependencies]
        shared = { package = 'jvmti-agent', version = '0.1' }
        other = { package = 'jvmti-core', version = '0.1' }
        log = '0.4'";

    fn name_in(text: &str) -> Option<String> {
        find(Path::new("/root/crates/member"), text, &|dir| match dir {
            _ if dir == Path::new("/root") => Some(ROOT.to_owned()),
            _ if dir == Path::new("/root/crates") => Some("package.name = 'between'".to_owned()),
            _ if dir == Path::new("/beside") => Some(ROOT.replace("shared", "aside")),
            _ if dir == Path::new("/root/crates/member") => Some(text.to_owned()),
            _ => None,
        })?
        .framework
    }

    #[test]
    fn every_way_to_rename_is_found() {
        for (text, name) in [
            ("[dependencies]\nlog = '0.4'\nmy-agent = { package = 'jvmti-agent' }", "my_agent"),
            ("[dependencies.\"agent\"]\npackage = \"jvmti-agent\"", "agent"),
            ("[dependencies]\njvmti-agent = '0.1'\nearlier = { package = 'jvmti-agent' }", "jvmti_agent"),
            ("[dev-dependencies]\nagent.package = 'jvmti-agent'", "agent"),
            ("[target.'cfg(unix)'.dependencies]\nagent.package = 'jvmti-agent'", "agent"),
            (
                "[dependencies]\nlog.workspace = true\nother.workspace = true\nshared.workspace = true",
                "shared",
            ),
            ("package.workspace = '/beside'\ndependencies.aside.workspace = true", "aside"),
            ("workspace.dependencies.own.package = 'jvmti-agent'\ndependencies.own.workspace = true", "own"),
            ("dev-dependencies.a.package = 'jvmti-agent'\ndependencies.b.package = 'jvmti-agent'", "b"),
        ] {
            assert_eq!(name_in(text).as_deref(), Some(name), "{text}");
        }
    }

    #[test]
    fn anything_else_is_no_dependency() {
        for text in [
            "",
            "not toml",
            "package.name = 'jvmti-agent'",
            "[dependencies]\n# agent = { package = 'jvmti-agent' }\nshared = '1'",
            "[build-dependencies]\nagent.package = 'jvmti-agent'",
        ] {
            assert_eq!(name_in(text), None, "{text}");
        }
    }
}
