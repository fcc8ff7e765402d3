//! `interval` is a size for `alloc`, and a duration for the other profilers. Where both kinds run, its unit decides.

use std::time::Duration;

use jvmti_agent::{Error, Options, Result};

use crate::mistakes::is_off;

const KEY: &str = "interval";
const BY_SIZE: &[&str] = &["alloc"];
const BY_TIME: &[&str] = &["cpu", "wall", "lock"];

const DEFAULT_DURATION: Duration = Duration::from_millis(10);

/// The text that `alloc` is to read as a size, if any.
pub(crate) fn size(options: &Options) -> Result<Option<&str>> {
    let Some(text) = options.get(KEY) else { return Ok(None) };
    Ok(is_mine(options, text, [is_size(text), options.duration(KEY).is_ok()], BY_TIME)?.then_some(text))
}

pub(crate) fn duration(options: &Options) -> Result<Duration> {
    let (text, duration) = (options.get(KEY).unwrap_or_default(), options.duration(KEY));
    let is_taken = is_mine(options, text, [duration.is_ok(), is_size(text)], BY_SIZE)?;
    Ok(if is_taken { duration?.unwrap_or(DEFAULT_DURATION) } else { DEFAULT_DURATION })
}

fn is_size(text: &str) -> bool {
    parse_size::parse_size(text).is_ok()
}

/// `fits` says whether the value has this tool's unit, and whether that of the `others`.
fn is_mine(options: &Options, text: &str, fits: [bool; 2], others: &[&str]) -> Result<bool> {
    // Asking for a key makes it a known one, also in an agent that does not embed its tool. So that comes last.
    let is_on = |tool: &&str| options.get(tool).is_some_and(|value| !is_off(value));
    let cause = match fits {
        _ if fits == [true, false] || !others.iter().any(is_on) => return Ok(true),
        [false, true] => return Ok(false),
        [true, _] => "both a size and a duration",
        [false, _] => "neither a size nor a duration",
    };
    Err(Error::msg(format!(
        "`{KEY}` cannot be `{}`: that is {cause}; a size such as 1MiB goes to `alloc`, and a duration such as 10ms \
         to `cpu`, `wall` and `lock`",
        text.escape_debug()
    )))
}
