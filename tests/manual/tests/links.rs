//! Each link between the repository's pages leads to a file, and to a heading in it.

use std::fs;
use std::path::{Path, PathBuf};

fn pages() -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let folders = [root.join("docs"), root.join("tests"), root];
    let files = folders.iter().flat_map(|folder| fs::read_dir(folder).unwrap());
    files.map(|file| file.unwrap().path()).filter(|path| path.extension() == Some("md".as_ref())).collect()
}

/// A page without its blocks of code.
fn prose(page: &Path) -> String {
    fs::read_to_string(page).unwrap().split("\n```").step_by(2).collect()
}

fn anchor(heading: &str) -> String {
    let words = heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
    words.chars().filter(|&c| c.is_alphanumeric() || c == '-' || c == '_').collect()
}

fn leads_somewhere(page: &Path, link: &str) -> bool {
    let (file, fragment) = link.split_once('#').unwrap_or((link, ""));
    let target = if file.is_empty() { page.to_owned() } else { page.with_file_name(file) };
    let is_its_heading = |line: &str| line.starts_with('#') && anchor(line) == fragment;
    target.exists() && (fragment.is_empty() || prose(&target).lines().any(is_its_heading))
}

#[test]
fn no_link_is_broken() {
    let mut links = Vec::new();
    for page in pages() {
        for rest in prose(&page).split("](").skip(1) {
            links.push((page.clone(), rest.split_once(')').unwrap().0.to_owned()));
        }
    }
    assert!(!links.is_empty());
    links.retain(|(page, link)| !link.starts_with("https://") && !leads_somewhere(page, link));
    assert!(links.is_empty(), "{links:#?}");
}
