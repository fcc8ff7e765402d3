//! From the path in an option to the names of files: `~`, `%p`, `%t`, `%n`, `keep`, and a name that is taken.

use std::collections::VecDeque;
use std::ffi::OsStr;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{env, fs, process};

use jvmti_agent::{Context, Error, Options, Result};

use super::claim::Claim;
use super::place::{Place, resolve};
use super::{JCMD_ADVICE, say};

/// The path that an option names, with `%p` as the process id. It is absolute, since messages name it.
pub(crate) fn path(option: &str, text: &str) -> Result<PathBuf> {
    if text.is_empty() {
        return Err(Error::msg(format!("`{option}` needs a path, as in `{option}=FILE`; {JCMD_ADVICE}")));
    }
    let path = PathBuf::from(text.replace("%p", &process::id().to_string()));
    Ok(std::path::absolute(match path.strip_prefix("~") {
        Ok(rest) => env::home_dir().context("`~` has no meaning: the JVM has no home folder")?.join(rest),
        Err(_) => path,
    })?)
}

/// Where the options want a tool's output.
#[derive(Debug)]
pub(crate) struct Destination {
    pub(super) path: PathBuf,
    every: Option<Duration>,
    keep: Option<NonZeroUsize>,
}

impl Destination {
    pub(crate) fn read(option: &str, text: &str, options: &Options) -> Result<Self> {
        let (path, every, keep) = (path(option, text)?, options.duration("every")?, options.value("keep")?);
        if Path::new(text).parent().is_some_and(|folder| varies(folder.as_os_str())) {
            return Err(Error::msg(format!(
                "`{option}` takes %t and %n in the file's name, not in a folder's"
            )));
        }
        if keep.is_some() && !(every.is_some() && varies(name_of(&path))) {
            return Err(Error::msg(format!("`keep` needs `every`, and %t or %n in the name for `{option}`")));
        }
        Ok(Self { path, every, keep })
    }

    /// One file for the tool's whole life.
    pub(crate) fn single(path: PathBuf) -> Self {
        Self { path, every: None, keep: None }
    }

    /// Takes the path, or the same with the process id if another process has it.
    pub(super) fn claim(mut self) -> Result<(Names, Claim)> {
        let wanted = self.path.clone();
        // Processes in different containers may have one id.
        for attempt in 0..100 {
            let is_shared = matches!(Place::of(&self.path), Place::Shared);
            if let Some(claim) = Claim::take(&resolve(&self.path), is_shared)? {
                if attempt > 0 {
                    let (wanted, own) = (wanted.display(), self.path.display());
                    say(format_args!("another process writes {wanted}, so this one writes {own}"));
                }
                return Ok((Names::new(self), claim));
            }
            let count = if attempt == 0 { String::new() } else { format!("-{attempt}") };
            self.path = beside(&wanted, &format!("{}{count}", process::id()));
        }
        Err(Error::msg(format!("other processes write {} and the names beside it", wanted.display())))
    }
}

/// The file of the present period, and those before it.
#[derive(Debug)]
pub(super) struct Names {
    destination: Destination,
    number: u64,
    time: SystemTime,
    written: VecDeque<PathBuf>,
}

impl Names {
    pub(super) fn new(destination: Destination) -> Self {
        let number = last_number(&destination.path).unwrap_or(0).saturating_add(1);
        let mut names = Self { destination, number, time: SystemTime::now(), written: VecDeque::new() };
        names.skip_taken();
        names
    }

    /// Whether each period has its own file.
    pub(super) fn is_series(&self) -> bool {
        self.destination.every.is_some() && varies(name_of(&self.destination.path))
    }

    pub(super) fn current(&self) -> PathBuf {
        let (path, name) = (&self.destination.path, name_of(&self.destination.path));
        if !varies(name) {
            return path.clone();
        }
        let format = if self.tick().as_secs() == 0 {
            humantime::format_rfc3339_millis
        } else {
            humantime::format_rfc3339_seconds
        };
        let time = format(self.time).to_string().replace(['-', ':'], "");
        path.with_file_name(
            name.to_string_lossy().replace("%t", &time).replace("%n", &self.number.to_string()),
        )
    }

    /// The current file exists now, so the oldest may have to go.
    pub(super) fn note_written(&mut self) {
        let (Some(keep), current) = (self.destination.keep, self.current()) else { return };
        if self.written.back() != Some(&current) {
            self.written.push_back(current);
        }
        for old in self.written.drain(..self.written.len().saturating_sub(keep.get())) {
            // Someone may have taken it away already.
            let _ = fs::remove_file(old);
        }
    }

    pub(super) fn begin_period(&mut self) {
        (self.number, self.time) = (self.number.saturating_add(1), SystemTime::now());
        self.skip_taken();
    }

    /// Two periods may begin within one tick, and a clock may be set back.
    fn skip_taken(&mut self) {
        let has_time = name_of(&self.destination.path).to_string_lossy().contains("%t");
        while has_time && self.current().symlink_metadata().is_ok() {
            self.time += self.tick();
        }
    }

    /// The smallest step of `%t`.
    fn tick(&self) -> Duration {
        let is_quick = self.destination.every.is_some_and(|every| every.as_secs() == 0);
        Duration::from_millis(if is_quick { 1 } else { 1000 })
    }
}

fn name_of(path: &Path) -> &OsStr {
    path.file_name().unwrap_or_default()
}

fn varies(name: &OsStr) -> bool {
    ["%t", "%n"].iter().any(|mark| name.to_string_lossy().contains(mark))
}

/// The highest `%n` that an earlier run has left. With `%t`, names differ anyway.
fn last_number(path: &Path) -> Option<u64> {
    let pattern = name_of(path).to_str()?;
    let (before, after) = pattern.split_once("%n")?;
    let numbers = fs::read_dir(path.parent()?).ok()?.filter_map(|entry| {
        let name = entry.ok()?.file_name().into_string().ok()?;
        let rest = name.strip_prefix(before)?;
        let fits = |digits: &&str| rest[digits.len()..] == after.replace("%n", digits);
        (1..=rest.len()).filter_map(|end| rest.get(..end)).find(fits)?.parse().ok()
    });
    numbers.max()
}

/// `a.svg` as `a.WORD.svg`, and `a.pb.gz` as `a.WORD.pb.gz`.
pub(super) fn beside(path: &Path, word: &str) -> PathBuf {
    let name = name_of(path).to_string_lossy();
    let dot = |end: usize| name[..end].rfind('.').filter(|&dot| dot > 0);
    let at = dot(name.len()).map_or(name.len(), |last| {
        dot(last).filter(|_| name[last..].eq_ignore_ascii_case(".gz")).unwrap_or(last)
    });
    path.with_file_name(format!("{}.{word}{}", &name[..at], &name[at..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_beside_another_keeps_its_format() {
        let names = ["a.svg", "my.app.json", "a.pb.gz", "a.b.PB.GZ", "map", ".map", "a.gz"];
        assert_eq!(
            names.map(|name| beside(Path::new(name), "7").display().to_string()),
            ["a.7.svg", "my.app.7.json", "a.7.pb.gz", "a.b.7.PB.GZ", "map.7", ".map.7", "a.7.gz"]
        );
    }
}
