//! A line of a source file, as in `Shop.java:9` or `com/acme/Shop.java:9`.

use super::ClassFacts;
use super::grammar::Checked;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    /// Each after a dot.
    folders: String,
    file: String,
    pub(crate) line: u16,
}

/// The path and the number.
pub(crate) const fn divide_place(place: &str) -> Checked<(&str, u16)> {
    const FORM: &str = "a line is a source file and a number, as in `Shop.java:9`";
    let place = place.trim_ascii();
    let mut path = place.as_bytes();
    while let [rest @ .., b'0'..=b'9'] = path {
        path = rest;
    }
    let number = place.split_at(path.len()).1;
    let [path @ .., b':'] = path.trim_ascii_end() else { return Err(FORM) };
    let mut stem = path;
    while let [rest @ .., last] = stem
        && !matches!(last, b'.' | b'/' | b'\\')
    {
        stem = rest;
    }
    match (stem, u16::from_str_radix(number, 10)) {
        ([.., _, b'.'], Ok(line @ 1..)) if stem.len() < path.len() => {
            Ok((place.split_at(path.len()).0.trim_ascii(), line))
        }
        ([.., _, b'.'], _) if !number.is_empty() => Err("a class file numbers its lines from 1 to 65535"),
        _ => Err(FORM),
    }
}

impl Place {
    pub(super) fn parse(text: &str) -> Checked<Self> {
        let (path, line) = divide_place(text)?;
        let mut names = path.split(['/', '\\']).filter(|name| !name.is_empty() && *name != ".");
        let file = names.next_back().unwrap_or_default().to_owned();
        Ok(Self { folders: names.flat_map(|name| [".", name]).collect(), file, line })
    }

    /// The folders may be the end of the package, or have more before it, as `src/main/java` is.
    pub(super) fn may_be_in(&self, class: &ClassFacts) -> bool {
        let package = class.name.rsplit_once('.').map_or(String::new(), |(package, _)| format!(".{package}"));
        class.source_file.as_ref().is_none_or(|file| *file == self.file)
            && (package.ends_with(&self.folders) || self.folders.ends_with(&package))
    }
}
