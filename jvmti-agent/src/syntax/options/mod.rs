//! An agent's options.

#![forbid(unsafe_code)]

#[cfg(feature = "serde")]
mod de;
mod syntax;
#[cfg(test)]
mod tests;

use std::any::type_name;
use std::fmt::{self, Display};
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
/// So do a repeated key and an unclosed quote. A trailing comma, and `=` inside a value, are fine.
pub struct Options {
    text: String,
    items: Vec<Item>,
    /// Why `items` ends early.
    syntax_error: Option<Error>,
    usage: Mutex<Usage>,
}

impl fmt::Debug for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Options").field(&self.text).finish()
    }
}

/// Loads one entry of a list of agents, which reads its options.
pub(crate) type Reader = Box<dyn FnOnce(&Options) -> Result<()> + Send>;

/// What the agents have done with the options.
#[derive(Default)]
struct Usage {
    /// Sorted, and each once.
    asked: Vec<String>,
    has_own_syntax: bool,
    /// Those that have not begun, with the next one last.
    readers: Vec<Reader>,
    /// Whether a part of the agent that is not among those may yet ask for a key.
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
    /// refuse an attach before acting on it. If a key is left, the types that come later in `export_agent!` are loaded
    /// first, until one has asked for it.
    ///
    /// In a field of another agent type, or before a later `Reattach` handler, an unknown key may still be another's,
    /// and is refused only afterwards. A field can act in [`after_load`](crate::Load::after_load).
    pub fn finish(&self) -> Result<()> {
        while let Some(unknown) = self.unknown_key()? {
            let Some(read) = self.usage().readers.pop() else {
                let (key, asked) = (shown(unknown), &self.usage().asked);
                return Err(if asked.is_empty() {
                    Error::msg(format_args!("unknown option {key}; this agent takes no options"))
                } else {
                    Error::msg(format_args!("unknown option {key}; the options are {}", list(asked)))
                });
            };
            let outcome = read(self);
            self.expect_others(false);
            outcome?;
        }
        Ok(())
    }

    fn unknown_key(&self) -> Result<Option<&str>> {
        let usage = self.usage();
        if let Some(error) = &usage.bad_flag {
            return Err(error.clone());
        }
        if usage.has_own_syntax {
            return Ok(None);
        }
        self.check_syntax()?;
        let unknown = self.items.iter().find(|item| usage.asked.binary_search(&item.key).is_err());
        Ok(unknown.filter(|_| !usage.are_others_expected).map(|item| &*item.key))
    }

    /// Runs those of `readers` that [`finish`](Self::finish) has not, up to the first that fails.
    pub(crate) fn read_in_turn(&self, readers: Vec<Reader>) -> Result<()> {
        let outer = self.usage().readers.len();
        self.usage().readers.extend(readers.into_iter().rev());
        let next = || {
            let readers = &mut self.usage().readers;
            if readers.len() > outer { readers.pop() } else { None }
        };
        let outcome = std::iter::from_fn(next).try_for_each(|read| read(self));
        self.usage().readers.truncate(outer);
        outcome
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
