//! No files of a crate import each other in a circle. A file may use what its parent module defines.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use jvmti_tests::workspace_dir;

use super::{is_at, sources, tokens};

type Module = Vec<String>;

/// Appends the paths of the `use` tree or the plain path that `tokens` start with, and gives what follows it.
fn expand<'a>(mut prefix: Module, mut tokens: &'a [String], paths: &mut Vec<Module>) -> &'a [String] {
    while tokens[0] != "{" {
        match tokens[0].as_str() {
            "crate" => prefix.clear(),
            "super" => drop(prefix.pop()),
            "self" => {}
            name => prefix.push(name.to_owned()),
        }
        if tokens[1] != "::" {
            paths.push(prefix);
            return &tokens[if tokens[1] == "as" { 3 } else { 1 }..];
        }
        tokens = &tokens[2..];
    }
    while tokens[0] != "}" {
        tokens = if tokens[1] == "}" { &tokens[1..] } else { expand(prefix.clone(), &tokens[1..], paths) };
    }
    &tokens[1..]
}

/// The paths in a file: those that it uses, and those that it re-exports.
fn paths(module: &Module, source: &str) -> [Vec<Module>; 2] {
    let (tokens, mut paths, mut at) = (tokens(source), [Vec::new(), Vec::new()], 1);
    while at < tokens.len() {
        let is_inline = ["crate", "super"].iter().any(|start| is_at(&tokens, at, &[start, "::"]));
        if tokens[at - 1] == "use" && tokens[at] != "<" || is_inline && tokens[at - 1] != "$" {
            let is_public = tokens[at - 1] == "use" && at > 1 && ["pub", ")"].contains(&&*tokens[at - 2]);
            at = tokens.len()
                - expand(module.clone(), &tokens[at..], &mut paths[usize::from(is_public)]).len();
        }
        at += 1;
    }
    paths
}

/// The file that defines what `path` names.
fn home<'a>(files: &'a BTreeMap<Module, [Vec<Module>; 2]>, path: &[String]) -> &'a Module {
    let (module, [_, exported]) =
        (0..=path.len()).rev().find_map(|len| files.get_key_value(&path[..len])).unwrap();
    let name = path.get(module.len());
    let export =
        exported.iter().find(|export| name.is_some() && export.last() == name && !path.starts_with(export));
    export.map_or(module, |export| home(files, export))
}

fn files_in_circles(sources: Vec<(PathBuf, String)>) -> Vec<String> {
    let read = |(path, source): (PathBuf, String)| {
        let names = path
            .with_extension("")
            .iter()
            .map(|name| name.to_string_lossy().into_owned())
            .collect::<Module>();
        let module: Module = names.into_iter().filter(|name| name != "mod" && name != "lib").collect();
        let paths = paths(&module, &source);
        (module, paths)
    };
    let files: BTreeMap<_, _> = sources.into_iter().map(read).collect();
    let imports = |module: &Module| -> Vec<&Module> {
        files[module][0]
            .iter()
            .map(|path| home(&files, path))
            .filter(|home| !module.starts_with(home))
            .collect()
    };
    let is_in_circle = |start: &&Module| {
        let (mut seen, mut next) = (BTreeSet::new(), imports(start));
        while let Some(module) = next.pop() {
            if seen.insert(module) {
                next.extend(imports(module));
            }
        }
        seen.contains(start)
    };
    files.keys().filter(is_in_circle).map(|module| module.join("/")).collect()
}

#[test]
fn no_file_is_in_one() {
    for name in ["jvmti-agent", "jvmti-classfile", "jvmti-core", "jvmti-macros", "jvmti-tools"] {
        let src = workspace_dir().join(name).join("src");
        let relative = |(path, source): (PathBuf, _)| (path.strip_prefix(&src).unwrap().to_owned(), source);
        assert_eq!(files_in_circles(sources(&src).into_iter().map(relative).collect()), [""; 0], "in {name}");
    }
}

#[test]
fn one_is_seen_through_a_group_a_reexport_and_a_plain_path() {
    let files = [
        ("lib.rs", "pub use x::b::Thing;"),
        ("a.rs", "use crate::{Other as _, Thing,};"),
        ("x/mod.rs", "use self::d::Child;"),
        ("x/b.rs", "use super::{c::{self, f}, Parent};"),
        ("x/c.rs", "fn f() { crate::a::g(); }"),
        ("x/d.rs", "use super::Parent; use crate::a;"),
    ];
    assert_eq!(
        files_in_circles(files.map(|(path, text)| (path.into(), text.to_owned())).into()),
        ["a", "x/b", "x/c"]
    );
}
