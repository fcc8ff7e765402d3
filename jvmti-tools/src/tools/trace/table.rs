//! Calls and latency percentiles for each method.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Duration;

use super::latencies::Latencies;
use crate::lock::lock;

/// How many methods are shown for their total, and how many more for their longest call.
const BY_TOTAL: usize = 1000;
const BY_MAX: usize = 100;
/// The most bytes in rows. Beyond it, the least important half is merged.
const CAPACITY: usize = 24 << 20;
/// No method has this name, since it has no dot.
const OTHERS: &str = "(other methods)";

#[derive(Debug)]
pub(super) struct Table {
    title: String,
    rows: Mutex<Rows>,
}

#[derive(Debug, Default)]
struct Rows {
    named: HashMap<String, Row>,
    bytes: usize,
    merged: Latencies,
    /// No method without a row has taken longer in all.
    floor: u64,
}

#[derive(Debug)]
struct Row {
    latencies: Latencies,
    /// The most time that its method may have taken before the row was made. Counting that lets a busy method that
    /// comes late overtake the early ones, as in the Space-Saving algorithm.
    unseen: u64,
}

impl Table {
    pub(super) fn new(pattern: &str, min: Duration) -> Self {
        let mut title = format!("calls of `{}`", escaped(pattern));
        if !min.is_zero() {
            title += &format!("; those shorter than {min:?} are left out, also from the percentiles");
        }
        Self { title, rows: Mutex::default() }
    }

    pub(super) fn record(&self, method: &str, nanos: u64, is_unwound: bool) {
        let rows = &mut *lock(&self.rows);
        let (before, row) = match rows.named.get_mut(method) {
            Some(row) => (row.bytes(method), row),
            None => {
                let row = Row { latencies: Latencies::default(), unseen: rows.floor };
                (0, rows.named.entry(method.to_owned()).or_insert(row))
            }
        };
        row.latencies.record(nanos, is_unwound);
        rows.bytes += row.bytes(method) - before;
        if rows.bytes > CAPACITY {
            rows.make_room();
        }
    }

    /// The methods that took the most time come first.
    pub(super) fn render(&self) -> String {
        let rows = lock(&self.rows);
        if rows.named.is_empty() {
            return format!("no {}", self.title);
        }
        let mut all = Vec::from_iter(rows.named.iter());
        all.sort_unstable_by_key(|&(name, row)| (Reverse(row.latencies.total), name));
        let count = all.len();
        all[BY_TOTAL.min(count)..].sort_by_key(|(_, row)| Reverse(row.latencies.max));
        let (shown, hidden) = all.split_at_mut(count.min(BY_TOTAL + BY_MAX));
        shown.sort_by_key(|(_, row)| Reverse(row.latencies.total));
        let mut others = Latencies::default();
        others.add(&rows.merged);
        hidden.iter().for_each(|(_, row)| others.add(&row.latencies));

        let heading = ["calls", "unwound", "total", "p50", "p90", "p99", "max"].map(String::from);
        let mut text = self.title.clone() + &line(&heading, "method");
        text.extend(shown.iter().map(|(name, row)| line(&cells(&row.latencies), name)));
        if others.calls > 0 {
            text += &line(&cells(&others), OTHERS);
        }
        if let Some(unseen) = shown.iter().map(|(_, row)| row.unseen).max().filter(|&unseen| unseen > 0) {
            text += &format!(
                "\nThe table was full: up to {} of a method's total may be in the last row.",
                time(unseen)
            );
        }
        text
    }
}

impl Rows {
    #[cold]
    fn make_room(&mut self) {
        let mut all = Vec::from_iter(self.named.drain());
        all.sort_unstable_by_key(|(_, row)| Reverse(row.latencies.max));
        let count = all.len();
        all[BY_MAX.min(count)..].sort_unstable_by_key(|(_, row)| Reverse(row.most()));
        self.bytes = 0;
        for (name, row) in all {
            if self.bytes < CAPACITY / 2 {
                self.bytes += row.bytes(&name);
                self.named.insert(name, row);
            } else {
                self.floor = self.floor.max(row.most());
                self.merged.add(&row.latencies);
            }
        }
    }
}

