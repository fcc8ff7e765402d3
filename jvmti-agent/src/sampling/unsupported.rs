//! In place of `timed`, where that does not work.

use std::env::consts::{ARCH, OS};
use std::sync::Arc;

use super::Sampler;
use crate::{Error, Jvmti, Result};

pub(super) fn prepare(_: &Jvmti) -> Result<()> {
    Err(Error::msg(format_args!("sampling needs Linux on x86-64 or aarch64, and this is {OS} on {ARCH}")))
}

pub(super) fn begin(sampler: &Arc<Sampler>) -> Result<()> {
    prepare(&sampler.jvmti)
}
