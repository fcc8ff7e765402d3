//! A file of records, which a thread of its own appends. After a kill it holds whole records and its trailer,
//! unless the kill cuts a write short.

use std::fs::File;
use std::path::PathBuf;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;
use std::{io, mem, thread};

use jvmti_agent::Result;

use super::sink::{Sink, create_private, is_pipe, probe};
use super::{cannot_write, say};
use crate::lock::lock;

/// The most bytes that wait for the disk. As many again may be being written.
const CAPACITY: usize = 8 << 20;
/// How long a dump or the exit waits for a disk that does not answer.
const PATIENCE: Duration = Duration::from_secs(10);
/// The same for a pipe, whose reader may well have stopped for good.
const PIPE_PATIENCE: Duration = Duration::from_secs(2);

#[derive(Debug)]
pub(crate) struct Stream(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    path: PathBuf,
    is_pipe: bool,
    /// Never held over I/O or a call into the JVM, so any event may take it.
    queue: Mutex<Queue>,
    changed: Condvar,
}

#[derive(Debug, Default)]
struct Queue {
    /// There is none once the stream has begun.
    opening: Option<Opening>,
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

#[derive(Debug)]
struct Opening {
    target: Target,
    header: Vec<u8>,
    trailer: &'static [u8],
}

#[derive(Debug)]
enum Target {
    Ordinary,
    /// Only its owner can read it.
    Private,
    Open(File),
}

impl Stream {
    /// Checks that `path` can be written, and leaves it alone until [`begin`](Self::begin). From then on, `trailer`
    /// stands at its end at all times, if the file can seek.
    pub(crate) fn new(path: PathBuf, header: Vec<u8>, trailer: &'static [u8]) -> Result<Self> {
        Self::probed(path, Opening { target: Target::Ordinary, header, trailer })
    }

    /// For the application's data, in a file that only its owner can read.
    pub(crate) fn private(path: PathBuf) -> Result<Self> {
        Self::probed(path, Opening { target: Target::Private, header: Vec::new(), trailer: b"" })
    }

    fn probed(path: PathBuf, opening: Opening) -> Result<Self> {
        if !is_pipe(&path) {
            probe(&path).map_err(|error| cannot_write(&path, &error))?;
        }
        Ok(Self::waiting(path, opening))
    }

    /// For a new, ordinary file that is open.
    pub(crate) fn with_file(file: File, path: PathBuf, header: Vec<u8>) -> Self {
        Self::waiting(path, Opening { target: Target::Open(file), header, trailer: b"" })
    }

    fn waiting(path: PathBuf, opening: Opening) -> Self {
        let queue = Mutex::new(Queue { opening: Some(opening), ..Queue::default() });
        Self(Arc::new(Shared { is_pipe: is_pipe(&path), path, queue, changed: Condvar::new() }))
    }

    /// Replaces the file, and starts the writer. Call it in `VmLive`, when all options and paths are accepted.
    ///
    /// While the disk keeps up, a record waits for at most `period`.
    pub(crate) fn begin(&self, period: Duration) -> Result<()> {
        let Some(opening) = lock(&self.0.queue).opening.take() else { return Ok(()) };
        let writer = Arc::clone(&self.0);
        // Opening a pipe waits for its reader, so that is left to the writer.
        let opened = if writer.is_pipe { Err(opening) } else { Ok(writer.open(opening)) };
        let spawned = thread::Builder::new().name("jvmti-tools".to_owned()).spawn(move || {
            if let Some(sink) = opened.unwrap_or_else(|opening| writer.open(opening)) {
                writer.drain(sink, period);
            }
            writer.finish();
        });
        Ok(spawned.map(drop).inspect_err(|_| self.0.finish())?)
    }

    /// Queues a record, and says whether there was room. One without room is counted.
    pub(crate) fn push(&self, record: &[u8]) -> bool {
        let mut queue = lock(&self.0.queue);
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
        let mut queue = lock(&self.0.queue);
        if queue.opening.is_some() {
            return;
        }
        let (pushed, patience) = (queue.pushed, if self.0.is_pipe { PIPE_PATIENCE } else { PATIENCE });
        queue.is_urgent = true;
        self.0.changed.notify_all();
        let waited = self.0.changed.wait_timeout_while(queue, patience, |queue| {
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
        lock(&self.0.queue).is_closed = true;
        self.flush();
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        lock(&self.0.queue).is_closed = true;
    }
}

impl Shared {
    /// A failure, such as a full disk, is reported.
    fn open(&self, Opening { target, mut header, trailer }: Opening) -> Option<Sink> {
        let file = match target {
            Target::Ordinary => File::create(&self.path),
            Target::Private => create_private(&self.path),
            Target::Open(file) => Ok(file),
        };
        let opened = file.and_then(|file| {
            let mut sink = Sink::new(file, trailer)?;
            sink.append(&mut header).map(|()| sink)
        });
        opened.map_err(|error| self.note(0, Err(error))).ok()
    }

    fn drain(&self, mut sink: Sink, period: Duration) {
        let mut batch = Vec::new();
        loop {
            let waited = self.changed.wait_timeout_while(lock(&self.queue), period, |queue| !queue.is_urgent);
            let (mut queue, _) = waited.unwrap_or_else(PoisonError::into_inner);
            let (pushed, is_closed, has_failed) = (queue.pushed, queue.is_closed, queue.has_failed);
            queue.is_urgent = false;
            batch.clear();
            mem::swap(&mut queue.bytes, &mut batch);
            drop(queue);
            let mut written = if has_failed || batch.is_empty() { Ok(()) } else { sink.append(&mut batch) };
            if is_closed && !has_failed {
                written = written.and_then(|()| sink.finish());
            }
            self.note(pushed, written);
            if is_closed || has_failed {
                return;
            }
        }
    }

    fn finish(&self) {
        let mut queue = lock(&self.queue);
        (queue.done, queue.bytes) = (queue.pushed, Vec::new());
        (queue.is_closed, queue.is_finished) = (true, true);
        self.changed.notify_all();
    }

    /// Records that the first `done` records are dealt with.
    fn note(&self, done: u64, written: io::Result<()>) {
        if let Err(error) = &written {
            say(format_args!("{}; nothing more is written there", cannot_write(&self.path, error)));
        }
        let mut queue = lock(&self.queue);
        queue.done = done;
        queue.has_failed |= written.is_err();
        self.changed.notify_all();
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
        let stream = Stream::new(path.clone(), b"[".into(), b"]").unwrap();
        assert!(!path.exists());
        stream.begin(PERIOD).unwrap();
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
            assert_eq!(lock(&stream.0.queue).dropped, 1);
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
        let stream = Stream::new("/dev/full".into(), b"[".into(), b"]").unwrap();
        stream.begin(PERIOD).unwrap();
        assert!(!stream.push(b"a"));
        stream.close();
        assert!(lock(&stream.0.queue).is_finished);
    }
}
