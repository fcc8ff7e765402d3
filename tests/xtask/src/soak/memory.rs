//! Whether memory is flat: each gauge's lowest value in a late window, against that in an early one.
//!
//! A leak lifts the floor, and what is only in use for a moment does not.

use std::collections::HashMap;
use std::fmt;

use crate::run::Numbers;

/// Stopped tools must have given everything back. Running ones are compared within one long session.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Window {
    StoppedEarly,
    StoppedLate,
    RunningEarly,
    RunningLate,
}

struct Gauge {
    title: &'static str,
    /// Its name in the workload's samples.
    key: &'static str,
    windows: [Window; 2],
    slack: i64,
    /// The bytes that each class loader may add.
    per_loader: i64,
    /// The control leaks this.
    is_leaked: bool,
}

const STOPPED: [Window; 2] = [Window::StoppedEarly, Window::StoppedLate];
const RUNNING: [Window; 2] = [Window::RunningEarly, Window::RunningLate];

/// HotSpot never frees a method id.
const METHOD_IDS: i64 = 256;

const fn gauge(title: &'static str, key: &'static str, slack: i64, per_loader: i64) -> Gauge {
    Gauge { title, key, windows: STOPPED, slack, per_loader, is_leaked: false }
}

const GAUGES: [Gauge; 9] = [
    gauge("tools KiB", "tools", 512, 0),
    Gauge { windows: RUNNING, ..gauge("running KiB", "tools", 3072, 0) },
    Gauge { is_leaked: true, ..gauge("agent KiB", "agent", 128, 0) },
    Gauge { is_leaked: true, ..gauge("JVMTI KiB", "jvmti", 512, METHOD_IDS) },
    gauge("RSS KiB", "resident", 64 << 10, 0),
    Gauge { is_leaked: true, ..gauge("global refs", "global_refs", 500, 0) },
    gauge("weak refs", "weak_refs", 500, 0),
    gauge("threads", "threads", 8, 0),
    gauge("files", "files", 2, 0),
];

pub(crate) fn heading() -> String {
    GAUGES.map(|gauge| gauge.title).join("\t")
}

#[derive(Default)]
pub(crate) struct Windows(HashMap<Window, Vec<Numbers>>);

pub(crate) struct Growth {
    gauge: &'static Gauge,
    /// The early and the late floor, and the limit of their difference. `None` if the JDK lacks the gauge.
    measured: Option<[i64; 3]>,
}

impl Windows {
    pub(crate) fn add(&mut self, window: Option<Window>, sample: Numbers) {
        if let Some(window) = window {
            self.0.entry(window).or_default().push(sample);
        }
    }

    pub(crate) fn growths(&self) -> Vec<Growth> {
        GAUGES.iter().map(|gauge| Growth { gauge, measured: self.measure(gauge) }).collect()
    }

    fn measure(&self, gauge: &Gauge) -> Option<[i64; 3]> {
        let [early, late] = gauge.windows.map(|window| {
            let samples = self.0[&window].iter();
            samples.filter_map(|sample| Some((*sample.get(gauge.key)?, sample["loaders"]))).min()
        });
        let ((early, loaders_before), (late, loaders)) = early.zip(late)?;
        Some([early, late, gauge.slack + (loaders - loaders_before) * gauge.per_loader / 1024])
    }
}

impl Growth {
    /// What is wrong: growth, or in the control its absence.
    pub(crate) fn fault(&self, leaks: bool) -> Option<String> {
        let ([early, late, limit], title) = (self.measured?, self.gauge.title);
        let figures = format!("`{title}` went from {early} to {late}, and may grow by {limit}");
        match (late - early > limit, leaks) {
            _ if early <= 0 && self.gauge.key != "weak_refs" => {
                Some(format!("a gauge does not work: {figures}"))
            }
            (true, false) => Some(format!("memory is not flat: {figures}")),
            (false, true) if self.gauge.is_leaked => {
                Some(format!("the control's leak was missed: {figures}"))
            }
            _ => None,
        }
    }
}

impl fmt::Display for Growth {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.measured {
            Some([early, late, limit]) => write!(f, "{}/{limit}", late - early),
            None => f.write_str("no count"),
        }
    }
}
