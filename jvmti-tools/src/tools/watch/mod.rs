//! `watch` and `log`: the values of calls and of lines, as JSON lines.

mod calls;
mod journal;
mod json;
mod lines;
mod rate;

pub(crate) use self::calls::WATCH;
pub(crate) use self::lines::LOG;
