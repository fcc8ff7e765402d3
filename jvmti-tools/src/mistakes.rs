//! Keeps what was meant as a switch or as another option from becoming a file's name.

use std::path::Path;

use jvmti_agent::{Error, Result};

use crate::entry::Entry;

const ON: [&str; 5] = ["true", "yes", "on", "1", "enabled"];
const OFF: [&str; 6] = ["false", "no", "off", "0", "none", "disabled"];
/// What people type in place of a comma. The last is the comma of Chinese and Japanese keyboards.
const SEPARATORS: [char; 7] = [';', ':', ' ', '&', '|', '+', '\u{ff0c}'];

pub(crate) fn is_off(value: &str) -> bool {
    OFF.iter().any(|word| word.eq_ignore_ascii_case(value))
}

/// The path in the value of a tool's key, which is empty for the default. `None` switches the tool off.
pub(crate) fn path_in<'a>(tool: &str, value: &'a str, all: &[Entry]) -> Result<Option<&'a str>> {
    let is_on = ON.iter().any(|word| word.eq_ignore_ascii_case(value));
    if is_on || is_off(value) {
        return Ok(is_on.then_some(""));
    }
    let is_option = |word: &&str| {
        let (key, has_value) = word.split_once('=').map_or((*word, false), |(key, _)| (key, true));
        let stands_alone = |entry: &Entry| !entry.head.contains('=') || entry.head.contains('[');
        all.iter().any(|entry| {
            entry.name() == key && key != tool && (has_value || stands_alone(entry))
                || entry.parameters().any(|own| own.key() == key && (has_value || own.value().is_none()))
        })
    };
    let advice = if value.contains(char::is_control) {
        "it has a line break or another control character; separate options with commas".to_owned()
    } else if value.contains("://") {
        return Ok(Some(value));
    } else if is_option(&value) {
        format!("that is an option; write `{tool},{value}`, or `{tool}=./{value}` for a file")
    } else if let Some(option) = value.split(SEPARATORS).skip(1).find(is_option) {
        format!("`{option}` is an option; separate options with commas")
    } else if Path::new(value).file_name().is_some_and(|name| name.to_string_lossy().contains(';')) {
        "a file's name takes no `;`; separate options with commas".to_owned()
    } else {
        return Ok(Some(value));
    };
    // This comes last, since on Windows a look at a pipe uses up its reader.
    if !value.contains(char::is_control) && Path::new(value).is_dir() {
        return Ok(Some(value));
    }
    Err(Error::msg(format!("`{tool}` cannot be `{}`: {advice}", value.escape_debug())))
}
