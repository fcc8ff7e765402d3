//! An agent's options.

#![forbid(unsafe_code)]

#[cfg(feature = "serde")]
mod de;
mod syntax;
#[cfg(test)]
mod tests;

use std::any::type_name;
use std::fmt::Display;
use std::str::FromStr;
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use jvmti_core::__private::IgnorePoison;

use self::syntax::{Item, shown, split};
use super::duration;
use crate::{Error, Result};

const MAX_BYTES: usize = 65_536;

const JCMD_ADVICE: &str = "jcmd cuts options at the first `=` unless they are quoted twice: '\"a=1,b=2\"'";

/// The options that an agent was given, such as `file=out.txt,verbose`.
///
/// Items are separated by commas outside parentheses, and spaces around keys and values are dropped. A value in `"`
/// or `'` is taken as it stands, commas included; there are no escapes. The text is UTF-8 of at most 65,536 bytes.
///
/// Read every option in [`Agent::load`](crate::Agent::load): afterwards, a key that no exported agent asked for
/// fails the load.
#[derive(Debug)]
pub struct Options {
    text: String,
    items: Vec<Item>,
    /// Why `items` ends early.
    syntax_error: Option<Error>,
    usage: Mutex<Usage>,
}

/// What the agents have done with the options.
#[derive(Debug, Default)]
struct Usage {
    /// Sorted, and each once.
    asked: Vec<String>,
    has_own_syntax: bool,
    /// Whether another part of the agent may yet ask for a key.
    are_others_expected: bool,
    bad_flag: Option<Error>,
}

impl Usage {
    fn note(&mut self, key: &str) {
        if let Err(place) = self.asked.binary_search_by_key(&key, String::as_str) {
            self.asked.insert(place, key.to_owned());
        }
    }
}

impl Options {
    pub(crate) fn from_bytes(bytes: &[u8]) -> Result<Self> {
        if bytes.len() > MAX_BYTES {
            let length = bytes.len();
            return Err(Error::msg(format_args!(
                "the options are {length} bytes long; the limit is {MAX_BYTES}"
            )));
        }
        let text = str::from_utf8(bytes).map_err(|error| {
            let (valid, rest) = bytes.split_at(error.valid_up_to());
            let item = String::from_utf8_lossy(valid.rsplit(|&byte| byte == b',').next().unwrap_or(valid));
            let (byte, item) = (rest[..1].escape_ascii(), shown(&item));
            Error::msg(format_args!("the options are not valid UTF-8: byte {byte} after {item}"))
        })?;
        let mut items = Vec::new();
        let syntax_error = split(text, &mut items).err();
        Ok(Self { text: text.to_owned(), items, syntax_error, usage: Mutex::default() })
    }

    /// The whole text, as it was given. An agent that calls this has its own syntax, so neither the syntax nor
    /// the keys are checked for it.
    pub fn as_str(&self) -> &str {
        self.usage().has_own_syntax = true;
        &self.text
    }

