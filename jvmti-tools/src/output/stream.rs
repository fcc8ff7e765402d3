//! A file of records, which a thread of its own appends. After a kill it holds whole records and its trailer,
//! unless the kill cuts a write short.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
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
/// The same for a pipe, whose reader may well have stopped for good.
const PIPE_PATIENCE: Duration = Duration::from_secs(2);

#[derive(Debug)]
pub(crate) struct Stream(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    path: PathBuf,
    patience: Duration,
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
    /// The writer has ended, so a pipe has its trailer.
    is_finished: bool,
}

impl Stream {
    /// Creates the file with `header`. `trailer` stands at its end at all times, if the file can seek.
    pub(crate) fn create(path: PathBuf, header: &[u8], trailer: &'static [u8]) -> Result<Self> {
        Self::start(path, None, header, trailer)
    }

    /// As [`create`](Self::create), for a new, ordinary file that is open.
    pub(crate) fn with_file(
        file: File,
        path: PathBuf,
        header: &[u8],
        trailer: &'static [u8],
    ) -> Result<Self> {
        Self::start(path, Some(Sink { file, end: Some(0), trailer }), header, trailer)
    }

    fn start(path: PathBuf, mut open: Option<Sink>, header: &[u8], trailer: &'static [u8]) -> Result<Self> {
        let is_pipe = open.is_none() && is_pipe(&path);
        let patience = if is_pipe { PIPE_PATIENCE } else { PATIENCE };
        let shared = Arc::new(Shared { path, patience, queue: Mutex::default(), changed: Condvar::new() });
        let (writer, header) = (Arc::clone(&shared), header.to_vec());
        let mut begin = move |shared: &Shared| {
            let mut sink = open.take().map_or_else(|| Sink::open(&shared.path, trailer), Ok)?;
            // A full disk is reported, and does not fail the load.
            shared.note(0, sink.append(&mut header.clone()));
            Ok(sink)
        };
        // Opening a pipe waits for its reader, so that is left to the writer.
        let begun = (!is_pipe).then(|| begin(&shared)).transpose();
        let begun = begun.map_err(|error| cannot_write(&shared.path, &error))?;
        thread::Builder::new().name("jvmti-tools".to_owned()).spawn(move || {
            match begun.map_or_else(|| begin(&writer), Ok) {
                Ok(sink) => writer.drain(sink),
                Err(error) => writer.note(0, Err(error)),
            }
            writer.finish();
        })?;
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
        let waited = self.0.changed.wait_timeout_while(queue, self.0.patience, |queue| {
            queue.done < pushed || (queue.is_closed && !queue.is_finished)
        });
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

    fn finish(&self) {
        let mut queue = self.lock();
        (queue.done, queue.is_finished, queue.bytes) = (queue.pushed, true, Vec::new());
        self.changed.notify_all();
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

#[cfg(unix)]
fn is_pipe(path: &Path) -> bool {
    use std::os::unix::fs::FileTypeExt;
    path.metadata().is_ok_and(|found| found.file_type().is_fifo())
}

#[cfg(not(unix))]
fn is_pipe(_: &Path) -> bool {
    false
}

impl Sink {
    fn open(path: &Path, trailer: &'static [u8]) -> io::Result<Self> {
        let file = File::create(path)?;
        Ok(Self { end: file.metadata()?.is_file().then_some(0), file, trailer })
    }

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

#[cfg(test)]
mod tests {
    use std::{env, fs, process};

    use super::*;

    /// Gives `test` a stream, and a function that reads its file.
    fn with_stream(name: &str, test: impl FnOnce(&Stream, &dyn Fn() -> String)) {
        let path = env::temp_dir().join(format!("jvmti-stream-{name}-{}", process::id()));
        let stream = Stream::create(path.clone(), b"[", b"]").unwrap();
        test(&stream, &|| fs::read_to_string(&path).unwrap());
        fs::remove_file(path).unwrap();
    }

    #[test]
    fn the_trailer_is_always_last() {
        with_stream("trailer", |stream, read| {
            assert_eq!(read(), "[]");
            assert!(stream.push(b"a"));
            stream.flush();
            assert_eq!(read(), "[a]");
            assert!(stream.push(b"bc"));
            stream.close();
            assert!(!stream.push(b"late"));
            stream.close();
            assert_eq!(read(), "[abc]");
        });
    }

    #[test]
    fn a_record_without_room_is_counted_and_the_next_is_taken() {
        with_stream("room", |stream, read| {
            assert!(!stream.push(&vec![b'x'; CAPACITY + 1]) && stream.push(b"a"));
            assert_eq!(stream.0.lock().dropped, 1);
            stream.close();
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
            stream.close();
            assert_eq!(records.map(|record| read().matches(record).count()), [5000; 3]);
        });
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_full_disk_takes_no_records() {
        let stream = Stream::create("/dev/full".into(), b"[", b"]").unwrap();
        assert!(!stream.push(b"a"));
        stream.close();
        assert!(stream.0.lock().is_finished);
    }
}
