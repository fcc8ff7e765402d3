//! How many objects one sample stands for.

/// An object up to this size is nearly always put in the thread's allocation buffer.
const SMALL: f64 = 16384.0;

/// The gaps between samples are exponential, so an object is picked with the chance `1 - exp(-size / interval)`.
fn chance(size: f64, interval: u32) -> f64 {
    -(-size / f64::from(interval)).exp_m1()
}

/// Dividing by the chance favours neither small objects nor large ones.
pub(super) fn objects(size: f64, interval: u32) -> f64 {
    chance(size, interval).recip()
}

/// After a sample, JDK 11 takes some bytes off the next gap, if that is longer, and so samples too often.
pub(super) fn objects_on_jdk_11(size: f64, interval: u32) -> f64 {
    let (chance, ratio) = (chance(size, interval), size / f64::from(interval));
    // In the thread's buffer it takes the whole size. So the next such object is picked if the gap ended in the sampled
    // one or ends in it, and only those after it have the usual chance.
    let in_buffer = 1.0 + (1.0 - chance).powi(2) / chance;
    // Elsewhere it takes the part beyond the sampled byte. With this chance the gap is longer, and stays exponential.
    // Otherwise it ends within one more such object, whose sample stands for itself alone.
    let as_usual = ratio / ratio.exp_m1();
    let elsewhere = as_usual / chance + (1.0 - as_usual);
    // The event does not say where the object is.
    if size <= SMALL { in_buffer } else { in_buffer.midpoint(elsewhere) }
}
