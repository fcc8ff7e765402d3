//! Each folder of the library crates uses only those below it, by import or by a call of a `Jvmti` method.

mod circles;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use jvmti_tests::workspace_dir;

/// From the bottom up.
const LAYERS: [(&str, &[&str]); 3] = [
    ("jvmti-classfile", &["parse", "analyze", "weave"]),
    ("jvmti-core", &["sys", "types", "diagnostics", "events", "listeners", "vm", "instrumentation"]),
    (
        "jvmti-agent",
        &[
            "syntax",
            "env",
            "functions",
            "values",
            "events",
            "notification",
            "listener",
            "subscriptions",
            "instrumentation",
            "sampling",
            "agent",
            "host",
            "testing",
        ],
    ),
];

/// The words and punctuation of a file, without its comments, its tests, and the `pub use` that forms public paths.
fn tokens(source: &str) -> Vec<String> {
    let source = source.split("#[cfg(test)]\nmod tests {").next().unwrap_or_default();
    let code: Vec<_> = source.lines().filter_map(|line| line.split("//").next()).collect();
    let spaced: String = (code.join("\n").replace("::", "\u{2237}").chars())
        .flat_map(|c| if c.is_alphanumeric() || c == '_' { vec![c] } else { vec![' ', c, ' '] })
        .collect();
    spaced.split_whitespace().map(|token| token.replace('\u{2237}', "::")).collect()
}

fn is_at(tokens: &[String], index: usize, pattern: &[&str]) -> bool {
    tokens.get(index..index + pattern.len()).is_some_and(|found| found == pattern)
}

/// The first name of each path that starts with `crate::`, except in a `pub use`.
fn imported(tokens: &[String]) -> BTreeSet<&str> {
    let mut names = BTreeSet::new();
    for index in (0..tokens.len()).filter(|&index| is_at(tokens, index, &["crate", "::"])) {
        if index >= 2 && is_at(tokens, index - 2, &["pub", "use"]) {
            continue;
        }
        let rest = &tokens[index + 2..];
        if rest[0] == "{" {
            let group = rest.windows(2).take_while(|pair| pair[1] != ";");
            names.extend(group.filter(|pair| pair[0] == "{" || pair[0] == ",").map(|pair| pair[1].as_str()));
        } else {
            names.insert(rest[0].as_str());
        }
    }
    names
}

/// The methods in the file's `impl Jvmti` blocks.
fn methods(source: &str) -> Vec<String> {
    let blocks = source.split("\nimpl Jvmti {").skip(1).filter_map(|rest| rest.split("\n}\n").next());
    let tokens: Vec<_> = blocks.flat_map(tokens).collect();
    tokens.windows(2).filter(|pair| pair[0] == "fn").map(|pair| pair[1].clone()).collect()
}

/// The methods that are called on a `jvmti`, or on `self` in an `impl Jvmti` block.
fn called(source: &str) -> BTreeSet<String> {
    let on = |receiver: &str, source: &str| -> Vec<String> {
        let tokens = tokens(&source.replace("jvmti()", "jvmti"));
        let calls = tokens.windows(4).filter(|call| call[0] == receiver && call[1] == "." && call[3] == "(");
        calls.map(|call| call[2].clone()).collect()
    };
    let blocks = source.split("\nimpl Jvmti {").skip(1).filter_map(|rest| rest.split("\n}\n").next());
    blocks.flat_map(|block| on("self", block)).chain(on("jvmti", source)).collect()
}

fn sources(folder: &Path) -> Vec<(PathBuf, String)> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let read = |path: PathBuf| match fs::read_to_string(&path) {
        Ok(source) => vec![(path, source)],
        Err(_) => sources(&path),
    };
    entries.filter(|path| !path.ends_with("tests.rs")).flat_map(read).collect()
}

/// What each file of `layers` takes from a layer above its own.
fn violations(root: &str, layers: &[(&str, Vec<(PathBuf, String)>)]) -> Vec<String> {
    let mut names: BTreeMap<String, usize> = BTreeMap::new();
    let mut functions = BTreeMap::new();
    for (level, (layer, files)) in layers.iter().enumerate() {
        names.insert((*layer).to_owned(), level);
        let root = root.replace("\npub use crate::", "\npub use ");
        for export in root.split(&format!("\npub use {layer}::")).skip(1) {
            let tokens = tokens(&format!("{};", export.split(';').next().unwrap()));
            let last = tokens.windows(2).filter(|pair| [",", "}", ";"].contains(&pair[1].as_str()));
            names.extend(last.filter(|pair| pair[0].len() > 1).map(|pair| (pair[0].clone(), level)));
        }
        functions.extend(files.iter().flat_map(|(_, source)| methods(source)).map(|name| (name, level)));
    }
    let mut found = Vec::new();
    for (level, (_, files)) in layers.iter().enumerate() {
        for (path, source) in files {
            let (tokens, called) = (tokens(source), called(source));
            let imports = imported(&tokens).into_iter().map(|name| (name, names.get(name)));
            let calls = called.iter().map(|name| (name.as_str(), functions.get(name)));
            for (name, home) in imports.chain(calls) {
                if let Some(&home) = home.filter(|&&home| home > level) {
                    found.push(format!("{} uses `{name}` of {}", path.display(), layers[home].0));
                }
            }
        }
    }
    found
}

#[test]
fn no_folder_uses_one_above_it() {
    let mut found = Vec::new();
    for (name, layers) in LAYERS {
        let src = workspace_dir().join(name).join("src");
        let folders =
            fs::read_dir(&src).unwrap().map(|entry| entry.unwrap()).filter(|entry| entry.path().is_dir());
        let folders: BTreeSet<_> = folders.map(|entry| entry.file_name().into_string().unwrap()).collect();
        assert_eq!(folders, layers.iter().map(|&layer| layer.to_owned()).collect(), "the layers of {name}");
        let layers: Vec<_> = layers.iter().map(|&layer| (layer, sources(&src.join(layer)))).collect();
        found.extend(violations(&fs::read_to_string(src.join("lib.rs")).unwrap(), &layers));
    }
    assert!(found.is_empty(), "{}", found.join("\n"));
}

#[test]
fn an_import_a_reexport_and_a_method_call_are_each_seen() {
    let low = "use crate::{Own, Thing};\nuse crate::high::other;\npub use crate::high::Path;\n\
        fn f(jvmti: &Jvmti) { jvmti.above() } // jvmti.unused()";
    let high = "\nimpl Jvmti {\n    fn above(&self) {}\n    fn unused(&self) {}\n}\n";
    let layers =
        [("low", low), ("high", high)].map(|(name, text)| (name, vec![(name.into(), text.to_owned())]));
    let found = violations("\npub use low::Own;\npub use high::things::{Thing};", &layers);
    assert_eq!(found, ["Thing", "high", "above"].map(|name| format!("low uses `{name}` of high")));
}
