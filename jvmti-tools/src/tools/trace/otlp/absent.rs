//! What stands for the exporter in a build without it.

use jvmti_agent::prelude::*;

use super::call::Call;
use crate::tool::Moment;

#[derive(Debug)]
pub(super) enum Otlp {}

#[derive(Default)]
pub(super) struct OpenSpans;

impl Otlp {
    pub(super) fn new(_: &str) -> Result<Self> {
        Err(Error::msg("`otlp` needs the cargo feature `otlp` of jvmti-tools"))
    }

    pub(super) fn begin(&self) -> Result<()> {
        match *self {}
    }

    pub(super) fn record(&self, _: &mut OpenSpans, _: &Call<'_>, _: &str) -> Result<()> {
        match *self {}
    }

    pub(super) fn settle(&self, _: Moment) -> Option<String> {
        match *self {}
    }
}