impl Row {
    fn most(&self) -> u64 {
        self.latencies.total.saturating_add(self.unseen)
    }

    /// With its place in a map that may be half empty.
    fn bytes(&self, name: &str) -> usize {
        2 * size_of::<(String, Self)>() + name.len() + self.latencies.bytes()
    }
}

fn cells(latencies: &Latencies) -> [String; 7] {
    let Latencies { calls, unwound, total, max, .. } = *latencies;
    let [p50, p90, p99] = [50, 90, 99].map(|percent| time(latencies.percentile(percent)));
    [calls.to_string(), unwound.to_string(), time(total), p50, p90, p99, time(max)]
}

fn line(cells: &[String], name: &str) -> String {
    let cells: String = cells.iter().map(|cell| format!("{cell:>9} ")).collect();
    format!("\n{cells} {}", escaped(name))
}

fn time(nanos: u64) -> String {
    match nanos {
        ..1_000 => format!("{nanos}ns"),
        1_000..1_000_000 => format!("{:.1}us", nanos as f64 / 1e3),
        1_000_000..1_000_000_000 => format!("{:.1}ms", nanos as f64 / 1e6),
        _ => format!("{:.2}s", nanos as f64 / 1e9),
    }
}

/// A name can hold a newline, or a terminal's escape codes.
fn escaped(name: &str) -> String {
    name.escape_debug().to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rows(table: &Table) -> Vec<String> {
        let text = table.render();
        text.lines().skip(2).map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
    }

    #[test]
    fn rows_have_percentiles_and_are_sorted_by_total() {
        let table = Table::new("A.*", Duration::ZERO);
        (1..=100).for_each(|nanos| table.record("A.short", nanos, nanos > 97));
        table.record("A.long\n", 1_500_000_000, false);
        assert_eq!(
            rows(&table),
            [r"1 0 1.50s 1.50s 1.50s 1.50s 1.50s A.long\n", "100 3 5.0us 50ns 90ns 99ns 100ns A.short"]
        );
    }

    #[test]
    fn the_greatest_totals_and_the_longest_calls_are_shown_whenever_they_came() {
        let table = Table::new("A.*", Duration::ZERO);
        for _ in 0..10 {
            (0..2000).for_each(|number| table.record(&format!("A.m{number}"), 10, false));
        }
        (0..200).for_each(|_| table.record("A.busy", 1, false));
        table.record("A.slow", 50, false);
        let rows = rows(&table);
        assert_eq!(rows.len(), BY_TOTAL + BY_MAX + 1);
        assert_eq!(rows[0], "200 0 200ns 1ns 1ns 1ns 1ns A.busy");
        assert_eq!(
            rows[rows.len() - 2..],
            ["1 0 50ns 50ns 50ns 50ns 50ns A.slow", "9020 0 90.2us 10ns 10ns 10ns 10ns (other methods)"]
        );
    }

    #[test]
    fn a_full_table_loses_no_call_and_finds_a_late_busy_method() {
        let (table, padding) = (Table::new("A.*", Duration::ZERO), "x".repeat(4000));
        table.record("A.slow", 150, false);
        for number in 0..30_000 {
            (0..2).for_each(|_| table.record(&format!("A.m{number}{padding}"), 100, false));
            if number > 6000 && number % 20 == 0 {
                table.record("A.busy", 2, false);
            }
            assert!(lock(&table.rows).bytes <= CAPACITY);
        }
        let mut rows = rows(&table);
        assert!(rows.pop().unwrap().starts_with("The table was full: up to "));
        let calls: u64 = rows.iter().map(|row| row.split(' ').next().unwrap().parse::<u64>().unwrap()).sum();
        assert_eq!(calls, 1 + 60_000 + 1199);
        assert!(rows[0].starts_with("1199 0 ") && rows[0].ends_with(" A.busy"), "{}", rows[0]);
        assert!(rows.iter().any(|row| row.ends_with(" A.slow")));
    }

    #[test]
    fn any_duration_is_counted() {
        let table = Table::new("A.*", Duration::ZERO);
        [0, u64::MAX, u64::MAX].into_iter().for_each(|nanos| table.record("A.m", nanos, false));
        assert!(rows(&table)[0].starts_with("3 0 "));
    }
}
