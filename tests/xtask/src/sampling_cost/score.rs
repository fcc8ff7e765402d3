//! Compares a folded profile of `Split` with the times that it has measured itself.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

/// The columns of the truth, after a part's name.
pub(crate) const KINDS: [&str; 3] = ["cpu", "wall", "lock"];
/// What is in the measured phase, and in none of its parts.
const MISPLACED: &str = "measure";

/// The error in percentage points, which is the sum of the differences in the parts' shares, and the failed percent.
pub(crate) fn score(kind: &str, truth: &Path, profile: &Path) -> (f64, f64) {
    let column = KINDS.iter().position(|&own| own == kind).expect("a kind") + 1;
    let [truth, profile] = [truth, profile].map(|file| fs::read_to_string(file).expect("a result"));
    let number = |text: &str| text.parse::<f64>().expect("a number");
    let rows = truth.lines().skip(1).map(|line| Vec::from_iter(line.split(' ')));
    let truth: BTreeMap<_, _> =
        rows.map(|row| (row[0], number(row[column]))).chain([(MISPLACED, 0.0)]).collect();

    let (mut seen, mut warming, mut failed) = (BTreeMap::<&str, f64>::new(), 0.0, 0.0);
    for (stack, weight) in profile.lines().filter_map(|line| line.rsplit_once(' ')) {
        let methods = Vec::from_iter(stack.split(';').filter_map(|frame| frame.strip_prefix("Split.")));
        match methods.iter().rfind(|&method| truth.contains_key(method)) {
            _ if methods.contains(&"warmUp") => warming += number(weight),
            Some(part) => *seen.entry(part).or_default() += number(weight),
            None if stack.contains("[failed") => failed += number(weight),
            None => {}
        }
    }
    let [all_true, all_seen] = [&truth, &seen].map(|parts| parts.values().sum::<f64>());
    assert!(all_true > 0.0 && all_seen > 0.0, "no {kind} time was measured");
    let error =
        truth.iter().map(|(part, time)| (time / all_true - seen.get(part).unwrap_or(&0.0) / all_seen).abs());
    (100.0 * error.sum::<f64>(), 100.0 * failed / (failed + all_seen + warming))
}
