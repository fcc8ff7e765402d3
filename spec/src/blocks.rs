//! The syntax that all spec files share: an unindented heading, then indented `key value` lines.

use std::fmt;

/// A mistake in a spec file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SpecError {
    at: Place,
    cause: String,
}

impl fmt::Display for SpecError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}", self.at.file, self.at.line, self.cause)
    }
}

impl std::error::Error for SpecError {}

pub(crate) type Result<T> = std::result::Result<T, SpecError>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    file: &'static str,
    pub(crate) line: usize,
}

impl Place {
    pub(crate) fn start(file: &'static str) -> Self {
        Self { file, line: 1 }
    }

    pub(crate) fn error(self, cause: impl Into<String>) -> SpecError {
        SpecError { at: self, cause: cause.into() }
    }
}

/// One line, split after its first word.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Line<'a> {
    pub(crate) at: Place,
    pub(crate) key: &'a str,
    pub(crate) value: &'a str,
}

impl Line<'_> {
    /// Looks the line's value up among `choices`.
    pub(crate) fn choice<T: Copy>(&self, choices: &[(&str, T)]) -> Result<T> {
        choices.iter().find(|(word, _)| *word == self.value).map(|(_, value)| *value).ok_or_else(|| {
            let words: Vec<_> = choices.iter().map(|(word, _)| *word).collect();
            self.at.error(format!("`{}` is one of {}, not `{}`", self.key, words.join(", "), self.value))
        })
    }
}

/// A heading and the indented lines under it.
#[derive(Debug)]
pub(crate) struct Block<'a> {
    pub(crate) head: Line<'a>,
    pub(crate) lines: Vec<Line<'a>>,
}

impl<'a> Block<'a> {
    /// Splits a heading of the form `kind NUMBER Name`.
    pub(crate) fn number_and_name(&self) -> Result<(u32, &'a str)> {
        let (number, name) = split_word(self.head.value);
        match number.parse() {
            Ok(number) if is_identifier(name) => Ok((number, name)),
            _ => Err(self.head.at.error(format!("expected `{} NUMBER Name`", self.head.key))),
        }
    }

    /// Refuses any key that is not in `known`.
    pub(crate) fn allow(&self, known: &[&str]) -> Result<()> {
        match self.lines.iter().find(|line| !known.contains(&line.key)) {
            Some(line) => {
                Err(line.at.error(format!("unknown key `{}`; the keys are: {}", line.key, known.join(", "))))
            }
            None => Ok(()),
        }
    }

    pub(crate) fn all(&self, key: &'static str) -> impl Iterator<Item = Line<'a>> {
        self.lines.iter().copied().filter(move |line| line.key == key)
    }

    pub(crate) fn optional(&self, key: &'static str) -> Result<Option<Line<'a>>> {
        let mut lines = self.all(key);
        let first = lines.next();
        match lines.next() {
            Some(second) => Err(second.at.error(format!("`{key}` is given twice"))),
            None => Ok(first),
        }
    }

    pub(crate) fn required(&self, key: &'static str) -> Result<Line<'a>> {
        self.optional(key)?.ok_or_else(|| self.head.at.error(format!("`{}` lacks `{key}`", self.head.value)))
    }
}

pub(crate) fn split_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

pub(crate) fn is_identifier(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// Rust's keywords, and the names that generated code has for its own variables.
const TAKEN: &str = "abstract args as async await become box break const continue crate do dyn else enum env extern \
    false final fn for gen handler if impl in jvmti jvmti_env let loop macro match mod move mut override path priv pub ref return \
    self static struct super trait true try type typeof unsafe unsized use virtual where while yield";

/// Refuses a parameter's name that would not compile.
pub(crate) fn check_name(name: &str, line: Line<'_>) -> Result<()> {
    if TAKEN.split(' ').any(|taken| taken == name) {
        return Err(line
            .at
            .error(format!("`{name}` cannot name a parameter: the generated Rust has another use for it")));
    }
    Ok(())
}

/// Reads `text`, skipping blank lines and lines that start with `#`.
pub(crate) fn parse<'a>(file: &'static str, text: &'a str) -> Result<Vec<Block<'a>>> {
    let mut blocks: Vec<Block<'a>> = Vec::new();
    for (index, raw) in text.trim_start_matches('\u{feff}').lines().enumerate() {
        let content = raw.trim();
        if content.is_empty() || content.starts_with('#') {
            continue;
        }
        let (key, value) = split_word(content);
        let line = Line { at: Place { file, line: index + 1 }, key, value };
        if raw.starts_with(char::is_whitespace) {
            let block = blocks.last_mut().ok_or_else(|| line.at.error("an indented line needs a heading"))?;
            block.lines.push(line);
        } else {
            blocks.push(Block { head: line, lines: Vec::new() });
        }
    }
    Ok(blocks)
}
