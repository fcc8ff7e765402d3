//! How many objects and bytes one sample stands for.

use crate::profile::Weight;

/// The gaps between samples are exponential, so an object is picked with the chance `1 - exp(-size / interval)`.
/// Dividing by that favours neither small objects nor large ones.
pub(super) fn of_sample(size: f64, interval: u32) -> Weight {
    let chance = -(-size / f64::from(interval)).exp_m1();
    Weight { count: 1.0, amount: size }.times(chance.recip())
}

/// After a sample, JDK 11 takes the part of the object beyond the sampled byte off the next gap, if that is longer.
/// That leaves such a gap exponential, with the chance `ratio / (exp(ratio) - 1)`. Otherwise the gap ends within
/// one more such object, whose sample stands for itself alone.
pub(super) fn of_sample_on_jdk_11(size: f64, interval: u32) -> Weight {
    let ratio = size / f64::from(interval);
    let as_usual = ratio / ratio.exp_m1();
    let mut weight = of_sample(size, interval).times(as_usual);
    weight += Weight { count: 1.0, amount: size }.times(1.0 - as_usual);
    weight
}
