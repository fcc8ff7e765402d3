//! A file of records, which a thread of its own appends. After a kill it holds whole records and its trailer,
//! unless the kill cuts a write short.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;
use std::{mem, thread};

use jvmti_agent::{Context, Error, Result};

use super::claim::Claim;
use super::names::{Destination, Names};
use super::place::{Place, is_pipe, probe};
use super::queue::{CAPACITY, Drain, Shared, URGENT};
use super::sink::Layout;
use super::{PIPE_PATIENCE, cannot_write, say};
use crate::lock::lock;
use crate::tool::Moment;

/// How long a dump or the exit waits for a disk that does not answer.
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Debug)]
pub(crate) struct Stream {
    shared: Arc<Shared>,
    /// There is none once the stream has begun.
    drain: Mutex<Option<Drain>>,
    claim: Claim,
    is_series: bool,
    is_pipe: bool,
}

impl Stream {
    /// Checks that it can be written, and leaves it alone until [`begin`](Self::begin).
    pub(crate) fn new(destination: Destination, layout: Layout) -> Result<Self> {
        let (names, claim) = destination.claim()?;
        let path = names.current();
        probe(&path).map_err(|error| cannot_write(&path, &error))?;
        Ok(Self::waiting(names, claim, Place::of(&path), layout))
    }

    /// For a path that another program expects, and where the layout makes a new file whatever is there.
    pub(crate) fn fixed(path: PathBuf, layout: Layout) -> Result<Self> {
        let claim = Claim::take(&path, true)?.context("the path is taken")?;
        Ok(Self::waiting(Names::new(Destination::single(path)), claim, Place::File, layout))
    }

    fn waiting(names: Names, claim: Claim, place: Place, layout: Layout) -> Self {
        let (shared, is_series) = (Arc::<Shared>::default(), names.is_series());
        let is_pipe = place != Place::File && is_pipe(&names.current());
        lock(&shared.queue).path = names.current();
        Self { shared, drain: Mutex::new(Some(Drain::new(names, place, layout))), claim, is_series, is_pipe }
    }

    /// Replaces the file, and starts the writer. While the disk keeps up, a record waits for at most `period`.
    pub(crate) fn begin(&self, period: Duration) {
        let Some(mut drain) = lock(&self.drain).take() else { return };
        drain.create();
        let shared = Arc::clone(&self.shared);
        let writer = thread::Builder::new().name("jvmti-tools".to_owned());
        if let Err(error) = writer.spawn(move || drain.run(&shared, period)) {
            let failure = cannot_write(&self.path(), &error);
            say(&failure);
            let mut queue = lock(&self.shared.queue);
            (queue.failure, queue.is_closed, queue.is_finished) = (Some(failure), true, true);
        }
    }

    /// The file that is being written.
    pub(crate) fn path(&self) -> PathBuf {
        lock(&self.shared.queue).path.clone()
    }

    /// Queues a record, and says whether there was room. One without room is counted.
    pub(crate) fn push(&self, record: &[u8]) -> bool {
        self.push_after(&[], &mut None, record)
    }

    /// The same for a record that needs `preface` once in each file. `file` is the last that has it.
    pub(crate) fn push_after(&self, preface: &[u8], file: &mut Option<u64>, record: &[u8]) -> bool {
        let mut queue = lock(&self.shared.queue);
        if queue.is_closed {
            return false;
        }
        let (preface, before) = (if *file == Some(queue.file) { &[] } else { preface }, queue.bytes.len());
        if before + preface.len() + record.len() > CAPACITY {
            queue.dropped += 1;
            return false;
        }
        queue.bytes.extend_from_slice(preface);
        queue.bytes.extend_from_slice(record);
        (queue.pushed, *file) = (queue.pushed + 1, Some(queue.file));
        if before <= URGENT && queue.bytes.len() > URGENT {
            self.shared.changed.notify_all();
        }
        true
    }

