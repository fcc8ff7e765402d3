//! A file of records, which a thread of its own appends. After a kill it holds whole records, and its trailer.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{mem, thread};

use jvmti_agent::Result;

use super::{cannot_write, say};

/// The most bytes that wait for the disk. As many again may be being written.
const CAPACITY: usize = 8 << 20;
/// How long a record waits at most, while the disk keeps up.
const PERIOD: Duration = Duration::from_millis(100);
/// How long a dump or the exit waits for a disk that does not answer.
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Debug)]
pub(crate) struct Stream(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    path: PathBuf,
    /// Never held over I/O or a call into the JVM, so any event may take it.
    queue: Mutex<Queue>,
    changed: Condvar,
}

#[derive(Debug, Default)]
struct Queue {
    bytes: Vec<u8>,
    /// Records that were taken, and those of them that are written or lost.
    pushed: u64,
    done: u64,
    dropped: u64,
    is_urgent: bool,
    is_closed: bool,
    has_failed: bool,
}

impl Stream {
    /// Creates the file with `header`. `trailer` stands at its end at all times, if the file can seek.
    pub(crate) fn create(path: PathBuf, header: &[u8], trailer: &'static [u8]) -> Result<Self> {
        let open = || {
            let file = File::create(&path)?;
            Ok(Sink { end: file.metadata()?.is_file().then_some(0), file, trailer })
        };
        let mut sink = open().map_err(|error| cannot_write(&path, &error))?;
        // A full disk is reported, and does not fail the load.
        let begun = sink.append(&mut header.to_vec());
        let shared = Arc::new(Shared { path, queue: Mutex::default(), changed: Condvar::new() });
        shared.note(0, begun);
        let writer = Arc::clone(&shared);
        thread::Builder::new().name("jvmti-tools".to_owned()).spawn(move || writer.drain(sink))?;
        Ok(Self(shared))
    }

    /// Queues a record, and says whether there was room. One without room is counted.
    pub(crate) fn push(&self, record: &[u8]) -> bool {
        let mut queue = self.0.lock();
        if queue.is_closed || queue.has_failed {
            return false;
        }
        if queue.bytes.len() + record.len() > CAPACITY {
            queue.dropped += 1;
            return false;
        }
        queue.bytes.extend_from_slice(record);
        queue.pushed += 1;
        if queue.bytes.len() > CAPACITY / 4 && !mem::replace(&mut queue.is_urgent, true) {
            self.0.changed.notify_all();
        }
        true
    }

    /// Waits until what was pushed is in the file, and reports what was dropped since the last time.
    pub(crate) fn flush(&self) {
        let mut queue = self.0.lock();
        let pushed = queue.pushed;
        queue.is_urgent = true;
        self.0.changed.notify_all();
        let waited = self.0.changed.wait_timeout_while(queue, PATIENCE, |queue| queue.done < pushed);
        let (mut queue, _) = waited.unwrap_or_else(PoisonError::into_inner);
        let (dropped, late) = (mem::take(&mut queue.dropped), pushed.saturating_sub(queue.done));
        drop(queue);
        if dropped > 0 {
            say(format_args!(
                "{dropped} records are missing from {}: they came faster than the disk took them",
                self.0.path.display()
            ));
        }
        if late > 0 {
            say(format_args!(
                "{late} records are not yet in {}: the disk does not answer",
                self.0.path.display()
            ));
        }
    }

    /// Flushes, and takes no more records.
    pub(crate) fn close(&self) {
        self.0.lock().is_closed = true;
        self.flush();
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        self.0.lock().is_closed = true;
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn drain(&self, mut sink: Sink) {
        let mut batch = Vec::new();
        loop {
            let waited = self.changed.wait_timeout_while(self.lock(), PERIOD, |queue| !queue.is_urgent);
            let (mut queue, _) = waited.unwrap_or_else(PoisonError::into_inner);
            let (pushed, is_closed, has_failed) = (queue.pushed, queue.is_closed, queue.has_failed);
            queue.is_urgent = false;
            batch.clear();
            mem::swap(&mut queue.bytes, &mut batch);
            drop(queue);
            let mut written = if has_failed || batch.is_empty() { Ok(()) } else { sink.append(&mut batch) };
            if is_closed && !has_failed && sink.end.is_none() {
                written = written.and_then(|()| sink.file.write_all(sink.trailer));
            }
            self.note(pushed, written);
            if is_closed || has_failed {
                return;
            }
        }
    }

    /// Records that the first `done` records are dealt with.
    fn note(&self, done: u64, written: io::Result<()>) {
        if let Err(error) = &written {
            say(format_args!("{}; nothing more is written there", cannot_write(&self.path, error)));
        }
        let mut queue = self.lock();
        queue.done = done;
        queue.has_failed |= written.is_err();
        self.changed.notify_all();
    }
}

struct Sink {
    file: File,
    /// Where the trailer begins, unless the file is a device or a pipe.
    end: Option<u64>,
    trailer: &'static [u8],
}

impl Sink {
    /// After a failure, the file is as it was.
    fn append(&mut self, records: &mut Vec<u8>) -> io::Result<()> {
        let Some(end) = self.end else { return self.file.write_all(records) };
        let length = records.len() as u64;
        records.extend_from_slice(self.trailer);
        let mut write_at_end =
            |bytes: &[u8]| self.file.seek(SeekFrom::Start(end)).and_then(|_| self.file.write_all(bytes));
        if let Err(error) = write_at_end(records) {
            // The trailer goes where it was, which takes no more room. The first error is the one to report.
            let restored = write_at_end(self.trailer).map_or(0, |()| self.trailer.len() as u64);
            let _ = self.file.set_len(if end == 0 { 0 } else { end + restored });
            return Err(error);
        }
        self.end = Some(end + length);
        Ok(())
    }
}
