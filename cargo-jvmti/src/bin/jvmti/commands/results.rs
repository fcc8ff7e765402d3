//! Brings the files that a tool writes inside the JVM's container to where the operator is.

use std::collections::{HashMap, VecDeque};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

use anyhow::{Context, Result};
use cargo_jvmti::attach::{Folder, Jvm, host};

#[derive(Debug)]
pub(super) struct Results {
    /// Its name may have `%t` or `%n`, which the tool fills in.
    path: PathBuf,
    name: String,
    /// Whether a file grows while it is the newest. Any other appears whole.
    is_stream: bool,
    keep: Option<NonZeroUsize>,
    /// The files that are still inside, as they were when they were fetched.
    fetched: HashMap<String, SystemTime>,
    kept: VecDeque<PathBuf>,
    pub(super) is_empty: bool,
}

impl Results {
    /// Refuses a path that cannot be written, and changes no file.
    pub(super) fn new(jvm: &Jvm, path: &Path, is_stream: bool, keep: Option<NonZeroUsize>) -> Result<Self> {
        host::probe(jvm, path).with_context(|| cannot_write(path))?;
        let name = path.file_name().and_then(|name| name.to_str());
        let name = name.with_context(|| format!("{} needs a name in UTF-8", path.display()))?.to_owned();
        let (fetched, kept) = Default::default();
        Ok(Self { path: path.to_owned(), name, is_stream, keep, fetched, kept, is_empty: true })
    }

    /// The file's name, which is the same inside.
    pub(super) fn name(&self) -> &str {
        &self.name
    }

    /// The last file that an earlier run has left here. A tool that finds it in its own folder counts on from there.
    pub(super) fn last_of_series(&self) -> Option<String> {
        let here = fs::read_dir(Path::new(".").join(&self.path).parent()?).ok()?.flatten();
        let names = here.filter_map(|entry| entry.file_name().into_string().ok());
        names
            .filter(|name| *name != self.name && fits(&self.name, name))
            .max_by_key(|name| (name.len(), name.clone()))
    }

    /// Copies the finished files that are new or have changed, and gives their paths.
    pub(super) fn fetch(&mut self, jvm: &Jvm, folder: &Folder, is_last: bool) -> Result<Vec<PathBuf>> {
        let mut files = folder.files().context("cannot list the tool's files")?;
        files.retain(|(_, name)| fits(&self.name, name));
        self.fetched.retain(|fetched, _| files.iter().any(|(_, name)| name == fetched));
        let mut written = Vec::new();
        for (index, (changed, name)) in files.iter().enumerate() {
            let is_newest = index + 1 == files.len();
            if self.fetched.get(name) == Some(changed) {
                if !is_newest {
                    let _ = folder.remove(name);
                }
            } else if is_last || !(is_newest && self.is_stream) {
                let mut file = match folder.open(name) {
                    // The tool keeps only so many.
                    Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                    opened => opened.with_context(|| format!("cannot read the tool's {name}"))?,
                };
                let path = self.path.with_file_name(name);
                host::create(jvm, &path, false)
                    .and_then(|mut copy| io::copy(&mut file, &mut copy))
                    .with_context(|| cannot_write(&path))?;
                self.fetched.insert(name.clone(), *changed);
                self.is_empty = false;
                self.drop_oldest(jvm, &path);
                written.push(path);
            }
        }
        Ok(written)
    }

    fn drop_oldest(&mut self, jvm: &Jvm, newest: &Path) {
        let Some(keep) = self.keep.filter(|_| !self.kept.iter().any(|kept| kept == newest)) else { return };
        self.kept.push_back(newest.to_owned());
        if self.kept.len() > keep.get()
            && let Some(oldest) = self.kept.pop_front()
        {
            // The operator may have moved it.
            let _ = host::remove(jvm, &oldest);
        }
    }
}

pub(super) fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

/// Whether the tool can have made `name` of `template`. The JVM's user must not choose a name on the host.
fn fits(template: &str, name: &str) -> bool {
    let Some(at) = ["%t", "%n"].iter().filter_map(|field| template.find(field)).min() else {
        return template == name;
    };
    let Some(rest) =
        name.strip_prefix(&template[..at]).filter(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
    else {
        return false;
    };
    let longest = rest.bytes().take_while(|byte| b"0123456789TZ:._-".contains(byte)).count();
    (1..=longest).any(|length| fits(&template[at + 2..], &rest[length..]))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_number_or_a_time_fills_a_field() {
        for (template, name, fits) in [
            ("a.svg", "a.svg", true),
            ("a.svg", "a.svg.7.part", false),
            ("a-%n.svg", "a-12.svg", true),
            ("%t-%n.svg", "2026-01-02T03-04-05Z-1.svg", true),
            ("a-%n.svg", "a-.svg", false),
            ("%n", ".profile", false),
            ("%t.svg", "1logo.svg", false),
        ] {
            assert_eq!(super::fits(template, name), fits, "{name}");
        }
    }
}
