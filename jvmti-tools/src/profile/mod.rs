//! What profilers share. A [`Symbolizer`] names each sample's [`Stack`], a [`Table`] adds the stacks up into
//! [`Figures`], and a [`Format`] writes those.

mod folded;
mod format;
mod model;
mod names;
mod pprof;
mod svg;
mod symbols;
mod table;

pub(crate) use self::format::Format;
pub(crate) use self::model::{Figures, Legend, MAX_DEPTH, NANOSECONDS, Stack, Weight};
pub(crate) use self::symbols::{Detail, Symbolizer};
pub(crate) use self::table::Table;
