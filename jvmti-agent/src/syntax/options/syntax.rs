//! From the text of the options to keys and values.

use crate::{Error, Result};

/// `key=value`, or a bare `key`.
#[derive(Debug)]
pub(super) struct Item {
    pub(super) key: String,
    pub(super) value: Option<String>,
}

/// Appends the items of `text`, up to the first error.
pub(super) fn split(mut text: &str, items: &mut Vec<Item>) -> Result<()> {
    let mut seen = Vec::new();
    while !text.is_empty() {
        let (key, rest) = text.split_at(text.find([',', '=']).unwrap_or(text.len()));
        let key = key.trim();
        let (value, rest) = match rest.strip_prefix('=') {
            Some(rest) => take_value(key, rest).map(|(value, rest)| (Some(value), rest))?,
            None => (None, rest),
        };
        text = rest.strip_prefix(',').unwrap_or(rest);
        match (key, value) {
            ("", None) => {}
            ("", Some(value)) => {
                let value = shown(value);
                return Err(Error::msg(format_args!(
                    "the option value {value} has no key; write `key=value`"
                )));
            }
            _ => {
                let Err(place) = seen.binary_search(&key) else {
                    return Err(Error::msg(format_args!("option {} is repeated; give it once", shown(key))));
                };
                seen.insert(place, key);
                items.push(Item { key: key.to_owned(), value: value.map(str::to_owned) });
            }
        }
    }
    Ok(())
}

/// Splits off a value. The rest is empty or starts with a comma.
fn take_value<'a>(key: &str, text: &'a str) -> Result<(&'a str, &'a str)> {
    let to_comma = |text: &'a str| text.split_at(text.find(',').unwrap_or(text.len()));
    let text = text.trim_start();
    let Some(quote) = text.chars().next().filter(|first| matches!(first, '"' | '\'')) else {
        let (value, rest) = text.split_at(unquoted_length(text));
        return Ok((value.trim_end(), rest));
    };
    let Some((value, rest)) = text[1..].split_once(quote) else {
        let key = shown(key);
        return Err(Error::msg(format_args!(
            "option {key} has an unclosed quote; end its value with {quote}"
        )));
    };
    let (extra, rest) = to_comma(rest.trim_start());
    if !extra.is_empty() {
        let (key, extra) = (shown(key), shown(extra));
        return Err(Error::msg(format_args!(
            "option {key} has {extra} after its closing quote; expected a comma"
        )));
    }
    Ok((value, rest))
}

/// Up to the first comma that is not between parentheses, as those of `Shop.price(String, int)` are.
fn unquoted_length(text: &str) -> usize {
    let mut end = 0;
    while let Some(found) = text[end..].find([',', '(']) {
        end += found;
        if text[end..].starts_with(',') {
            return end;
        }
        // One that is not closed before the next option is a character like any other.
        end += 1;
        let inner = &text[end..];
        end += inner.find([')', '(', '=']).filter(|&at| inner[at..].starts_with(')')).unwrap_or(0);
    }
    text.len()
}

/// The user's text for a message: in backticks, on one line, and short.
pub(super) fn shown(text: &str) -> String {
    let (mut shown, mut rest) = (String::from("`"), text.chars());
    for c in rest.by_ref().take(80) {
        if c.is_control() { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    shown + if rest.next().is_some() { "...`" } else { "`" }
}
