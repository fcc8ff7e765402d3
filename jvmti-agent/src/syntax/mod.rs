//! Parsers of what users type: options, durations and method patterns.

pub(crate) mod duration;
pub(crate) mod options;
pub(crate) mod pattern;
pub(crate) mod sampling;
