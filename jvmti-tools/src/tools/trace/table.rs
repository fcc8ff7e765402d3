//! Calls and latency percentiles for each method.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Duration;

use hdrhistogram::Histogram;

use crate::lock::lock;

/// The most methods with a row of their own. A row takes 14 KiB for calls of a millisecond, and 24 KiB for seconds.
const ROWS: usize = 1000;
/// No method has this name, since it has no dot.
const OTHERS: &str = "(other methods)";

#[derive(Debug)]
pub(super) struct Table {
    title: String,
    rows: Mutex<HashMap<String, Row>>,
}

/// Times are in nanoseconds.
#[derive(Debug)]
struct Row {
    latencies: Histogram<u64>,
    unwound: u64,
    total: u64,
    /// The histogram's own is rounded.
    max: u64,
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
        let mut rows = lock(&self.rows);
        if let Some(row) = rows.get_mut(method) {
            return row.record(nanos, is_unwound);
        }
        let name = if rows.len() < ROWS { method } else { OTHERS };
        rows.entry(name.to_owned()).or_insert_with(Row::new).record(nanos, is_unwound);
    }

    /// The methods that took the most time come first.
    pub(super) fn render(&self) -> String {
        let mut rows: Vec<_> = lock(&self.rows)
            .iter()
            .map(|(name, row)| (Reverse(row.total), name.clone(), row.cells()))
            .collect();
        if rows.is_empty() {
            return format!("no {}", self.title);
        }
        rows.sort();
        let heading = ["calls", "unwound", "total", "p50", "p90", "p99", "max"].map(String::from);
        let lines: String = rows.iter().map(|(_, name, cells)| line(cells, name)).collect();
        format!("{}{}{lines}", self.title, line(&heading, "method"))
    }
}

impl Row {
    fn new() -> Self {
        let latencies = Histogram::new(2).expect("a histogram can have two significant digits");
        Self { latencies, unwound: 0, total: 0, max: 0 }
    }

    fn record(&mut self, nanos: u64, is_unwound: bool) {
        // Only `record` makes the histogram grow.
        if self.latencies.record(nanos).is_err() {
            self.latencies.saturating_record(nanos);
        }
        self.unwound += u64::from(is_unwound);
        self.total = self.total.saturating_add(nanos);
        self.max = self.max.max(nanos);
    }

    fn cells(&self) -> [String; 7] {
        let [p50, p90, p99] =
            [0.5, 0.9, 0.99].map(|at| time(self.latencies.value_at_quantile(at).min(self.max)));
        [
            self.latencies.len().to_string(),
            self.unwound.to_string(),
            time(self.total),
            p50,
            p90,
            p99,
            time(self.max),
        ]
    }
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
    fn methods_beyond_the_limit_share_a_row() {
        let table = Table::new("A.*", Duration::ZERO);
        (0..ROWS + 50).chain([0]).for_each(|number| table.record(&format!("A.m{number}"), 1, false));
        let rows = rows(&table);
        assert_eq!(rows.len(), ROWS + 1);
        assert_eq!(rows[..2], ["50 0 50ns 1ns 1ns 1ns 1ns (other methods)", "2 0 2ns 1ns 1ns 1ns 1ns A.m0"]);
    }

    #[test]
    fn any_duration_is_counted() {
        let table = Table::new("A.*", Duration::ZERO);
        [0, u64::MAX, u64::MAX].into_iter().for_each(|nanos| table.record("A.m", nanos, false));
        assert!(rows(&table)[0].starts_with("3 0 "));
    }
}
