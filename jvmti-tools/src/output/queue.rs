//! The records that wait for the disk, and the thread that writes them.

use std::path::PathBuf;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;
use std::{io, mem};

use jvmti_agent::Error;

use super::names::Names;
use super::place::Place;
use super::sink::{Layout, Sink};
use super::{cannot_write, say};
use crate::lock::lock;

/// The most bytes that wait for the disk. As many again may be being written, and twice as many if that fails.
pub(super) const CAPACITY: usize = 8 << 20;
/// With this many, the writer does not wait for its period.
pub(super) const URGENT: usize = CAPACITY / 4;
/// How soon a write that has failed is tried again.
const RETRY: Duration = Duration::from_secs(5);

#[derive(Debug, Default)]
pub(super) struct Shared {
    /// Never held over I/O or a call into the JVM, so any event may take it.
    pub(super) queue: Mutex<Queue>,
    pub(super) changed: Condvar,
}

#[derive(Debug, Default)]
pub(super) struct Queue {
    pub(super) path: PathBuf,
    pub(super) bytes: Vec<u8>,
    /// Where in `bytes` the next file begins.
    pub(super) cut: Option<usize>,
    /// How many files came before the one that a record goes to now.
    pub(super) file: u64,
    /// Records that were taken, and those of them that are written or lost.
    pub(super) pushed: u64,
    pub(super) done: u64,
    pub(super) dropped: u64,
    /// Requests to write at once, and those of them that the writer has attended to.
    pub(super) asked: u64,
    pub(super) answered: u64,
    /// Why the last write failed. It has been said.
    pub(super) failure: Option<Error>,
    pub(super) is_closed: bool,
    /// Nobody will ask again.
    pub(super) is_abandoned: bool,
    /// The writer has ended.
    pub(super) is_finished: bool,
}

#[derive(Debug)]
pub(super) struct Drain {
    names: Names,
    place: Place,
    layout: Layout,
    sink: Option<Sink>,
    /// What has left the queue, and is not in the file yet.
    held: Vec<u8>,
    is_failing: bool,
    /// Whether `held` is the rest of a period whose own file has failed.
    has_moved_on: bool,
}

impl Drain {
    pub(super) fn new(names: Names, place: Place, layout: Layout) -> Self {
        Self { names, place, layout, sink: None, held: Vec::new(), is_failing: false, has_moved_on: false }
    }

    /// Replaces an ordinary file. A failure shows in the first round.
    pub(super) fn create(&mut self) {
        if self.place == Place::File {
            let _ = self.write(false);
        }
    }

    pub(super) fn run(mut self, shared: &Shared, period: Duration) {
        let (mut batch, mut wait) = (Vec::new(), Duration::ZERO);
        loop {
            let waited = shared.changed.wait_timeout_while(lock(&shared.queue), wait, |queue| {
                queue.asked == queue.answered && (self.is_failing || queue.bytes.len() <= URGENT)
            });
            let (mut queue, _) = waited.unwrap_or_else(PoisonError::into_inner);
            let mut ended = Ok(());
            if let Some(cut) = queue.cut.as_mut().map(mem::take) {
                let later = queue.bytes.split_off(cut);
                let mut last = mem::replace(&mut queue.bytes, later);
                drop(queue);
                self.held.append(&mut last);
                ended = self.end_period();
                queue = lock(&shared.queue);
                queue.cut.take_if(|_| ended.is_ok());
            }
            let (pushed, asked) = (queue.pushed, queue.asked);
            let (is_closed, is_abandoned) = (queue.is_closed, queue.is_abandoned);
            let takes_all = ended.is_ok() && (self.held.len() < CAPACITY || is_closed);
            if takes_all {
                mem::swap(&mut queue.bytes, &mut batch);
            }
            drop(queue);

            if self.held.is_empty() {
                mem::swap(&mut self.held, &mut batch)
            } else {
                self.held.append(&mut batch)
            }
            let failure = ended
                .and_then(|()| self.write(is_closed))
                .err()
                .map(|error| cannot_write(&self.names.current(), &error));
            // Nobody knows how much a pipe or a device has taken, so only a file is tried again.
            let is_lost = failure.is_some() && self.place != Place::File;
            if let (Some(failure), false) = (&failure, self.is_failing) {
                let outlook =
                    if is_lost { "nothing more is written there" } else { "records wait in memory" };
                say(format_args!("{failure}; {outlook}"));
            }
            self.is_failing = failure.is_some();
            let is_finished = is_lost || is_abandoned || is_closed && !self.is_failing;

            let mut queue = lock(&shared.queue);
            if takes_all || self.is_failing {
                queue.answered = asked;
            }
            if takes_all && !self.is_failing {
                queue.done = pushed;
            }
            (queue.path, queue.failure) = (self.names.current(), failure);
            if is_finished {
                self.sink = None;
                (queue.done, queue.bytes) = (queue.pushed, Vec::new());
                (queue.is_closed, queue.is_finished) = (true, true);
            }
            shared.changed.notify_all();
            if is_finished {
                return;
            }
            wait = if self.is_failing { RETRY } else { period };
        }
    }

    /// What the period's file does not take gets a file of its own, which may be what lets `keep` make room. Until that
    /// is written, later records wait in the queue.
    fn end_period(&mut self) -> io::Result<()> {
        let mut written = self.write(false);
        if written.is_err() && !self.held.is_empty() && !mem::replace(&mut self.has_moved_on, true) {
            self.begin_next_file();
            written = self.write(false);
        }
        if written.is_err() && !self.held.is_empty() {
            return written;
        }
        self.has_moved_on = false;
        self.begin_next_file();
        Ok(())
    }

    fn begin_next_file(&mut self) {
        self.sink = None;
        self.names.begin_period();
    }

    fn write(&mut self, is_last: bool) -> io::Result<()> {
        let sink = match &mut self.sink {
            Some(sink) => sink,
            none => {
                let opened = Sink::open(&self.names.current(), self.place, &self.layout);
                // An old file goes for a new one, or to make room for that.
                if opened.as_ref().err().is_none_or(|error| {
                    matches!(error.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded)
                }) {
                    self.names.note_written();
                }
                none.insert(opened?)
            }
        };
        if !self.held.is_empty() {
            sink.append(&mut self.held)?;
            self.held.clear();
        }
        if is_last { sink.finish(&self.layout) } else { Ok(()) }
    }
}
