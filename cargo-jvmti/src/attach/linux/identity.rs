//! What a JVM runs, found out without disturbing it.

use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use super::paths::{READ, list, open_at, ordinary};
use super::process::Jvm;
use crate::attach::counters::Counters;
use crate::attach::launch::main_class;

impl Jvm {
    /// The main class, the jar or the source file.
    pub fn main_class(&self) -> Option<String> {
        main_class(&self.counters(), &self.arguments())
    }

    /// Such as `21.0.2`.
    pub fn version(&self) -> Option<String> {
        self.counters().text("java.property.java.version").or_else(|| {
            let maps = self.maps()?;
            let line = maps.lines().find(|line| line.ends_with("/libjvm.so"))?;
            let library = self.own_path(Path::new(&line[line.find('/')?..]));
            let release = library.ancestors().find_map(|folder| self.open(&folder.join("release")).ok())?;
            let release = io::read_to_string(release.take(1 << 16)).ok()?;
            Some(
                release
                    .lines()
                    .find_map(|line| line.strip_prefix("JAVA_VERSION="))?
                    .trim_matches('"')
                    .to_owned(),
            )
        })
    }

    pub(super) fn counters(&self) -> Counters {
        let read = || {
            let (tmp, maps) = (self.open_folder(Path::new("/tmp")).ok()?, self.maps());
            // A killed JVM with the same id may have left its file behind.
            let is_mapped = |name: &str| {
                maps.as_ref().is_none_or(|maps| maps.contains(&format!("/{name}/{}\n", self.own_pid)))
            };
            let find = || {
                let names =
                    list(&tmp)?.into_iter().filter(|name| name.starts_with("hsperfdata_") && is_mapped(name));
                let open = |name| ordinary(open_at(open_at(&tmp, name, READ, 0)?, &self.own_pid, READ, 0)?);
                let mut files = names.flat_map(open);
                Ok(files.find(|file| file.metadata().is_ok_and(|file| file.uid() == self.user.uid.as_raw())))
            };
            Counters::read(self.user.run(find).ok()??)
        };
        read().unwrap_or_default()
    }
}