    /// Waits until what was pushed is in the file, and says what was dropped since the last time. After a period, a
    /// series has a new file. After a stop or the exit, no record is taken. Only a dump and a stop can fail.
    pub(crate) fn settle(&self, moment: Moment) -> Result<()> {
        if lock(&self.drain).is_some() {
            return Ok(());
        }
        let mut queue = lock(&self.shared.queue);
        queue.is_closed |= matches!(moment, Moment::Stop | Moment::Exit);
        if moment == Moment::Period && self.is_series && queue.cut.is_none() {
            (queue.cut, queue.file) = (Some(queue.bytes.len()), queue.file + 1);
        }
        queue.asked += 1;
        self.shared.changed.notify_all();
        let (pushed, asked, patience) =
            (queue.pushed, queue.asked, if self.is_pipe { PIPE_PATIENCE } else { PATIENCE });
        let waited = self
            .shared
            .changed
            .wait_timeout_while(queue, patience, |queue| queue.answered < asked && !queue.is_finished);
        let (mut queue, waited) = waited.unwrap_or_else(PoisonError::into_inner);
        let (path, late) = (queue.path.display().to_string(), pushed.saturating_sub(queue.done));
        let dropped = mem::take(&mut queue.dropped);
        // What is lost for good fails one stop, and no more.
        let failure = if queue.is_finished && moment == Moment::Stop {
            queue.failure.take()
        } else {
            queue.failure.clone()
        };
        drop(queue);

        if dropped > 0 {
            say(format_args!(
                "{dropped} records are missing from {path}: they came faster than the disk took them"
            ));
        }
        let cause = if self.is_pipe { "nobody reads that pipe" } else { "the disk does not answer" };
        let delay = (waited.timed_out() && late > 0)
            .then(|| Error::msg(format!("{late} records are not yet in {path}: {cause}")));
        match (moment, delay) {
            (Moment::Dump | Moment::Stop, delay) => delay.or(failure).map_or(Ok(()), Err)?,
            (Moment::Exit, Some(delay)) => say(delay),
            _ => {}
        }
        if moment == Moment::Stop {
            self.claim.release();
        }
        Ok(())
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        let mut queue = lock(&self.shared.queue);
        (queue.is_closed, queue.is_abandoned, queue.asked) = (true, true, queue.asked + 1);
        self.shared.changed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use std::{env, fs, process};

    use super::*;

    const PERIOD: Duration = Duration::from_millis(100);

    /// Gives `test` a stream, and a function that reads its file.
    fn with_stream(name: &str, test: impl FnOnce(&Stream, &dyn Fn() -> String)) {
        let path = env::temp_dir().join(format!("jvmti-stream-{name}-{}", process::id()));
        let stream =
            Stream::new(Destination::single(path.clone()), Layout::framed(b"[".into(), b"]")).unwrap();
        assert!(!path.exists());
        stream.begin(PERIOD);
        test(&stream, &|| fs::read_to_string(&path).unwrap());
        fs::remove_file(path).unwrap();
    }

    #[test]
    fn the_trailer_is_always_last() {
        with_stream("trailer", |stream, read| {
            assert_eq!(read(), "[]");
            assert!(stream.push(b"a"));
            stream.settle(Moment::Dump).unwrap();
            assert_eq!(read(), "[a]");
            assert!(stream.push(b"bc"));
            stream.settle(Moment::Stop).unwrap();
            assert!(!stream.push(b"late"));
            stream.settle(Moment::Stop).unwrap();
            assert_eq!(read(), "[abc]");
        });
    }

    #[test]
    fn a_record_without_room_is_counted_and_the_next_is_taken() {
        with_stream("room", |stream, read| {
            assert!(!stream.push(&vec![b'x'; CAPACITY + 1]) && stream.push(b"a"));
            assert_eq!(lock(&stream.shared.queue).dropped, 1);
            stream.settle(Moment::Stop).unwrap();
            assert_eq!(read(), "[a]");
        });
    }

    #[test]
    fn records_of_many_threads_stay_whole() {
        with_stream("threads", |stream, read| {
            let records = ["aaa ", "bbb ", "ccc "];
            thread::scope(|scope| {
                for record in records {
                    scope.spawn(move || assert!((0..5000).all(|_| stream.push(record.as_bytes()))));
                }
            });
            stream.settle(Moment::Stop).unwrap();
            assert_eq!(records.map(|record| read().matches(record).count()), [5000; 3]);
        });
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_full_disk_takes_no_records() {
        let stream =
            Stream::new(Destination::single("/dev/full".into()), Layout::framed(b"[".into(), b"]")).unwrap();
        stream.begin(PERIOD);
        assert!(stream.settle(Moment::Dump).is_err() && !stream.push(b"a"));
        assert!(stream.settle(Moment::Stop).is_err() && stream.settle(Moment::Stop).is_ok());
    }
}
