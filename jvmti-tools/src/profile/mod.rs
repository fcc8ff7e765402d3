//! What profilers share. A [`Symbolizer`] names each sample's [`Stack`], a [`Table`] adds the stacks up into a
//! [`Profile`], and a [`Format`] writes that.

mod folded;
mod format;
mod model;
mod names;
mod pprof;
mod svg;
mod symbols;
mod table;

pub(crate) use self::format::Format;
pub(crate) use self::model::{Legend, MAX_DEPTH, Profile, Stack, Weight};
pub(crate) use self::symbols::{Detail, Symbolizer};
pub(crate) use self::table::Table;
