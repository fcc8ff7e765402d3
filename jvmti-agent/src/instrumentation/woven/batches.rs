//! Retransforms classes in batches, each of which stops the application once, and not for long.
#![forbid(unsafe_code)]

use std::cell::Cell;
use std::collections::{HashSet, VecDeque};
use std::thread;
use std::time::{Duration, Instant};

use jni::objects::JClass;

use super::left_alone::tell_left_alone;
use super::others_work::{HAS_BREAKPOINTS, has_breakpoints};
use super::survey::Change;
use crate::instrumentation::breakpoints::record::restore_deoptimized;
use crate::instrumentation::{HotSpot, lock};
use crate::{Capabilities, Jvmti, Result};

const PAUSE: Duration = Duration::from_millis(50);
const FIRST_SIZE: usize = 4;
const GROWTH: f64 = 8.0;

thread_local! {
    /// While this thread runs a batch: how many of its classes the hook has had, and when it had the last.
    static PROGRESS: Cell<Option<(usize, Instant)>> = const { Cell::new(None) };
}

/// Whether the retransformation that this thread is in is one of these.
pub(crate) fn is_running() -> bool {
    PROGRESS.get().is_some()
}

/// As [`is_running`], and counts the class.
pub(super) fn note_hook() -> bool {
    PROGRESS.set(PROGRESS.get().map(|(seen, _)| (seen + 1, Instant::now())));
    is_running()
}

/// Chooses each batch's size from the pause of the last: a class costs microseconds on one JVM, and milliseconds on
/// another.
struct Pace {
    size: usize,
    /// The shortest pause. A JVM spends much of that whatever the size, so smaller batches would only multiply it.
    floor: Duration,
}

impl Pace {
    fn adapt(&mut self, size: usize, pause: Duration) {
        self.floor = self.floor.min(pause);
        let factor = PAUSE.max(self.floor * 3 / 2).div_duration_f64(pause).min(GROWTH);
        // A batch that was short of classes says nothing against larger ones, unless it was slow.
        let next = ((size as f64 * factor) as usize).max(1);
        self.size = if factor < 1.0 { next } else { next.max(self.size) };
    }
}

pub(super) fn retransform(backend: &HotSpot, changes: &[Change]) -> Result<()> {
    let jvmti = &backend.jvmti;
    let is_prepared =
        |change: &Change| jvmti.class_status(&change.class).is_ok_and(|status| status.is_prepared());
    // Those that may not link go first, so that a failure wastes no work on the others.
    let (prepared, others): (Vec<_>, Vec<_>) = changes.iter().partition(|change| is_prepared(change));
    let mut queue: VecDeque<_> = others.into_iter().chain(prepared).collect();
    let mut pace = Pace { size: FIRST_SIZE, floor: Duration::MAX };
    while !queue.is_empty() {
        let mut batch = Vec::new();
        while batch.len() < pace.size
            && let Some(change) = queue.pop_front()
        {
            match has_breakpoints(backend, change) {
                Ok(false) => batch.push(change),
                Ok(true) => change.give_up(backend, HAS_BREAKPOINTS.to_owned()),
                Err(error) => change.fail(backend, error)?,
            }
        }
        // One class that the JVM refuses fails its whole batch, before any pause. The hook has had it last, unless the
        // JVM links first. It gets a batch of its own, and those before it, which are sound, wait for a full one.
        while !batch.is_empty() {
            let (result, seen, pause) = attempt(jvmti, &batch);
            match (result, &batch[..]) {
                (Ok(()), _) => {
                    finish(backend, &batch)?;
                    pace.adapt(batch.len(), pause);
                    if !queue.is_empty() {
                        thread::sleep(pause.min(PAUSE) / 2);
                    }
                    break;
                }
                (Err(error), [change]) => {
                    change.fail(backend, error)?;
                    break;
                }
                (Err(_), _) => {
                    let unlinked = || batch.iter().position(|change| !is_prepared(change));
                    let suspect = seen.checked_sub(1).or_else(unlinked).unwrap_or(0).min(batch.len() - 1);
                    batch.drain(suspect + 1..).rev().for_each(|change| queue.push_front(change));
                    queue.extend(batch.drain(..suspect));
                }
            }
        }
    }
    Ok(())
}

/// Also gives how many classes the hook has had, and the time since the last, which is about that of the pause.
fn attempt(jvmti: &Jvmti, batch: &[&Change]) -> (Result<()>, usize, Duration) {
    let classes: Vec<&JClass<'_>> = batch.iter().map(|change| &*change.class).collect();
    PROGRESS.set(Some((0, Instant::now())));
    // A subscription that ends inside another change is undone after its scope has given the capability back.
    let result =
        jvmti.with_free_capability(Capabilities::RETRANSFORM_CLASSES, || jvmti.retransform_classes(&classes));
    let (seen, last) = PROGRESS.take().unwrap_or((0, Instant::now()));
    (result, seen, last.elapsed())
}

fn finish(backend: &HotSpot, batch: &[&Change]) -> Result<()> {
    let names: HashSet<_> = batch.iter().map(|change| change.name.as_str()).collect();
    batch.iter().try_for_each(|change| restore_deoptimized(&backend.jvmti, &change.class))?;
    for selection in &backend.woven.load().selections {
        selection.findings.forget(|class| names.contains(class));
    }
    for change in batch {
        let count = backend.jvmti.own_redefinitions(&change.class)?;
        let mut record = lock(&change.record);
        record.catch_up(count);
        (record.is_stuck, record.parameter_names) = (false, Vec::new());
        drop(record);
        tell_left_alone(backend, &change.record);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The pauses for 4,000 classes on a JVM that takes `fixed` for each batch and `each` for each class.
    fn pauses(fixed: Duration, each: Duration) -> Vec<Duration> {
        let (mut pace, mut left, mut pauses) =
            (Pace { size: FIRST_SIZE, floor: Duration::MAX }, 4000, Vec::new());
        while left > 0 {
            let size = pace.size.min(left);
            pauses.push(fixed + each * size as u32);
            pace.adapt(size, pauses[pauses.len() - 1]);
            left -= size;
        }
        pauses
    }

    #[test]
    fn pauses_are_short_where_a_class_is_dear_and_few_where_a_batch_is() {
        let dear_classes = pauses(Duration::from_millis(1), Duration::from_millis(3));
        assert!(dear_classes.iter().all(|&pause| pause <= PAUSE), "{dear_classes:?}");
        let dear_batches = pauses(Duration::from_millis(200), Duration::from_micros(50));
        assert!(dear_batches.len() < 20, "{dear_batches:?}");
    }
}
