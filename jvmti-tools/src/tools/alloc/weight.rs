//! How many objects one sample stands for.

/// The gaps between samples are exponential, so an object is picked with the chance `1 - exp(-size / interval)`.
fn chance(size: f64, interval: u32) -> f64 {
    -(-size / f64::from(interval)).exp_m1()
}

/// Dividing by the chance favours neither small objects nor large ones.
pub(super) fn objects(size: f64, interval: u32) -> f64 {
    chance(size, interval).recip()
}

/// After a sample, JDK 11 takes the object's size off the next gap, if that is longer. So the next such object is
/// picked if the gap ended in the sampled one or ends in it, and only those after it have the usual chance.
pub(super) fn objects_on_jdk_11(size: f64, interval: u32) -> f64 {
    let chance = chance(size, interval);
    1.0 + (1.0 - chance).powi(2) / chance
}
