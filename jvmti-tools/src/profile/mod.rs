//! A call tree with a weight for each stack, and the files that it can become: folded stacks, pprof and SVG.

mod folded;
mod format;
mod model;
mod pprof;
mod svg;
mod table;

pub(crate) use self::format::{Format, format_of};
pub(crate) use self::model::{Legend, NodeId, Profile, Weight};
pub(crate) use self::table::{TRUNCATED, Table};
