//! The columns, and how far each has come through its cells.

use std::collections::HashMap;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};

use jvmti_agent::prelude::*;
use jvmti_agent::{EventInfo, Options};

use crate::cell::{Cell, Occasion};
use crate::dice::Dice;
use crate::events::{COLUMNS, Pace};
use crate::journal::Journal;
use crate::plan::{Filter, Step, plan};
use crate::suspension;
use crate::tally::Tally;

struct Column {
    name: &'static str,
    line: usize,
    pace: Pace,
    is_restricted: bool,
    steps: Vec<Step>,
    /// Start-up goes through the steps separately: there most subjects are missing and most calls refused.
    taken: [AtomicUsize; 2],
    deliveries: AtomicUsize,
    is_busy: AtomicBool,
}

pub(crate) struct Columns {
    pub(crate) seed: u64,
    /// The thread that ends the process without the JVM, if any.
    pub(crate) exit: Option<String>,
    pub(crate) jvmti: Jvmti,
    pub(crate) tally: Tally,
    columns: HashMap<&'static str, Column>,
    journal: Journal,
    has_begun: AtomicBool,
    /// The number of the cell, of all columns, before which the agent detaches.
    detach_at: usize,
    cells: AtomicUsize,
    cells_shown: AtomicUsize,
    has_ended: AtomicBool,
}

impl Columns {
    pub(crate) fn new(jvmti: &Jvmti, options: &Options) -> Result<Self> {
        let seed = options.value("seed")?.unwrap_or(0);
        let (length, event) = (options.value("cells")?, options.value::<String>("event")?);
        let filter = Filter { function: options.value("function")?, subject: options.value("subject")? };
        let journal = Journal::create(&options.required::<String>("journal")?)?;
        let detach_at = options.value("detach")?.unwrap_or(usize::MAX);
        let mut columns = HashMap::new();
        for (line, &(name, pace, info)) in COLUMNS.iter().enumerate() {
            let is_sent = info.is_none_or(|info| info.since().jdk() <= jvmti.version().jdk());
            // An attach after the detach would load the agent anew.
            let is_sent = is_sent && (name != "Reattach" || detach_at == usize::MAX);
            let is_wanted = is_sent && event.as_ref().is_none_or(|event| event == name);
            let column = Column {
                name,
                line,
                pace,
                is_restricted: info.is_some_and(EventInfo::is_restricted)
                    || ["HeapWalk", "ProcessExit"].contains(&name),
                steps: if is_wanted { plan(&Dice::new((seed, name)), &filter, length) } else { Vec::new() },
                taken: Default::default(),
                deliveries: 0.into(),
                is_busy: false.into(),
            };
            journal.write(line, "");
            columns.insert(name, column);
        }
        if columns.values().all(|column| column.steps.is_empty()) {
            return Err(Error::msg("no cell has this event, function and subject"));
        }
        let tally = Tally::new(columns.keys().copied());
        let (has_begun, cells, cells_shown, has_ended) = Default::default();
        Ok(Self {
            seed,
            exit: options.value("exit")?,
            jvmti: jvmti.clone(),
            tally,
            columns,
            journal,
            has_begun,
            detach_at,
            cells,
            cells_shown,
            has_ended,
        })
    }

    /// Ends start-up: the workload has offered its subjects.
    pub(crate) fn begin(&self) {
        self.has_begun.store(true, Relaxed);
    }

    /// Tells the harness of new cells, so that it can tell a slow run from one that hangs. If the rounds went on,
    /// the journal shows the columns whose events the workload no longer provoked.
    pub(crate) fn show_progress(&self, round: usize, pending: &[&str]) {
        self.journal
            .write(COLUMNS.len(), &format!("waiting in round {round} for {:.150}", pending.join(" ")));
        let cells = self.cells.load(Relaxed);
        if self.cells_shown.swap(cells, Relaxed) != cells {
            println!("progress: {cells} cells");
        }
    }

    pub(crate) fn end(&self) {
        print!("{}", self.tally.report());
        self.has_ended.store(true, Relaxed);
    }

    pub(crate) fn is_detaching(&self) -> bool {
        self.cells.load(Relaxed) > self.detach_at
    }

    /// The columns that the workload must still provoke.
    pub(crate) fn pending(&self) -> Vec<&'static str> {
        if self.is_detaching() && !self.has_ended.load(Relaxed) {
            return vec!["AgentUnload"];
        }
        let is_pending = |column: &&Column| {
            // The columns that are no events go on with the detached environment.
            let can_come = !self.is_detaching()
                || ["NativeMethod", "AgentThread", "UnattachedThread"].contains(&column.name);
            can_come
                && column.pace != Pace::Unprovoked
                && (column.taken[1].load(Relaxed) < column.steps.len() || column.is_busy.load(Relaxed))
        };
        self.columns.values().filter(is_pending).map(|column| column.name).collect()
    }

    /// Runs the column's next few cells. Other columns run on other threads meanwhile, and inside these cells.
    pub(crate) fn visit(&self, name: &str, occasion: &Occasion<'_>) {
        let column = &self.columns[name];
        let taken = &column.taken[usize::from(self.has_begun.load(Relaxed))];
        if taken.load(Relaxed) >= column.steps.len() || suspension::is_holding_a_thread() {
            return;
        }
        let batch = match column.pace {
            Pace::Flood if Dice::new(column.deliveries.fetch_add(1, Relaxed)).below(4) > 0 => return,
            Pace::Flood => 4,
            Pace::Often => column.steps.len().div_ceil(40),
            Pace::Seldom => column.steps.len().div_ceil(4),
            Pace::Once | Pace::Unprovoked => column.steps.len(),
        };
        if column.is_busy.swap(true, Acquire) {
            return;
        }
        for &step in column.steps.iter().skip(taken.load(Relaxed)).take(batch) {
            self.run(column, step, occasion, taken.fetch_add(1, Relaxed) + 1);
        }
        column.is_busy.store(false, Release);
    }

    fn run(&self, column: &Column, step: Step, occasion: &Occasion<'_>, number: usize) {
        let Column { name, line, is_restricted, .. } = *column;
        let (function, subject, total) = (step.row.name, step.subject, column.steps.len());
        let entry = format!("--event {name} --function {function} --subject {subject} ({number} of {total})");
        self.journal.write(line, &format!("running {entry}"));
        if self.has_begun.load(Relaxed) && self.cells.fetch_add(1, Relaxed) == self.detach_at {
            println!("detaching in {name}");
            self.jvmti.detach();
        }
        let dice = Dice::new((self.seed, name, function, subject, step.repeat));
        let outcome = (step.row.call)(&Cell { jvmti: &self.jvmti, occasion, is_restricted, subject, dice });
        if let Some(result) = outcome {
            self.tally.add(name, step, result.is_ok(), is_restricted);
        }
        self.journal.write(line, &format!("done    {entry}"));
    }
}