    /// The value of `key=value`. For a bare `key`, it is empty.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.ask(key).map(|item| item.value.as_deref().unwrap_or_default())
    }

    /// Whether `key` or `key=true` was given. A value other than `true` or `false` fails the load.
    pub fn flag(&self, key: &str) -> bool {
        self.ask(key).map_or(Ok(false), Item::to_bool).unwrap_or_else(|error| {
            self.usage().bad_flag.get_or_insert(error);
            false
        })
    }

    /// The value of `key=value` as a `T`, or `None` without the key. A bare `key` is an error.
    pub fn value<T: FromStr<Err: Display>>(&self, key: &str) -> Result<Option<T>> {
        self.check_syntax()?;
        self.ask(key).map(Item::parse).transpose()
    }

    /// As [`value`](Self::value), for a key that must be given.
    pub fn required<T: FromStr<Err: Display>>(&self, key: &str) -> Result<T> {
        self.value(key)?.ok_or_else(|| {
            // A misspelt key is the likely cause, and the load fails before it would be found unknown.
            let given = list(self.items.iter().take(20).map(|item| &item.key));
            let given = if given.is_empty() { "none" } else { &given };
            Error::msg(format_args!("option {} is required; the options given are {given}", shown(key)))
        })
    }

    /// The value of `key=value` as a number and a unit: `ns`, `us`, `ms`, `s`, `m` or `h`, as in `250us` or `1.5s`.
    pub fn duration(&self, key: &str) -> Result<Option<Duration>> {
        self.check_syntax()?;
        let parse = |item: &Item| {
            duration::parse(item.text()?)
                .ok_or_else(|| item.refuse(format_args!("expected {}", duration::SYNTAX)))
        };
        self.ask(key).map(parse).transpose()
    }

    /// Refuses bad syntax, a bad flag, and a key that nobody has asked for.
    ///
    /// This is done for you after `load` and after the `Reattach` handlers. Call it once every option is read, to
    /// refuse an attach before acting on it. While another agent type has yet to read its options, an unknown key
    /// may be that one's, and is refused only afterwards: act in [`when_accepted`](crate::Load::when_accepted) then.
    pub fn finish(&self) -> Result<()> {
        let usage = self.usage();
        if let Some(error) = &usage.bad_flag {
            return Err(error.clone());
        }
        if usage.has_own_syntax {
            return Ok(());
        }
        self.check_syntax()?;
        let Some(unknown) = self
            .items
            .iter()
            .find(|item| usage.asked.binary_search(&item.key).is_err())
            .filter(|_| !usage.are_others_expected)
        else {
            return Ok(());
        };
        let key = shown(&unknown.key);
        Err(if usage.asked.is_empty() {
            Error::msg(format_args!("unknown option {key}; this agent takes no options"))
        } else {
            Error::msg(format_args!("unknown option {key}; the options are {}", list(&usage.asked)))
        })
    }

    pub(crate) fn expect_others(&self, are_expected: bool) {
        self.usage().are_others_expected = are_expected;
    }

    fn check_syntax(&self) -> Result<()> {
        self.syntax_error.clone().map_or(Ok(()), Err)
    }

    fn ask(&self, key: &str) -> Option<&Item> {
        self.usage().note(key);
        self.items.iter().find(|item| item.key == key)
    }

    fn usage(&self) -> MutexGuard<'_, Usage> {
        self.usage.lock().ignore_poison()
    }
}

impl Item {
    fn text(&self) -> Result<&str> {
        self.value.as_deref().ok_or_else(|| {
            let (key, example) = (shown(&self.key), shown(&format!("{}=VALUE", self.key)));
            Error::msg(format_args!("option {key} needs a value, as in {example}; {JCMD_ADVICE}"))
        })
    }

    fn to_bool(&self) -> Result<bool> {
        match self.value.as_deref() {
            None | Some("true") => Ok(true),
            Some("false") => Ok(false),
            Some(_) => Err(self.refuse("expected `true`, `false` or no value")),
        }
    }

    fn parse<T: FromStr<Err: Display>>(&self) -> Result<T> {
        let path = type_name::<T>().split('<').next().unwrap_or_default();
        let name = path.rsplit("::").next().unwrap_or(path);
        self.text()?.parse().map_err(|error| self.refuse(format_args!("expected {name} ({error})")))
    }

    fn refuse(&self, reason: impl Display) -> Error {
        let (key, value) = (shown(&self.key), shown(self.value.as_deref().unwrap_or_default()));
        // The reason may quote the value.
        let reason = reason.to_string().replace(char::is_control, " ");
        Error::msg(format_args!("option {key} cannot be {value}: {reason}"))
    }
}

/// What a load does with its options, with `read` in place of the agents. It lets a fuzzer do without a JVM.
pub fn read_options(bytes: &[u8], read: impl FnOnce(&Options)) -> Result<()> {
    let options = Options::from_bytes(bytes)?;
    read(&options);
    options.finish()
}

fn list(names: impl IntoIterator<Item: AsRef<str>>) -> String {
    names.into_iter().map(|name| shown(name.as_ref())).collect::<Vec<_>>().join(", ")
}
